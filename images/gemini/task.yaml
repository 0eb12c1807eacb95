format: 1
api: {target: "https://generativelanguage.googleapis.com", key: GEMINI_API_KEY}
headless: [gemini, --yolo, "--prompt={prompt}"]
interactive: [gemini]
# With no model named, Gemini first asks a router model, which a script doesn't play.
scripted_model: gemini-2.5-flash
model_arguments: ["--model={model}"]
env:
  GOOGLE_GEMINI_BASE_URL: "{url}"
  GEMINI_API_KEY: "{key}"
  GEMINI_CLI_TRUST_WORKSPACE: "true"
  GEMINI_CLI_NO_RELAUNCH: "true"
settings: ~/.gemini
files:
  ~/.gemini/settings.json: |
    {
      "security": {"auth": {"selectedType": "gemini-api-key"}},
      "privacy": {"usageStatisticsEnabled": false},
      "general": {"enableAutoUpdate": false}
    }
plans: [~/.gemini/tmp]
shell_tool: {name: run_shell_command, input: {command: "{command}"}}
volatile: ['PGID: \d+']
