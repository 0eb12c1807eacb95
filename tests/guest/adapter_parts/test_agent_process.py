import pytest

from shellproof.guest.adapter_parts import agent_process
from shellproof.guest.adapter_parts.agent_process import ProcessRow, agent_pid, lasting_processes
from shellproof.guest.api import UnknownResult


def chain(*command_lines):
    """Each process is the child of the one before it, and the first has the pid 10."""
    return [ProcessRow(pid, pid - 1, args) for pid, args in enumerate(command_lines, 10)]


@pytest.mark.parametrize(
    ("processes", "pid"),
    [
        (chain("node /bin/acme -p go", "/vendor/acme-linux -p go"), 11),
        (chain("/bin/acme go", "/usr/bin/git -c core.askPass= ls-files .acme/agents"), 10),
        (chain("/bin/acme go", "rg --files /work/.acme"), 10),
        (chain("node --liftoff-only /lib/acme/cli.js", "node /work/server.js --for acme"), 10),
        (chain("/bin/acme go", "/bin/sh -c acme-helper"), 10),
        (chain("/bin/acme go", "[acme.exe] <defunct>"), 10),
        (chain("/bin/acme go", "[acme.exe]"), 10),
        (chain("/bin/launch", "java -jar /lib/acme.jar"), 11),
    ],
)
def test_the_agent_is_neither_its_wrapper_nor_a_helper_that_names_it(processes, pid):
    assert agent_pid("acme", 10, [ProcessRow(5, 1, "acme of another user"), *processes]) == pid


def test_no_match_is_an_unknown_result():
    with pytest.raises(UnknownResult, match="no process of the agent matches acme"):
        agent_pid("acme", 10, chain("/bin/other"))


def test_a_helper_between_its_fork_and_its_exec_is_left_out(monkeypatch):
    looks = iter([chain("acme", "acme"), [*chain("acme", "git status"), ProcessRow(12, 10, "acme")]])
    monkeypatch.setattr(agent_process, "_processes", looks.__next__)
    assert lasting_processes() == chain("acme")
