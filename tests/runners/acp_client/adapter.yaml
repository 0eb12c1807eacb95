format: 1
name: toy-client
description: A toy ACP client that needs every setting of the shared ACP adapter.
kind: protocol
settings:
  driver: acp-client
  command: [python3, "{adapter}/client.py"]
  env: {TOY_CONFIG: .config/toy.json}
  files:
    .config/toy.json: {agent: "{agent}", terminal: true}
  stdin: empty
helpers: ['acp_bridge\.py ']
