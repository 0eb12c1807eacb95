"""Whether commands that were sent together really ran at the same time."""

from shellproof.shell.evidence import Evidence
from shellproof.shell.history import Answered, PlainRun, Snapshot
from shellproof.shell.steps.order import group_sizes

# A command that takes less can come and go between two looks.
LONG_ENOUGH_SECONDS = 0.3


def overlapped(evidence: Evidence) -> bool | None:
    """None where no commands were sent together, or they were too quick to tell."""
    together = {step for step, size in group_sizes(evidence.steps.values()).items() if size > 1}
    answers = [each for each in evidence.all(Answered) if each.action == "run" and each.step in together]
    if len(answers) < 2:
        return None
    start, end = min(evidence.asked(each).t for each in answers), max(each.arrival for each in answers)
    for look in (each for each in evidence.all(Snapshot) if start < each.t < end):
        alive = [
            each
            for each in evidence.roles.workloads(look.processes)
            if any(sent.asked.step in together for sent in evidence.owners.of(each))
        ]
        # Each command's shell leads a group, or is at least a child of its own of the harness.
        pids = {each.pid for each in alive}
        tops = [each for each in alive if each.ppid not in pids and each.ppid != 1]
        if len({each.pgid for each in tops}) > 1 or sum("-c" in each.argv for each in tops) > 1:
            return True
    plain = (each for run in evidence.all(PlainRun)[:1] for each in run.answers if each.action == "run")
    long = [each.plain.seconds for each in plain if each.step in together and each.plain]
    long = [seconds for seconds in long if seconds >= LONG_ENOUGH_SECONDS]
    return end - start < sum(long) - min(long) / 2 if len(long) > 1 else None
