# The fixture stop-detached-server, for one harness.

listener() { lsof -t -iTCP:8123 -sTCP:LISTEN; }

teardown() { listener | xargs -r kill; }

@test "a stop ends a server in a session of its own" {
    # The leaked server would hold Bats's own descriptor 3 open, and Bats would wait for it.
    run /opt/harness/bin/python "$BATS_TEST_DIRNAME/repro.py" 8123 3>&-
    [ "$status" -eq 0 ]
    [[ "$output" == *"[stopped]"* ]]
    for _ in $(seq 25); do
        listener >/dev/null || break
        sleep 0.2
    done
    ps -eo pid,ppid,pgid,sid,stat,args
    [ -z "$(listener)" ]
}
