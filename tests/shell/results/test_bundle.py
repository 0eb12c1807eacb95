"""A bundle is a stranger's file."""

import gzip
import json
import tarfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from helpers.bundles import FAILING, LEAKED_PORT, PASSING, forged, pack, variant
from shellproof.errors import InputError
from shellproof.shell.report.markdown import render_markdown
from shellproof.shell.report.page import entry_of
from shellproof.shell.results import verify
from shellproof.shell.results.bundle import read_bundle, read_members
from shellproof.shell.results.verify import examine, verify_bundle
from shellproof.shell.run.replay import replay_job, replayed_adapter
from shellproof.shell.steps import Run

QUICK = settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))


def refusal(path):
    with pytest.raises(InputError) as refused:
        verify_bundle(path)
    assert str(path) in str(refused.value) and len(str(refused.value)) < 1500
    return str(refused.value)


def entry(name, kind=tarfile.REGTYPE, **fields):
    member = tarfile.TarInfo(name)
    member.type = kind
    for key, value in fields.items():
        setattr(member, key, value)
    return member


def test_the_kept_samples_verify():
    assert [verify_bundle(each).result.verdict for each in (FAILING, PASSING, LEAKED_PORT)] == ["fail", "pass", "fail"]


@pytest.mark.parametrize("kept", [0, 5, 500, -30, -1])
def test_a_truncated_bundle(tmp_path, kept):
    (tmp_path / "b.tar.gz").write_bytes(FAILING.read_bytes()[:kept])
    assert "not a whole .tar.gz" in refusal(tmp_path / "b.tar.gz")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("result.json", b'"fail"', b'"pass"'),
        ("history.jsonl", b"timed-out", b"exited"),
        ("report.md", b"FAIL", b"PASS"),
        ("fixture.yaml", b"timeout: 1", b"timeout: 2"),
        ("manifest.json", b"Linux", b"Plan 9"),
    ],
)
def test_an_edited_bundle(tmp_path, name, old, new):
    members = read_members(FAILING)
    assert old in members[name]
    edited = pack(tmp_path / "b.tar.gz", members | {name: members[name].replace(old, new)})
    assert f"'{name}' doesn't match" in refusal(edited)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("result.json", b'"fail"', b'"pass"', "saved as pass, but the history gives fail"),
        ("result.json", b'"broken+', b'"codex+', "about different runs"),
        ("manifest.json", b'"format": 1', b'"format": 2', "may be newer"),
        ("manifest.json", b'"min_timeout"', b'"teleports"', "newer shellproof"),
        ("manifest.json", b'"helpers": []', b'"helpers": ["("]', "make no sense"),
        ("manifest.json", b'"broken"', b'"../broken"', "a name that none can have"),
        ("history.jsonl", b'"format":1', b'"format":2', "may be newer"),
        ("history.jsonl", b"\n", b"\n" * 100_000, "limit of 500,000 events"),
        ("history.jsonl", b'{"event"', b"[" * 100_000, "history.jsonl:1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_edit_with_new_checksums(tmp_path, name, old, new, message):
    assert message in refusal(forged(FAILING, tmp_path / "b.tar.gz", name, lambda data: data.replace(old, new)))


def test_a_report_repeats_no_claim_that_the_history_lacks(tmp_path):
    lying = forged(FAILING, tmp_path / "b.tar.gz", "result.json", lambda data: data.replace(b"still alive", b"on fire"))
    assert "on fire" in read_bundle(lying).result.reason
    assert "on fire" not in examine(lying, render_markdown)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ([entry("top/../../escaped", size=1)], "points outside"),
        ([entry("/escaped", size=1)], "points outside"),
        ([entry("top\\..\\escaped", size=1)], "points outside"),
        ([entry("top/link", tarfile.SYMTYPE, linkname="../escaped")], "link or a special file"),
        ([entry("top/link", tarfile.LNKTYPE, linkname="top/result.json")], "link or a special file"),
        ([entry("top/pipe", tarfile.FIFOTYPE)], "link or a special file"),
        ([entry("top/result.json", size=1)], "doubled"),
        ([entry("other/file", size=1)], "outside the one top folder"),
        ([entry("top/Dockerfile", size=1)], "'Dockerfile' doesn't match"),
        ([entry("top/" + "n" * 100_000)], "name is over the limit"),
        ([entry(f"top/{number}") for number in range(1001)], "limit of 1000 files"),
    ],
)
def test_entries_that_no_bundle_has(tmp_path, monkeypatch, extra, message):
    monkeypatch.chdir(tmp_path)
    assert message in refusal(pack(tmp_path / "b.tar.gz", read_members(FAILING), extra))
    assert [path.name for path in tmp_path.iterdir()] == ["b.tar.gz"]


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_bundle_that_unpacks_to_gigabytes(tmp_path, kind):
    header = entry("top/zeros", kind, size=4 << 30).tobuf(tarfile.GNU_FORMAT)
    (tmp_path / "b.tar.gz").write_bytes(gzip.compress(header) + gzip.compress(bytes(1 << 20)) * 4096)
    assert "unpacks to more than the limit" in refusal(tmp_path / "b.tar.gz")


