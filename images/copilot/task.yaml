format: 1
# Copilot's bring-your-own-key mode, with any OpenAI-compatible API. No GitHub login is used.
api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
headless: [copilot, "--prompt={prompt}", --allow-all, --no-auto-update]
interactive: [copilot, --no-auto-update]
# In this mode Copilot has no default model.
model: gpt-5.4
env:
  COPILOT_OFFLINE: "true"
  COPILOT_PROVIDER_BASE_URL: "{url}"
  COPILOT_PROVIDER_API_KEY: "{key}"
  COPILOT_MODEL: "{model}"
settings: ~/.copilot
plans: [~/.copilot/session-state]
plan_suffixes: [plan.md]
shell_tool: {name: bash, input: {command: "{command}", description: Run a command, initial_wait: 600}}
# Copilot's help asks for the Responses format with the default model.
default_provider: openai
providers:
  openai-chat: {wire: chat}
  openai:
    wire: responses
    model_env: {COPILOT_PROVIDER_WIRE_API: responses}
  anthropic:
    wire: anthropic
    api: {target: "https://api.anthropic.com", key: ANTHROPIC_API_KEY}
    model: claude-opus-4-8
    model_env: {COPILOT_PROVIDER_TYPE: anthropic}
