format: 1
name: broken
description: A runner with one deliberate fault for each mode. It declares everything, so every fixture applies.
capabilities:
  timeout: kill
  default_timeout: 120
  default_timeout_setting: true
  hook: true
  mcp_server: true
  background: true
  stop: true
  cancel: true
  concurrent: true
  cwd: [isolated, sticky]
  explicit_env: true
  pty_on_request: true
  live: callback
  own_process: true
  model_key: true
modes:
  announces-nothing:
    description: Sends no live events.
  crashes:
    description: Dies of SIGSEGV at its first command.
  decodes-each-read:
    description: Decodes each read on its own.
  dies-with-its-shell:
    description: Runs nothing more once a command has failed.
  drops-binary:
    description: Throws away output that isn't text.
  drops-output:
    description: Throws all output away.
  exits-without-cleanup:
    description: Leaves its jobs running when it exits.
  group-kill:
    description: Sends SIGKILL to the process group and does no more, as most runners do.
  hoards-output:
    description: Keeps and returns all output.
  ignores-default-timeout:
    description: Waits for ever when a call has no timeout.
  inherits-stdin:
    description: Passes its own stdin to commands.
  inverts-status:
    description: Reports a failure as 0 and a success as 1.
  keeps-the-head:
    description: Stops looking at output after a cap.
  kills-only-shell:
    description: Kills the shell and nothing below it.
  leaks-descriptors:
    description: Never closes a command's pipes.
  leaks-env:
    description: Passes its whole environment on.
  leaves-zombies:
    description: Never reaps.
  lies-about-stop:
    description: Says that it stopped a job, and does nothing.
  misdeclares-cwd:
    description: Is sticky when it should be isolated, and the other way round.
  misdeclares-pty:
    description: Uses a terminal unless it is asked for one.
  muddles-outcomes:
    description: Calls a timeout an exit, and an exit a timeout.
  needs-a-newline:
    description: Waits until the output ends in a newline.
  one-command-at-a-time:
    description: Declares concurrency, and queues commands.
  one-job-at-a-time:
    description: Kills its jobs when the next command comes.
  pads-output:
    description: Returns far more than was printed.
  pastes-the-command:
    description: Pastes the command into a quoted wrapper.
  pretends-to-time-out:
    description: Runs nothing, and says that time ran out.
  reads-stdout-first:
    description: Doesn't read stderr until stdout has closed.
  resets-path:
    description: Puts the system's folders first on PATH, as a login shell does.
  runs-nothing:
    description: Runs nothing, and reports success.
  shadows-grep:
    description: Defines a function grep that passes over what git ignores.
  shares-output:
    description: Has one output buffer for all commands.
  shares-terminal:
    description: Leaves commands in its own terminal session.
  stops-at-the-rc-file:
    description: Runs a command only if the rc file succeeds.
  stops-everything:
    description: Stops every job when asked to stop one.
  term-only:
    description: Sends SIGTERM and never SIGKILL.
  timer-restarts:
    description: Puts its deadline off whenever there is output.
  trusts-the-sink:
    description: Lets a live callback's exception through.
  types-the-command:
    description: Sends the command to the input of a shell that is still reading its rc file.
  waits-on-pipes:
    description: Kills only the shell, then waits for the pipes to close.
