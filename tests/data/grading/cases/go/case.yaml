name: go
language: other
repo: repo
targets: [double.go]
allowed_paths: ["*_test.go"]
prompt: Test Double.
timeout: 600
env: {GOCACHE: /workspace/.cache, CGO_ENABLED: "0"}
bug: {buggy: buggy}
commands:
  setup: |
    apt-get update
    apt-get install -y --no-install-recommends golang-go gotestsum
    GOCACHE=/workspace/.cache CGO_ENABLED=0 go test
  suite: &go gotestsum --junitfile "$REPORTS/junit.xml" -- -count=1
  generated: *go
