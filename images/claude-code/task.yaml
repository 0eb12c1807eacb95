format: 1
api: {target: "https://api.anthropic.com", key: ANTHROPIC_API_KEY}
# The container is the sandbox, so no tool asks for permission. The prompt comes on stdin.
headless: [claude, --print, --dangerously-skip-permissions, --output-format=stream-json, --verbose]
interactive: [claude]
model_arguments: ["--model={model}"]
env:
  ANTHROPIC_BASE_URL: "{url}"
  ANTHROPIC_API_KEY: "{key}"
  DISABLE_AUTOUPDATER: "1"
offline_env:
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
settings: ~/.claude
files:
  # Skips the first-run questions about the theme, the key and the folder.
  ~/.claude.json: |
    {
      "hasCompletedOnboarding": true,
      "customApiKeyResponses": {"approved": ["shellproof-dummy-key"], "rejected": []},
      "projects": {"/workspace": {"hasTrustDialogAccepted": true}}
    }
plans: [~/.claude/plans, .claude/plans]
shell_tool: {name: Bash, input: {command: "{command}"}}
show:
  - message.content.text
  - message.content.input.command
  - message.content.input.file_path
  - message.content.content
  - message.content.content.text
