"""Kept bundles of real runs, and ways to make others from them without Docker."""

import hashlib
import io
import json
import secrets
import tarfile

import msgspec
from msgspec.structs import replace

from helpers.lab import ROOT
from shellproof.shell.results.bundle import read_bundle, read_members, write_bundle
from shellproof.shell.verdicts.judge import judge
from shellproof.shell.verdicts.result import CheckResult, Result

SAMPLES = ROOT / "tests" / "data" / "ci"
# timeout-process-tree on a runner that kills only the shell, and on the reference; a server that the former leaks.
FAILING, PASSING, LEAKED_PORT = (SAMPLES / f"{name}.tar.gz" for name in ("failing", "passing", "leaked-port"))

HOSTILE = "</script><img src=x onerror=alert(1)> ``` `a` | b | @octocat #1 \x1b[31m\x1b]0;t\x07 \x00 ]]> \u202e"


def variant(sample, folder, *, fixture=None, history=None, repeat=1, reproduce=None, **setup):
    """A sound bundle that differs from the sample as asked, and is judged again."""
    bundle = read_bundle(sample)
    setup = replace(bundle.manifest.setup, **setup)
    fixture = replace(bundle.fixture, **(fixture or {}))
    events = tuple(history(bundle.history)) if history else bundle.history
    names = {"fixture": fixture.name, "level": fixture.level, "adapter": setup.label, "version": setup.version}
    judged = msgspec.structs.asdict(judge(fixture, setup, events))
    result = replace(bundle.result, **judged, **names, repeat=repeat, sandbox=setup.sandbox)
    identity = secrets.token_hex(4)
    manifest = replace(bundle.manifest, id=identity, setup=setup, reproduce=reproduce or bundle.manifest.reproduce)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{identity}.tar.gz"
    write_bundle(path, replace(bundle, manifest=manifest, fixture=fixture, history=events, result=result), "", {})
    return path


def pack(path, members, extra=()):
    with tarfile.open(path, "w:gz") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(f"top/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for member in extra:
            archive.addfile(member, io.BytesIO(b"x" * member.size))
    return path


def forged(sample, path, name, edit):
    """Edits one file as a careful forger would, with the checksums made right again."""
    members = read_members(sample)
    members[name] = edit(members[name])
    manifest = json.loads(members.pop("manifest.json"))
    manifest |= {"seal": "", "checksums": {key: hashlib.sha256(data).hexdigest() for key, data in members.items()}}
    return pack(path, {"manifest.json": json.dumps(manifest).encode()} | members)


def result(fixture="one", adapter="acme", version="1.0", verdict=None, lab_clean=True, **checks):
    """A result with no bundle. Each further keyword is a check and its verdict."""
    verdict = verdict or next(each for each in ("fail", "error", "pass", "unsupported") if each in checks.values())
    return Result(
        verdict=verdict,
        reason=f"it is {verdict}",
        checks=tuple(
            CheckResult(id=name, verdict=value, detail=f"{name} is {value}") for name, value in checks.items()
        ),
        lab_clean=lab_clean,
        fixture=fixture,
        level="core",
        adapter=adapter,
        version=version,
        sandbox="docker",
        seconds=1,
    )


def write_fixture(folder, name, command, exit_code=0):
    """A quick fixture, which passes on a sound runner when the command ends with `exit_code`."""
    steps = [{"do": "run", "id": "it", "command": command, "within": 60}]
    checks = [{"check": "exit-code", "id": "status", "step": "it", "equals": exit_code}]
    path = folder / f"{name}.yaml"
    body = {"format": 1, "name": name, "level": "core", "contract": "It ends so.", "steps": steps, "checks": checks}
    path.write_text(json.dumps(body))
    return path
