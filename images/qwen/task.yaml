format: 1
api: {target: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", key: DASHSCOPE_API_KEY}
headless: [qwen, --auth-type=openai, --yolo, --output-format=stream-json, "--prompt={prompt}"]
interactive: [qwen, --auth-type=openai]
env:
  OPENAI_BASE_URL: "{url}"
  OPENAI_API_KEY: "{key}"
  OPENAI_MODEL: "{model}"
settings: ~/.qwen
files:
  ~/.qwen/settings.json: |
    {
      "general": {"enableAutoUpdate": false},
      "privacy": {"usageStatisticsEnabled": false},
      "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false}
    }
plans: [~/.qwen/plans]
shell_tool: {name: run_shell_command, input: {command: "{command}", is_background: false}}
show: [message.content.text, message.content.input.command, message.content.input.file_path, message.content.content]
volatile: ['PGID: \d+']
