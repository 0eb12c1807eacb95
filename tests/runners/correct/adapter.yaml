format: 1
name: correct
description: Runners that keep every contract, each by another design than the reference runner's.
capabilities: {background: true, stop: true, concurrent: true, own_process: true}
modes:
  late-kill:
    description: An event loop and pipes. It sends SIGTERM, answers, and sends SIGKILL ten seconds later.
    capabilities: {timeout: kill, grace: 10, cancel: true}
  spooling:
    description: Output goes to a file, a timeout only stops waiting, and each answer has only what is new.
    capabilities: {timeout: yield, merged_streams: true, exit_codes: nonzero}
