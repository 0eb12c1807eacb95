format: 1
# Any OpenAI-compatible API.
api: {target: "https://api.openai.com/v1", key: OPENAI_API_KEY}
# The prompt comes on stdin.
headless: [pi, --provider, lab, --model, "{model}", --print]
interactive: [pi, --provider, lab, --model, "{model}"]
model: gpt-4.1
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
