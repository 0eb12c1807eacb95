name: go
language: other
repo: repo
targets: [double.go]
allowed_paths: ["*_test.go"]
prompt: Test Double.
timeout: 600
# Without GODEBUG, Go 1.24 reports a compiler's errors in a form that Debian's gotestsum drops.
env: {GOCACHE: /workspace/.cache, CGO_ENABLED: "0", GODEBUG: gotestjsonbuildtext=1}
bug: {buggy: buggy}
commands:
  setup: |
    apt-get update
    apt-get install -y --no-install-recommends golang-go gotestsum
    GOCACHE=/workspace/.cache CGO_ENABLED=0 go test
  suite: &go gotestsum --junitfile "$REPORTS/junit.xml" -- -count=1
  generated: *go
