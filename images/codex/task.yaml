format: 1
api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
# Codex's own sandbox can't start in an unprivileged container. The provider is given here, not in config.toml, so
# that it holds with --settings too. The prompt comes on stdin.
headless:
  - codex
  - exec
  - --skip-git-repo-check
  - --sandbox=danger-full-access
  - --config=model_provider="lab"
  - --config=model_providers.lab={name="lab", base_url="{url}", wire_api="responses", env_key="OPENAI_API_KEY"}
interactive:
  - codex
  - --sandbox=danger-full-access
  - --config=model_provider="lab"
  - --config=model_providers.lab={name="lab", base_url="{url}", wire_api="responses", env_key="OPENAI_API_KEY"}
# With a model that it knows, Codex offers its tools in a form that a script can't call.
scripted_model: scripted
model_arguments: ["--model={model}"]
env:
  OPENAI_API_KEY: "{key}"
settings: ~/.codex
shell_tool: {name: exec_command, input: {cmd: "{command}", yield_time_ms: 30000}}
volatile: ['Chunk ID: \w+']
