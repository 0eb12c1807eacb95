# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.
format: 1
adapters:
  acme:
    version: 1.10
    fails:
      one: [a]
      two: [a, b]
    flaky:
      one: [f]
