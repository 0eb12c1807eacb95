# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  reference:
    version: 0.1.0
    suite: 2
