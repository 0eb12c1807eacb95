"""Probes of 200 ordinary commands: none may fail on a correct runner, and a failure elsewhere needs its script.

ADAPTERS=A,B names shipped adapters to try in place of the correct runners.
SESSIONS=git,dates takes only those sessions.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from bench.figures import Figure
from bench.scripts import run_script
from shellproof.api import Lab, Profile
from shellproof.sandbox.engine.client import Engine
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.script.from_bundle import adapter_of
from shellproof.shell.script.render import render_script
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.verdicts.result import Bundle, CheckResult

SESSIONS: dict[str, list[str]] = yaml.safe_load(Path(__file__).with_name("ordinary_commands.yaml").read_bytes())
CORRECT = Path(__file__).resolve().parent.parent / "tests" / "runners" / "correct"
BUILD_TOOLS = Profile(packages=("gcc", "jq", "libc6-dev", "make"))


def is_confirmed(bundle: Bundle, failure: CheckResult) -> bool:
    """Whether the script of this one failure shows it without the lab."""
    if (adapter := adapter_of(bundle, None)) is None:
        return False
    try:
        script = render_script(bundle, adapter, [failure]).text
    except NoScript as refusal:
        print(f"      no script: {refusal}")
        return False
    result = bundle.result
    harness = result.adapter + f"@{result.version}" * bool(adapter.file.package)
    status, output = run_script(Engine(), script, harness, bundle.fixture.profile)
    print(output[-600:] * (status != 1), end="")
    return status == 1


def measure() -> Iterator[Figure]:
    shipped = list(filter(None, os.environ.get("ADAPTERS", "").split(",")))
    names = list(filter(None, os.environ.get("SESSIONS", "").split(","))) or list(SESSIONS)
    commands = failed = unconfirmed = errors = 0
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(out=os.environ.get("RESULTS", scratch), sandbox="docker")
        for adapter in shipped or ["reference", f"{CORRECT}+late-kill", f"{CORRECT}+spooling"]:
            for name in names:
                probe = lab.probe(
                    SESSIONS[name], adapter, timeout=30, profile=BUILD_TOOLS if name == "builds" else None
                )
                result, commands = probe.result, commands + len(probe.steps)
                print(f"  {result.verdict}: {name} on {result.adapter} ({result.seconds:.0f} s)", flush=True)
                if result.verdict in ("error", "unsupported"):
                    print(f"    {result.reason[:400]}")
                    errors += 1
                for failure in result.failures:
                    command = next((step.command for step in probe.steps if failure.id.startswith(f"{step.id}-")), "")
                    print(f"    {failure.id}{' (by design)' * failure.by_design}: {command[:60]!r}: {failure.detail}")
                    failed += 1
                    unconfirmed += not is_confirmed(verify_bundle(Path(probe.bundle)), failure)
    yield Figure("commands judged", commands, "")
    yield Figure("sessions with no verdict", errors, "", 0)
    yield Figure("failed checks", failed, "", None if shipped else 0)
    yield Figure("failed checks that no script confirms", unconfirmed, "", 0)
