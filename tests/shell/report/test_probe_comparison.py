"""Several probes side by side."""

import json

from helpers.bundles import result
from helpers.lab import BROKEN
from shellproof.shell.probes.record import Probe, ProbeStep
from shellproof.shell.report.probe_comparison import compare_probes


def probe(output="", exit_code=0, **more):
    step = ProbeStep(
        command="c",
        outcome="exited",
        exit_code=exit_code,
        output=output,
        raw="",
        seconds=0,
        processes_seen=0,
        alive_after=(),
    )
    empty = {"steps": (step,), "survivors": (), "listeners": (), "notes": (), "platform": "posix", "bundle": ""}
    return Probe(result=result(verdict="pass"), **empty | more)


def differences(*probes):
    return {row.title: row.cells for each in compare_probes(probes, ["c"]) for row in each.rows if row.differs}


def test_what_is_easy_to_overlook_is_marked_and_made_visible():
    assert differences(probe("same\na\tb\nx \nc!d"), probe("same\nab\nx\nc\\!d\n\x1b[0m")) == {
        "line 2": ("a⇥b", "ab"),
        "line 3": ("x␣", "x"),
        "line 4": ("c!d", "c\\!d"),
        "line 5": ("(no line)", "\\x1b[0m"),
    }


def test_a_harnesss_way_of_saying_the_same_is_no_difference():
    assert differences(probe("a\nb\n"), probe("a\r\nb", exit_code=None, omits_exit_code_0=True)) == {}
    assert differences(probe(), probe(exit_code=None)) == {"status": ("exit code 0", "exited, no exit code")}


def test_one_difference_deep_in_long_output_is_the_one_that_is_shown():
    lines = ["x" * 500] * 300
    found = differences(probe("\n".join(lines)), probe("\n".join([*lines[:200], "x" * 450 + "y", *lines[201:]])))
    assert list(found) == ["line 201"] and found["line 201"][1] == "…" + "x" * 10 + "y"


def test_a_command_with_no_answer_differs_in_its_status_alone():
    found = differences(probe("a"), probe(steps=()), probe(steps=(), unanswered=(0,)))
    assert found == {"status": ("exit code 0", "not run", "sent; no answer seen")}


def test_the_command_takes_several_adapters(engine, cli):
    arguments = ("probe", "-a", "reference", "-a", f"{BROKEN}+inverts-status", "printf 'a\\tb'")
    [line] = [each for each in cli(*arguments).stdout.splitlines() if each.startswith("≠")]
    assert line.split() == ["≠", "status", "exit", "code", "0", "exit", "code", "1"]
    document = json.loads(cli(*arguments, "--json").stdout)
    assert list(document) == ["format", "probes"]
    assert [each["steps"][0]["exit_code"] for each in document["probes"]] == [0, 1]
