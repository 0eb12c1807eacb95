format: 1
name: terminal-agent
description: A tiny agent with a terminal interface and parallel calls. Each mode is one fault.
kind: agent
capabilities: {tui: true, cancel: true, concurrent: true, calls_in_turns: true, live: screen, own_process: true}
settings:
  command: [python3]
  env: {MODEL_URL: "{url}"}
  program: 'agent\.py'
  shell_tool: sh
  tui:
    cancel: ["\e"]
    cancelled: ^cancelled
    quit: /quit
    answers: {'Trust this folder\?': "y"}
modes:
  asks-first:
    description: Asks a question for which the adapter has no answer.
  ignores-escape:
    description: Escape does nothing.
  leaks:
    description: Kills nothing, neither on Escape nor at its end.
  shares-its-group:
    description: Runs commands in its own process group, and kills nothing.
