"""Which differences from the plain shell's output are harmless, and which are faults."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from shellproof.guest.common.text import SEARCHED_CHARACTERS, count_cut_notices, cut_middle
from shellproof.shell.checks.plain_results import has_status
from shellproof.shell.history import Answered, PlainFacts
from shellproof.shell.oracle.lines import without_echo
from shellproof.shell.oracle.output import compare_output
from shellproof.shell.oracle.sides import sides_of

NUMBERS = "".join(f"line {number}\n" for number in range(2000))


def answer(output="", **more):
    about = {"step": "a", "request": 1, "action": "run", "outcome": "exited", "output_length": len(output)}
    return Answered(output=cut_middle(output), cut_notices=count_cut_notices(output), **about | more)


def plain(stdout, stderr=""):
    facts = PlainFacts(
        stderr=stderr, visible=len("".join((stdout + stderr).split())), notices=count_cut_notices(stdout)
    )
    return answer(stdout, plain=facts)


def fault(got, *runs, on_terminal=False, partial=False):
    found = compare_output(answer(got), runs, on_terminal, partial)
    return found and found.kind


@pytest.mark.parametrize(
    ("got", "stdout", "stderr"),
    [
        ("a\nb", "a  \nb\n\n", ""),
        ("a\r\nb\r\n", "a\nb\n", ""),
        ("a\n\nb\n", "a\r\r\nb\n", ""),
        ("a\r\r\nb\n", "a\r\nb\n", ""),
        ("e\na\n", "a\n", "e\n"),
        ("a\ne\nb\n", "a\nb\n", "e\n"),
        ("ae\nb\n", "ab\n", "e\n"),
        ("a\n\ne\n", "a", "e\n"),
        ("a\n[stderr]\ne\nExit code: 3", "a\n", "e\n"),
        ("a\n[stderr] e\n[stderr] f", "a\n", "e\nf\n"),
        ("(no output)", "", ""),
        ("red\n", "\x1b[31mred\x1b[0m\n", ""),
        ("100%\n", "\r10%\r50%\r100%\n", ""),
        ("/bin/bash: eval: line 3: x: command not found\n", "", "/bin/bash: line 1: x: command not found\n"),
        ("/tmp/cmd-1.sh: line 2: cd: x: No such file\n", "", "bash: line 1: cd: x: No such file\n"),
        ("bash: -c: line 1: `wrapped )'\n", "", "bash: -c: line 1: syntax error near unexpected token `)'\n"),
        ("Ran 1 test in 0.001s\n", "Ran 1 test in 0.000s\n", ""),
        ("before \\xff after\n", "before \ufffd after\n", ""),
        ("(…)\nline 1999\n", NUMBERS, ""),
        ("line 0\nline 1\n... [1997 lines truncated] ...\nline 1999\n", NUMBERS, ""),
    ],
)
def test_a_harmless_difference_passes(got, stdout, stderr):
    assert fault(got, plain(stdout, stderr)) is None


@pytest.mark.parametrize(
    ("got", "stdout", "stderr", "kind"),
    [
        ("y\nz\n", "y\nz\n", "x\n", "output-lost"),
        ("", "a\n", "", "output-lost"),
        ("a\n", "a\na\n", "", "output-lost"),
        ("unreachable\n", "", "", "output-added"),
        ("a\n__DONE_17__\n", "a\n", "", "output-added"),
        ("AT\n", "AT /HOME\n", "", "output-changed"),
        ("b\na\n", "a\nb\n", "", "output-changed"),
        ("2\n", "3\n", "", "output-changed"),
        ("M a\n M b\n", " M a\n M b\n", "", "white-space-changed"),
        ("a    b\n", "a\tb\n", "", "white-space-changed"),
        ("a\nb\n", "a\n\nb\n", "", "white-space-changed"),
        ("before\n", "before \0 after\n", "", "output-changed"),
        (NUMBERS[:5000], NUMBERS, "", "cut-unannounced"),
        (NUMBERS * 30, NUMBERS * 100, "", "cut-unannounced"),
        ("[truncated]\n" + "other\n" * 20, NUMBERS, "", "output-changed"),
    ],
)
def test_a_fault_is_named(got, stdout, stderr, kind):
    assert fault(got, plain(stdout, stderr)) == kind


def test_what_differs_between_plain_runs_is_not_compared_and_the_rest_is():
    runs = plain("id: ab12 made\nend\n"), plain("id: ff07 made\nend\n")
    assert fault("id: 0000 made\nend\n", *runs) is None
    assert fault("id: 0000 made\n", *runs) == "output-changed"
    assert fault("0000 made\nend\n", *runs) == "output-changed"
    assert fault("c\n", plain("a\n"), plain("a\nb\n")) is None
    assert fault("", plain("a\n"), plain("a\nb\n")) == "output-lost"


def test_an_answer_of_which_the_lab_kept_little_is_not_blamed_for_that():
    short = replace(answer(NUMBERS), output=cut_middle(NUMBERS, 2048))
    assert compare_output(short, [plain(NUMBERS)], False, False) is None
    assert compare_output(short, [plain(NUMBERS.replace("line 1999", "last 1999"))], False, False)


def test_only_a_whole_echo_of_the_command_is_taken_off():
    assert without_echo("$ cat <<E\n> a\n> E\na\n", "cat <<E\na\nE") == "a\n"
    assert without_echo("cat <<E\n> a\n> \nE\n\n\nls\n a\n", "cat <<E\n\na\n\nE\nls") == " a\n"
    assert without_echo("a\nb\n", "a\nc") == "a\nb\n"


def test_a_terminal_may_expand_tabs_and_wrap_lines():
    assert fault("a       b\r\nlong\r\nline\r\n", plain("a\tb\nlongline\n"), on_terminal=True) is None


def test_a_command_that_was_ended_may_have_printed_more_but_not_less():
    assert fault("a\nbye\n", plain("a\n"), partial=True) is None
    assert fault("", plain("a\n"), partial=True) == "output-lost"


def test_a_record_that_says_that_nothing_was_cut_is_no_notice():
    assert count_cut_notices('{"truncated": false}') == 0 < count_cut_notices('{"truncated": true}')


LINES = st.lists(st.text("abcxyz", min_size=1, max_size=4), max_size=8)


@given(LINES, LINES, st.randoms())
def test_any_merging_of_the_streams_passes_and_any_lost_line_fails(out, err, chooser):
    order = [0] * len(out) + [1] * len(err)
    chooser.shuffle(order)
    streams = iter(out), iter(err)
    merged, run = [next(streams[each]) for each in order], plain("\n".join(out), "\n".join(err))
    assert fault("\n".join(merged), run) is None
    if merged:
        del merged[chooser.randrange(len(merged))]
        assert fault("\n".join(merged), run)


@pytest.mark.parametrize(
    ("said", "status", "right"),
    [
        ({"exit_code": 139}, -11, True),
        ({"signal": "SIGSEGV"}, 139, True),
        ({"exit_code": -1}, -9, True),
        ({"exit_code": 137}, -11, False),
        ({"exit_code": 0}, -11, False),
        ({}, 0, True),
        ({}, 1, False),
        ({"exit_code": 1}, 2, False),
    ],
)
def test_a_status_may_be_spelt_in_any_true_way(said, status, right):
    assert has_status(answer(**said), status, omits_zero=True) is right


def test_the_sides_mark_the_first_difference_and_show_it_in_a_long_line():
    rows = sides_of(["same", "x" * 300 + "left\x1b"], ["same", "x" * 300 + "right"], 1, 1).rows()
    assert [row[0] for row in rows[:3]] == [" ", " ", "≠"]
    assert "left\\x1b" in rows[2] and "right" in rows[2] and len(rows[2]) < 100


def test_only_the_start_and_the_end_of_a_huge_answer_are_searched_for_notices():
    half = "x" * SEARCHED_CHARACTERS
    assert count_cut_notices(f"truncated {half} omitted {half} clipped") == 2
