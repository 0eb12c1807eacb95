# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  reference:
    version: 0.2.0
    suite: 3
    unsupported:
      windows-tree-termination: all
