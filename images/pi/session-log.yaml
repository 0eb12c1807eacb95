# ~/.pi/agent/sessions/FOLDER/*.jsonl. It doesn't name the release.
format: 1
recognize: type == 'session' && id && cwd
folder: type == 'session' && cwd
answer: id
calls:
  # The calls of an answer that broke off are never made.
  - |
    !contains(`["aborted", "error"]`, message.stopReason)
    && message.content[?type == 'toolCall' && name == 'bash'].{id: id, command: arguments.command, seconds: arguments.timeout}
  - |
    contains(`["aborted", "error"]`, message.stopReason)
    && message.content[?type == 'toolCall' && name == 'bash'].{id: id, left_out: 'not-run'}
  - "message.role == 'bashExecution' && {id: id, left_out: 'typed'}"
results: |
  message.role == 'toolResult' && {
    id: message.toolCallId,
    left_out: message.isError
      && !find(message.content[0].text, '(?:^|\n)Command (?:exited with|timed out|aborted|terminated)[^\n]*$') && 'not-run'
  }
