format: 1
name: serena
description: The shell tool of Serena, an MCP server, over its standard streams.
kind: protocol
upstream: https://github.com/oraios/serena
package: {registry: pypi, name: serena-agent, version: 2.1.0}
capabilities:
  shell: sh
  own_process: true
settings:
  driver: mcp
  command:
    - "{harness}/bin/serena"
    - start-mcp-server
    - --project={workdir}
    - --agent-interface=tools
    - --enable-web-dashboard=false
  shell_tool: execute_shell_command
  tool:
    command: command
    answers:
      - {outcome: exited, fields: {return_code: '(?P<code>-?\d+)', stdout: '(?P<output>.*)', stderr: '(?P<stderr>.*)'}}
      - {outcome: refused, pattern: 'Error executing tool \w+: FileNotFoundError: .*'}
      # The command ran, and this stands in place of its output and its status.
      - {outcome: exited, pattern: '(?P<output>The answer is too long .*)'}
notes:
  - Serena offers one tool for each operation, in place of its default Python REPL.
  - The tool takes no timeout. Serena's limit for all of its tools, 240 s by default, isn't tested.
weight: 3
known_faults:
  - fixtures:
      [ampersand-chatty, ampersand-exit-cleanup, ampersand-returns, controlling-tty, kill-own-group, nohup-exit-cleanup,
       output-flood, output-tail-kept, sigkill-cleanup, sigterm-cleanup]
    versions: ==2.1.0
    confirmed: By its standalone script
