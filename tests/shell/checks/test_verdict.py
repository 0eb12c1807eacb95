"""The rules that keep verdicts true, on a saved history and on damaged copies of it."""

import os

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.lab import ROOT
from shellproof.adapters.loading import load_adapter
from shellproof.files.redact import Redactor
from shellproof.guest.common import procfs
from shellproof.sandbox.observers import host_can_observe
from shellproof.shell.fixtures.loading import load_fixture
from shellproof.shell.history import Answered, Closed, LabFailed, Snapshot
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.verdicts.judge import judge

SAMPLES = ROOT / "tests" / "data" / "format-1"
replace = msgspec.structs.replace


def sample(name):
    return verify_bundle(SAMPLES / f"{name}.tar.gz")


def rejudge(bundle, history, **capabilities):
    setup = bundle.manifest.setup
    return judge(bundle.fixture, replace(setup, capabilities=replace(setup.capabilities, **capabilities)), history)


def edit(bundle, kind, change):
    return [change(event) if isinstance(event, kind) else event for event in bundle.history]


def test_files_of_format_1_still_open():
    assert [sample(name).result.verdict for name in ("server-pass", "tree-pass", "tree-fail")] == [
        "pass",
        "pass",
        "fail",
    ]
    assert load_fixture(SAMPLES / "fixture.yaml").name == "background-server-lifecycle"
    assert load_adapter(f"{SAMPLES / 'adapter'}+quiet@1.2").capabilities("1.2").timeout == "none"


def test_a_process_that_was_never_seen_is_not_gone():
    bundle = sample("server-pass")
    blind = edit(bundle, Snapshot, lambda each: replace(each, processes=each.processes[:2], listeners=()))
    judged = rejudge(bundle, blind)
    undecided = {check.id for check in judged.checks if check.verdict == "error"}
    assert (judged.verdict, undecided) == ("error", {"port-closed", "server-gone"})


@pytest.mark.parametrize("name", ["tree-pass", "tree-fail"])
def test_a_workload_first_seen_after_the_deadline_gives_no_verdict(name):
    bundle = sample(name)
    judged = rejudge(bundle, edit(bundle, Snapshot, lambda each: replace(each, t=each.t + 100)))
    assert (judged.verdict, judged.inconclusive) == ("error", True)


def test_a_zombie_is_not_a_survivor():
    bundle = sample("tree-fail")

    def die(snapshot):
        dead = tuple(replace(process, state="Z") for process in snapshot.processes)
        return replace(snapshot, processes=dead) if snapshot.label == "afterwards" else snapshot

    assert rejudge(bundle, edit(bundle, Snapshot, die)).verdict == "pass"


def test_a_timeout_is_judged_by_its_declared_kind():
    bundle = sample("tree-pass")
    yielded = edit(
        bundle, Answered, lambda each: replace(each, outcome="still-running") if each.action == "run" else each
    )
    assert rejudge(bundle, yielded).verdict == "fail"
    assert rejudge(bundle, yielded, timeout="yield").verdict == "pass"
    assert rejudge(bundle, bundle.history, timeout="yield").verdict == "fail"
    assert rejudge(bundle, bundle.history, timeout="none").verdict == "unsupported"


def test_a_lab_failure_outweighs_a_harness_failure():
    bundle = sample("tree-fail")
    assert rejudge(bundle, [*bundle.history[:-1], LabFailed(message="lost"), bundle.history[-1]]).verdict == "error"
    assert rejudge(bundle, [event for event in bundle.history if not isinstance(event, Closed)]).verdict == "error"


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(["server-pass", "tree-pass", "tree-fail"]), st.sets(st.integers(0, 30), max_size=6))
def test_lost_events_never_turn_a_pass_into_a_fail_or_a_fail_into_a_pass(name, lost):
    bundle = sample(name)
    judged = rejudge(bundle, [event for index, event in enumerate(bundle.history) if index not in lost])
    assert judged.verdict in (bundle.result.verdict, "error")


@settings(derandomize=True, deadline=None, database=None)
@given(st.binary(max_size=15))
def test_a_process_name_cannot_shift_the_columns(name):
    process, ticks = procfs.parse_stat(b"42 (" + name + b") S 7 8 9 0 -1 0 0 0 0 0 11 2 0 0 20 0 1 0 555 0 0\n")
    assert [process[key] for key in ("pid", "state", "ppid", "pgid", "sid", "started")] == [42, "S", 7, 8, 9, 555]
    assert ticks == 13


def test_a_process_whose_main_thread_has_ended_is_alive():
    stat = b"42 (node) Z 7 8 9 0 -1 0 0 0 0 0 0 0 0 0 20 0 %d 0 555 0 0"
    assert [procfs.parse_stat(stat % threads)[0]["state"] for threads in (1, 4)] == ["Z", "S"]


def test_only_listening_sockets_are_read_from_a_table():
    table = (
        "sl local rem st queue tr retr uid timeout inode\n"
        "0: 0100007F:1F90 00000000:0000 0A 0:0 0:0 0 1000 0 111\n"
        "1: 0100007F:1F91 0100007F:1F90 01 0:0 0:0 0 1000 0 222\n"
        "2: 00000000000000000000000001000000:0050 0:0000 0A 0:0 0:0 0 1000 0 333\n"
    )
    assert procfs.parse_socket_table(table) == [("127.0.0.1", 8080, "111"), ("::1", 80, "333")]


def test_an_empty_proc_is_a_failure_and_not_an_empty_table(tmp_path):
    with pytest.raises(OSError, match="no init process"):
        procfs.read_table(str(tmp_path), sockets=False, measured=False)


def test_a_process_of_our_own_machine_does_not_pass_for_a_container():
    assert not host_can_observe(os.getpid(), "0123456789abcdef")
    assert not host_can_observe(1, "0123456789abcdef")


def test_redaction_takes_whole_paths_only():
    redactor = Redactor({"/home/ann": "~", "/home/ann/.cache/x": "<lab>"})
    text = "/home/ann/a /home/ann/.cache/x/b /home/anna /srv/home/ann x\\n/home/ann \ud800"
    assert redactor.text(text) == "~/a <lab>/b /home/anna /srv/home/ann x\\n~ ?"
