# ~/.claude/projects/FOLDER/SESSION.jsonl, and the output of `claude -p --output-format stream-json --verbose`.
format: 1
recognize: (sessionId && version && message.role && message.content) || claude_code_version
version: (sessionId && version) || claude_code_version
folder: cwd
answer: message.id
time: timestamp
calls:
  - |
    message.content[?type == 'tool_use' && name == 'Bash'].{
      id: id, command: input.command, milliseconds: input.timeout, background: input.run_in_background
    }
  - "find(message.content, '^<bash-input>') && {id: uuid, left_out: 'typed'}"
  - "toolUseResult.agentId && {id: toolUseResult.agentId, delegate: sessionId, left_out: 'delegated'}"
# A command that the user stopped gets the same words as one that the user refused. Newer releases add a correction.
results: |
  message.content[?type == 'tool_result'].{
    id: tool_use_id,
    left_out: is_error && !find(content, '^Exit code \d|stopped while running') && (
      (find(content, '^The user doesn.t want to|^\[Request interrupted') && 'refused-or-stopped')
      || (find(content, '^<tool_use_error>|^Permission (?:to use|for this)|^Claude requested permissions|^PreToolUse:|^Hook PreToolUse|requires? (?:explicit )?approval|so this command was not run|was blocked\. For security') && 'not-run')
    ) || `null`
  }
linked:
  - {names: sessionId, pattern: "{}/subagents/**/agent-*.jsonl"}
