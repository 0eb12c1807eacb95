"""Causes and documented choices, on the kept histories of real harnesses."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from helpers.bundles import FAILING, variant
from helpers.causes import FOLDER, sample
from shellproof.adapters.causes import DesignChoice
from shellproof.adapters.loading import load_adapter, shipped_adapters
from shellproof.errors import InputError
from shellproof.files.types import tag_of
from shellproof.shell.checks import RESPONSIVE
from shellproof.shell.fixtures.loading import shipped_fixtures
from shellproof.shell.history import Snapshot
from shellproof.shell.probes.program import probe_fixture
from shellproof.shell.results.bundle import read_bundle
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.verdicts.explain import explain
from shellproof.shell.verdicts.judge import judge

CAUSES = {
    "stop-detached-server": ["setsid"],
    "timeout-child-pipe": ["pipe-held"],
    # The survivor ignores SIGTERM, but the second command shows that the shell alone gets a SIGKILL.
    "timeout-term-ignored": ["only-shell-signalled"],
    "timeout-daemon--claude-code": ["daemonized"],
    "timeout-daemon--swe-rex+session": ["daemonized"],
    "stdin-eof--langchain": ["stdin-inherited"],
    "stdin-eof--claude-code": ["stdin-left-open"],
    "editor-opens": ["stderr-readable"],
    "pager": ["pager"],
    "shell-survives": ["shell-died"],
    "sigkill-cleanup": ["no-lifeline"],
    "ampersand-exit-cleanup": ["no-exit-cleanup"],
    "controlling-tty": ["terminal-shared"],
    # The command ended later only because the lab let it finish.
    "cancel-running": ["nothing-signalled"],
    # Lost output, a hang with no process to see, and an exception: the host's evidence doesn't decide these.
    "output-after-kill": [],
    "output-no-newline": [],
    "cwd-deleted": [],
}


def causes_of(path):
    return [cause.id for cause in verify_bundle(path).result.causes]


def with_processes(change):
    def edit(events):
        for event in events:
            yield (
                replace(event, processes=tuple(map(change, event.processes))) if isinstance(event, Snapshot) else event
            )

    return edit


def choice(fixture, *checks, **more):
    return DesignChoice(fixture=fixture, checks=checks, why="It is meant so.", source="README", **more)


@pytest.mark.parametrize("name", CAUSES)
def test_a_real_failure_gets_its_cause(name):
    assert causes_of(sample(name)) == CAUSES[name]


def test_a_bundle_without_signal_masks_gets_no_guess():
    # Only its shell was killed, but a child that ignores SIGTERM would have looked the same.
    assert causes_of(FAILING) == []


@pytest.mark.parametrize(
    ("masks", "expected"),
    [
        ({"ignores": ()}, ["only-shell-signalled"]),
        ({"ignores": ("TERM",)}, ["sigterm-ignored"]),
        ({"ignores": (), "catches": ("TERM",)}, []),
        ({"ignores": ("INT",)}, []),
    ],
)
def test_the_survivors_signal_masks_decide(tmp_path, masks, expected):
    edit = with_processes(lambda each: replace(each, **{"ignores": ()} if each.argv[0].endswith("sh") else masks))
    assert causes_of(variant(FAILING, tmp_path, history=edit)) == expected


def test_a_survivor_that_holds_no_pipe_does_not_explain_a_hang(tmp_path):
    edit = with_processes(lambda each: replace(each, stdio=("/dev/null",) * 3))
    assert causes_of(variant(sample("timeout-child-pipe"), tmp_path, history=edit)) == []


BUNDLES = [read_bundle(path) for path in sorted(FOLDER.iterdir())]


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.sampled_from(BUNDLES), st.randoms(use_true_random=False))
def test_missed_looks_and_odd_tables_change_no_verdict_and_raise_nothing(bundle, random):
    def odd(each):
        changes = {"ppid": random.choice([1, each.pid, 8]), "pgid": 0, "stdio": (), "argv": (), "ignores": None}
        key = random.choice(list(changes))
        return replace(each, **{key: changes[key]}) if random.random() < 0.1 else each

    kept = [e for e in bundle.history if not isinstance(e, Snapshot) or e.label or random.random() < 0.6]
    run = (bundle.fixture, bundle.manifest.setup, tuple(with_processes(odd)(kept)))
    judgement = judge(*run)
    assert [each.verdict for each in explain(judgement, *run).checks] == [each.verdict for each in judgement.checks]


def test_a_documented_choice_is_marked_and_stays_a_fail(cli):
    [result] = json.loads(cli("report", sample("cwd-deleted"), "--format", "json").stdout)["results"]
    assert result["verdict"] == "fail"
    for check in result["checks"]:
        assert check.get("by_design") == (True if check["verdict"] == "fail" else None)
    assert "FAIL (by design)" in cli("verify", sample("cwd-deleted")).stdout
    for form in ("md", "issue", "summary", "junit", "html"):
        assert "by design" in cli("report", sample("cwd-deleted"), "--format", form).stdout


def test_json_has_a_cause_only_on_failed_checks(cli):
    [result] = json.loads(cli("report", sample("stop-detached-server"), "--format", "json").stdout)["results"]
    assert {each["verdict"]: each.get("cause", {}).get("id") for each in result["checks"]} == {
        "pass": None,
        "fail": "setsid",
    }


@pytest.mark.parametrize(
    ("name", "declared", "covered"),
    [
        ("stop-detached-server", choice("stop-detached-server", "port-closed"), ["port-closed"]),
        ("stop-detached-server", choice("exit-cleanup", "port-closed"), []),
        ("stop-detached-server", choice("stop-detached-server", "port-closed", cause="no-lifeline"), []),
        ("cwd-deleted", choice("cwd-deleted", RESPONSIVE), []),
        ("cwd-deleted", choice("cwd-deleted", RESPONSIVE, answer_has="KeyError"), []),
        ("cwd-deleted", choice("cwd-deleted", RESPONSIVE, answer_has="WorkspaceUnavailable"), [RESPONSIVE]),
    ],
)
def test_a_declaration_covers_only_what_it_describes(tmp_path, name, declared, covered):
    result = verify_bundle(variant(sample(name), tmp_path, by_design=(declared,))).result
    assert [check.id for check in result.checks if check.by_design] == covered
    assert not result.by_design and result.reason.startswith(result.failures[0].id)
    assert not result.failures[0].by_design


def test_a_declaration_holds_only_for_its_versions_and_modes(tmp_path):
    (tmp_path / "adapter.py").touch()
    head = "format: 1\nname: acme\ndescription: x\nmodes: {fast: {}}\nby_design:\n"
    entry = "  - {fixture: a, checks: [b], why: c, source: d, %s}\n"
    (tmp_path / "adapter.yaml").write_text(head + entry % "versions: '>=2', modes: [default]")
    found = [len(load_adapter(f"{tmp_path}{mode}").by_design(v)) for mode, v in (("", "2"), ("", "1"), ("+fast", "2"))]
    assert found == [1, 0, 0]
    for bad, words in {"versions: new": "version range", "modes: [slow]": "no mode", "cause: setsd": "setsid"}.items():
        (tmp_path / "adapter.yaml").write_text(head + entry % bad)
        with pytest.raises(InputError, match=rf"adapter.yaml:6.*{words}"):
            load_adapter(str(tmp_path))


def test_shipped_declarations_name_real_checks():
    known = {each.name: {RESPONSIVE, *(check.id for check in each.checks)} for each in shipped_fixtures()}
    known["probe"] = {RESPONSIVE, *map(tag_of, probe_fixture(["true"], 1).checks)}
    for adapter in shipped_adapters():
        for declared in adapter.file.by_design:
            assert set(declared.checks) <= known[declared.fixture], adapter.label