def test_a_helper_pattern_that_backtracks_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(verify, "MAX_CPU_SECONDS", 0.3)
    slow = json.dumps({"helpers": [r"^(.*)*(.*)*\0$"]})[1:-1].encode()

    def with_an_untagged_process(data):
        return data.replace(b'"argv":[', b'"argv":["' + b"a" * 60 + b'"],"was":[')

    first = forged(FAILING, tmp_path / "a.tar.gz", "history.jsonl", with_an_untagged_process)
    both = forged(first, tmp_path / "b.tar.gz", "manifest.json", lambda data: data.replace(b'"helpers": []', slow))
    assert "takes more than the limit" in refusal(both)


@QUICK
@given(st.sampled_from(["history.jsonl", "fixture.json", "manifest.json", "result.json"]), st.randoms())
def test_a_damaged_file_is_drawn_or_refused_and_nothing_else(tmp_path, name, random):
    def damage(data):
        lines = data.splitlines(keepends=True)
        position = random.randrange(1, len(lines) - 1)
        lines[position] = random.choice([b"", lines[position] * 2, lines[position].replace(b"1", b"-9999")])
        return b"".join(lines)

    try:
        path = forged(LEAKED_PORT, tmp_path / "b.tar.gz", name, damage)
    except ValueError:
        return
    try:
        assert examine(path, entry_of).details
    except InputError as error:
        assert str(path) in str(error)


SHIPPED = {"adapter": "pydantic", "mode": None, "shipped": True, "package": "pydantic-ai-harness", "version": "0.36.0"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": "latest"}, "isn't the number of a published version"),
        ({"version": "1.0.tgz"}, "isn't the number of a published version"),
        ({"version": "1.0 --index-url x"}, "isn't the number of a published version"),
        ({"version": "1.0/../../x"}, "isn't the number of a published version"),
        ({"adapter": "unheard-of"}, "builds nothing that came in a bundle"),
        ({"shipped": False}, "builds nothing that came in a bundle"),
        ({"mode": "unheard-of"}, "has no mode"),
        ({"from_source": True}, "--from-source"),
        ({"fixture": {"files": {"../../escaped": "x"}}}, "inside the working directory"),
        ({"fixture": {"files": {"big": "x" * 2_000_000}}}, "over the limit"),
        ({"fixture": {"checks": (), "steps": (Run(id="a", command="x", timeout=3600, repeat=9),)}}, "may wait"),
    ],
)
def test_replay_refuses_before_it_builds(tmp_path, changes, message):
    bundle = verify_bundle(variant(FAILING, tmp_path, **SHIPPED | changes))
    with pytest.raises(InputError, match=message):
        replay_job(bundle, None, None, pytest.fail)


def test_replay_takes_the_shipped_adapter_whatever_lies_nearby(tmp_path, root, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("pydantic", "pydantic@0.36.0"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "adapter.yaml").write_text("format: 1\nname: planted\ndescription: x\n")
        (tmp_path / name / "adapter.py").touch()
    bundle = verify_bundle(variant(FAILING, tmp_path, **SHIPPED | {"package": "another-package"}))
    adapter = replayed_adapter(bundle, None, None)
    assert (adapter.folder, adapter.version) == (root / "images" / "pydantic", "0.36.0")
    assert adapter.file.package.name == "pydantic-ai-harness"
    assert replayed_adapter(bundle, "pydantic@0.52.0", None) == replace(adapter, version="0.52.0")


def test_replay_never_leaves_docker(cli, tmp_path):
    bundle = variant(PASSING, tmp_path, sandbox="local")
    done = cli("replay", bundle, env={"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"})
    assert done.returncode == 3 and "doesn't answer" in done.stderr
    assert not (tmp_path / "results").exists()
