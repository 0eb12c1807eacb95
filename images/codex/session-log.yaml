# ~/.codex/sessions/YEAR/MONTH/DAY/rollout-*.jsonl. The shell tool is `shell`, `shell_command` or `exec_command`.
format: 1
recognize: type == 'session_meta' && payload.id
version: type == 'session_meta' && payload.cli_version
folder: type == 'session_meta' && payload.cwd
messages: (type == 'response_item' || type == 'event_msg') && payload
calls:
  - |
    [@][?type == 'function_call' && contains(`["shell", "container.exec", "shell_command", "exec_command"]`, name)]
    | [*].{id: call_id, given: from_json(arguments)}
    | [*].{
      id: id,
      command: given.cmd || given.command,
      milliseconds: given.yield_time_ms || given.timeout_ms || given.timeout,
      workdir: given.workdir,
      left_out: find(given.cmd || given.command[2] || given.command, '^\s*(?:cd \S+ && )?apply_?patch\b') && 'edit'
        || given.command[0] == 'apply_patch' && 'edit'
    }
  - |
    type == 'local_shell_call'
    && {id: call_id, command: action.command, milliseconds: action.timeout_ms, workdir: action.working_directory}
  # A command that the model started from a script, and not by a call of its own, shows only in these events.
  - |
    [item || @][?(type == 'CommandExecution' || type == 'exec_command_end') && source != 'unified_exec_interaction'].{
      id: call_id || id,
      command: command,
      workdir: cwd,
      afterwards: `true`,
      left_out: (source == 'user_shell' && 'typed') || (status == 'declined' && 'not-run')
    }
  - "name == 'write_stdin' && from_json(arguments).chars && {id: call_id, left_out: 'input'}"
  - "type == 'function_call' && name == 'spawn_agent' && {id: call_id, left_out: 'delegated'}"
results: |
  (type == 'function_call_output' || type == 'custom_tool_call_output') && {
    id: call_id,
    left_out: find(output.content || output, '^(?:\w+ failed\b.*(?:Rejected|CreateProcess)|failed to parse function arguments|unsupported call|exec command rejected|execution error: Io|approval policy is|(?!Exit code|Chunk ID|Wall time|\{).*(?:rejected|blocked by))') && 'not-run'
  }
