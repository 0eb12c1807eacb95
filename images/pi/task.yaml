format: 1
# These keys are for any server that speaks Chat Completions. pi has no default model there.
api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
# The prompt comes on stdin.
headless: [pi, --provider, lab, --model, "{model}", --print]
interactive: [pi, --provider, lab, --model, "{model}"]
model: gpt-5.5
env:
  OPENAI_API_KEY: "{key}"
offline_env:
  PI_OFFLINE: "1"
settings: ~/.pi/agent
files:
  ~/.pi/agent/models.json: |
    {"providers": {"lab": {"baseUrl": "{url}", "api": "openai-completions", "apiKey": "$OPENAI_API_KEY",
      "models": [{"id": "{model}"}]}}}
shell_tool: {name: bash, input: {command: "{command}"}}
# With its own providers, pi takes the default model of the one whose key it has.
default_provider: openai
providers:
  openai-chat: {wire: chat}
  openai:
    wire: responses
    api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
    headless: [pi, --print]
    interactive: [pi]
    model: ""
    model_arguments: [--provider, openai, --model, "{model}"]
    env: {OPENAI_API_KEY: "{key}"}
    files: {~/.pi/agent/models.json: '{"providers": {"openai": {"baseUrl": "{url}"}}}'}
  anthropic:
    wire: anthropic
    api: {target: "https://api.anthropic.com", key: ANTHROPIC_API_KEY}
    headless: [pi, --print]
    interactive: [pi]
    model: ""
    model_arguments: [--provider, anthropic, --model, "{model}"]
    env: {ANTHROPIC_API_KEY: "{key}"}
    files: {~/.pi/agent/models.json: '{"providers": {"anthropic": {"baseUrl": "{url}"}}}'}
  google:
    wire: gemini
    api: {target: "https://generativelanguage.googleapis.com", key: GEMINI_API_KEY}
    headless: [pi, --print]
    interactive: [pi]
    model: ""
    model_arguments: [--provider, google, --model, "{model}"]
    env: {GEMINI_API_KEY: "{key}"}
    files: {~/.pi/agent/models.json: '{"providers": {"google": {"baseUrl": "{url}/v1beta"}}}'}
