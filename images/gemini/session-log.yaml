# ~/.gemini/tmp/PROJECT/chats/session-*.jsonl, or *.json in older releases. Neither names the release.
format: 1
recognize: sessionId && projectHash
folder: find(content[0].text || "$set".messages[0].content[0].text, '^<session_context>[\s\S]*?Workspace Directories:\**\n +- (.+)')
messages: messages || [@]
answer: id
calls:
  # Older releases put the calls of many answers into one message. Those of one answer are recorded at once.
  - |
    toolCalls[?name == 'run_shell_command'].{
      id: id,
      answer: timestamp,
      command: args.command,
      background: args.is_background,
      workdir: args.dir_path || args.directory
    }
  - |
    toolCalls[?agentId || contains(`["invoke_agent", "delegate_to_agent"]`, name)].{id: id, left_out: 'delegated'}
results: |
  toolCalls[?contains(`["success", "error", "cancelled"]`, status)].{
    id: id,
    left_out: find(result[0].functionResponse.response.error, '^(?:params\b|Tool execution (?:for .* )?(?:denied|blocked)|Tool ".*" not found|Command (?:rejected|injection|substitution|is not allowed)|Path not in workspace|Directory .* is not|spawn \S+ ENOENT|\[Operation Cancelled\] Reason: User (?:did not allow|denied))') && 'not-run'
  }
