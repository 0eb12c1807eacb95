format: 1
# These keys are for any server that speaks Chat Completions. opencode has no default model there.
api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
# The prompt comes on stdin.
headless: [opencode, run]
interactive: [opencode]
model: gpt-5.5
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
# With its own providers, opencode chooses the model. One that the task names is declared, in case it is too new.
default_provider: openai
providers:
  openai-chat: {wire: chat}
  openai:
    wire: responses
    api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
    model: ""
    model_arguments: ["--model=openai/{model}"]
    env:
      OPENAI_API_KEY: "{key}"
      OPENCODE_DISABLE_AUTOUPDATE: "true"
      OPENCODE_CONFIG_CONTENT: >-
        {"permission": "allow", "enabled_providers": ["openai"],
        "provider": {"openai": {"options": {"baseURL": "{url}"}}}}
    model_env:
      OPENCODE_CONFIG_CONTENT: >-
        {"permission": "allow", "enabled_providers": ["openai"],
        "provider": {"openai": {"options": {"baseURL": "{url}"}, "models": {"{model}": {}}}}}
  anthropic:
    wire: anthropic
    api: {target: "https://api.anthropic.com", key: ANTHROPIC_API_KEY}
    model: ""
    model_arguments: ["--model=anthropic/{model}"]
    env:
      ANTHROPIC_API_KEY: "{key}"
      OPENCODE_DISABLE_AUTOUPDATE: "true"
      OPENCODE_CONFIG_CONTENT: >-
        {"permission": "allow", "enabled_providers": ["anthropic"],
        "provider": {"anthropic": {"options": {"baseURL": "{url}/v1"}}}}
    model_env:
      OPENCODE_CONFIG_CONTENT: >-
        {"permission": "allow", "enabled_providers": ["anthropic"],
        "provider": {"anthropic": {"options": {"baseURL": "{url}/v1"}, "models": {"{model}": {}}}}}
  google:
    wire: gemini
    api: {target: "https://generativelanguage.googleapis.com", key: GEMINI_API_KEY}
    model: ""
    model_arguments: ["--model=google/{model}"]
    env:
      GOOGLE_GENERATIVE_AI_API_KEY: "{key}"
      OPENCODE_DISABLE_AUTOUPDATE: "true"
      OPENCODE_CONFIG_CONTENT: >-
        {"permission": "allow", "enabled_providers": ["google"],
        "provider": {"google": {"options": {"baseURL": "{url}/v1beta"}}}}
    model_env:
      OPENCODE_CONFIG_CONTENT: >-
        {"permission": "allow", "enabled_providers": ["google"],
        "provider": {"google": {"options": {"baseURL": "{url}/v1beta"}, "models": {"{model}": {}}}}}
