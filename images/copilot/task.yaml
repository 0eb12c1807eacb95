format: 1
# Copilot's bring-your-own-key mode, with any OpenAI-compatible API. No GitHub login is used.
api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
headless: [copilot, "--prompt={prompt}", --allow-all, --no-auto-update]
interactive: [copilot, --no-auto-update]
model: gpt-4.1
env:
  COPILOT_OFFLINE: "true"
  COPILOT_PROVIDER_BASE_URL: "{url}"
  COPILOT_PROVIDER_API_KEY: "{key}"
  COPILOT_MODEL: "{model}"
settings: ~/.copilot
plans: [~/.copilot/session-state]
plan_suffixes: [plan.md]
shell_tool: {name: bash, input: {command: "{command}", description: Run a command, initial_wait: 600}}
