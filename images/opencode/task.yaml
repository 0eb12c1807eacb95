format: 1
# Any OpenAI-compatible API.
api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
# The prompt comes on stdin.
headless: [opencode, run]
interactive: [opencode]
model: gpt-4.1
env:
  OPENAI_API_KEY: "{key}"
  OPENCODE_DISABLE_AUTOUPDATE: "true"
  OPENCODE_CONFIG_CONTENT: >-
    {"permission": "allow", "model": "lab/{model}", "provider": {"lab": {"npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "{url}", "apiKey": "{env:OPENAI_API_KEY}"}, "models": {"{model}": {}}}}}
offline_env:
  OPENCODE_DISABLE_MODELS_FETCH: "true"
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "true"
settings: ~/.config/opencode
plans: [.opencode/plans, ~/.local/share/opencode/plans]
shell_tool: {name: bash, input: {command: "{command}", description: Run a command}}
