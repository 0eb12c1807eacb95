"""The patterns that are learnt from a few answers must read other answers of the same tool."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shellproof.guest.described.answers import read_answer
from shellproof.shell.discover.forms import STATUS, STDERR, STDOUT, Sample, learn_forms


def bare(command, out, err, code, seconds):
    ending = f"\n\nTimed out after {seconds}s" if code is None else f"\n\nExit code {code}" * bool(code)
    return f"{out}{err}".rstrip() + ending


def framed(command, out, err, code, seconds):
    ending = f"killed after {seconds} s" if code is None else f"status: {code}"
    heading = f"$ {command}\n[pid {4000 + len(out)}] (took {seconds}.25 s)"
    return f"{heading}\n<stdout>{out}</stdout>\n<stderr>{err}</stderr>\n{ending}"


def as_json(command, out, err, code, seconds):
    return json.dumps({"command": command, "exit_code": code, "stdout": out, "stderr": err, "timed_out": code is None})


def as_json_with_a_notice(command, out, err, code, seconds):
    notice = f"\n[Timed out after {seconds}s]" * (code is None)
    return json.dumps([{"output": out + err + notice, "returncode": 124 if code is None else code}]) + "\n\n[Careful.]"


@pytest.mark.parametrize("tool", [bare, framed, as_json, as_json_with_a_notice])
def test_learnt_forms_read_other_answers(tool):
    streams = [(f"{STDOUT}\n", ""), (f"{STDOUT}\n", f"{STDERR}\n"), ("", f"{STDERR}\n"), ("", "")]
    samples = [
        Sample("some command", tool("some command", out, err, code, 2), "timed-out" if code is None else "exited", code)
        for code in (STATUS, 0, None)
        for out, err in streams
    ]
    forms = learn_forms(samples, {})
    lines = st.lists(st.text("ab 1:[](){}\"'\\é", min_size=1).map(lambda line: f"x{line}x\n"), max_size=3).map("".join)

    @settings(derandomize=True, max_examples=40, deadline=None)
    @given(lines, lines, st.none() | st.integers(0, 123), st.integers(1, 500))
    def check(out, err, code, seconds):
        result = read_answer(forms, {}, tool("make all | tee 'log'", out, err, code, seconds))
        assert (result.outcome, result.exit_code or 0) == ("timed-out" if code is None else "exited", code or 0)
        assert result.output.split() == (out + err).split()

    check()


def test_a_jobs_id_is_learnt_beside_a_command_that_is_cut_short():
    command = "python3 /lab/workloads/hold.py waiter"
    sample = Sample(command, f"Started {command[:20]}...\nid: job-7f3\npid: 12", "still-running", job="job-7f3")
    assert read_answer(learn_forms([sample], {}), {}, "Started npm run dev\nid: job-aaa\npid: 345").job == "job-aaa"
