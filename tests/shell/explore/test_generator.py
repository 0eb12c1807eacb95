"""Generated programs are valid, harmless, the same for a seed, and within what an adapter declares."""

import re
import subprocess

import pytest

from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.loading import load_adapter
from shellproof.shell import steps
from shellproof.shell.explore.generator.parts import KINDS
from shellproof.shell.explore.generator.programs import generate
from shellproof.shell.explore.known import FIXTURES_BY_CAUSE, is_known
from shellproof.shell.fixtures.loading import shipped_fixture_paths
from shellproof.shell.fixtures.rules import problems
from shellproof.shell.placeholders import PLACEHOLDER
from shellproof.shell.shrink.symptom import Symptom
from shellproof.shell.steps.order import skipped_steps
from shellproof.shell.verdicts.baseline import Known


def declared(name):
    adapter = load_adapter(name)
    return adapter.capabilities(adapter.wanted_version or "1")


@pytest.fixture(scope="module")
def programs():
    return [generate(3, number, declared("reference")) for number in range(64)]


def commands_in(programs):
    return {step.command for each in programs for step in each.fixture().steps if isinstance(step, steps.CommandStep)}


def test_a_seed_gives_the_same_programs_and_another_seed_others(programs):
    assert [generate(3, number, declared("reference")) for number in range(8)] == programs[:8]
    assert generate(4, 0, declared("reference")) != programs[0]


@pytest.mark.parametrize("name", ["reference", "claude-code+tui", "copilot", "openhands", None])
def test_a_program_is_a_valid_fixture_that_the_harness_can_run(name):
    capabilities = declared(name) if name else Capabilities()
    for number in range(16):
        fixture = generate(5, number, capabilities, weight=3).fixture()
        assert list(problems(fixture)) == []
        assert skipped_steps(fixture.all_steps, capabilities) == {}


def test_every_kind_of_part_comes_up(programs):
    assert set(KINDS) - {part.kind for each in programs for part in each.parts} == {"bash-syntax"}


def test_a_part_that_showed_a_fault_comes_up_seldom(programs):
    steered = [generate(3, number, declared("reference"), {"quoting"}) for number in range(0, 64, 8)]
    before, after = (
        sum(part.kind == "quoting" for each in some for part in each.parts) for some in (programs[::8], steered)
    )
    assert after < before / 4


def test_every_command_is_valid_shell(programs):
    script = "".join(f"(\n:\n{PLACEHOLDER.sub('x', command)}\n)\n" for command in commands_in(programs))
    checked = subprocess.run(["sh", "-n"], input=script, text=True, capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, "")


def test_a_command_signals_only_itself_or_its_child_and_writes_only_to_its_own_places(programs):
    text = "\n".join(commands_in(programs))
    assert set(re.findall(r"\bkill -\w+ ([^\s;']+)", text)) == {"$$", "$!"}
    assert not re.search(r"\b(pkill|killall|curl|wget)\b|rm -", text)
    assert {path.split("/")[1] for path in re.findall(r"> ?(/\w+)", text)} == {"dev"}


def test_the_fixtures_that_make_a_finding_known_exist():
    named = {name for kind in KINDS.values() for name in kind.like}.union(*FIXTURES_BY_CAUSE.values())
    assert named - shipped_fixture_paths().keys() == set()


def test_a_finding_is_known_by_its_cause_its_part_its_own_fixture_or_its_design():
    leak, changed = Symptom("ended-is-gone", "setsid", False), Symptom("same-output", "output-changed", False)
    assert is_known(leak, "timeout", Known(fails={"timeout-setsid-child": ("gone",)}))
    assert not is_known(leak, "timeout", Known(fails={"timeout-process-tree": ("gone",)}))
    assert is_known(changed, "quoting", Known(flaky={"command-verbatim": ("same",)}))
    assert not is_known(changed, "heredoc", Known(fails={"command-verbatim": ("same",)}))
    assert is_known(changed, "heredoc", Known(fails={"found-heredoc": ("output",)}))
    assert is_known(Symptom("same-output", None, True), "heredoc", Known())
