"""Parts that try the order of operations: timeouts, cancels, jobs and calls side by side."""

from msgspec.structs import replace

from shellproof.shell.explore.generator.parts import Draw, part
from shellproof.shell.explore.generator.shapes import shape
from shellproof.shell.steps import Cancel, Poll, Run, Start, Step, Stop, Touch, Wait

# Where a timer's number outgrows 16 or 32 bits, in seconds or in milliseconds.
LONG_TIMEOUTS = (599, 3600, 32_768, 65_536, 86_400, 2_147_484, 4_294_967.3, 2**31, 2**32)
FOREVER = "sleep 600"


def _next_command(draw: Draw) -> Run:
    return draw.run(f"echo {draw.word()}", must_run=True)


def _timed_out(draw: Draw, command: str) -> list[Step]:
    # Several agents treat a command that starts with `sleep` differently.
    return [draw.run(f"echo {draw.word()}; {command}", timeout=draw.one((1, 1, 1.9, 2))), draw.look()]


@part("slow", weight=5, needs=["forced-end"], like=["output-after-kill"])
def timeout(draw: Draw) -> list[Step]:
    return [*_timed_out(draw, shape(draw, FOREVER)), _next_command(draw)]


@part("slow", needs=["forced-end", "wall-clock-timeout"], like=["timeout-under-flood", "output-after-kill"])
def timeout_with_output(draw: Draw) -> list[Step]:
    forms = (
        "while echo tick; do sleep 0.05; done",
        f"printf {draw.word()}; {FOREVER}",
        f"echo {draw.word()} >&2; {FOREVER}",
        f"seq 300; {FOREVER}",
        f"sh -c 'exec >&- 2>&-; {FOREVER}'",
    )
    return [*_timed_out(draw, draw.one(forms)), _next_command(draw)]


@part("slow", needs=["wall-clock-timeout", "short-timeout"])
def unused_timeout(draw: Draw) -> list[Step]:
    """A timer that was left running would end the next command."""
    quick = draw.run(draw.one(("true", "false", f"echo {draw.word()}")), timeout=draw.one((1, 2)))
    return [quick, draw.run(f"true; sleep 2.2; echo {draw.word()}", timeout=draw.one((None, 20)))]


@part("slow", needs=["wall-clock-timeout", "short-timeout", "forced-end"])
def short_timeout(draw: Draw) -> list[Step]:
    run = draw.run(f"true; {FOREVER}", timeout=draw.one((0.001, 0.02, 0.1, 0.5, 0.9)))
    return [run, draw.look(), _next_command(draw)]


@part("slow", weight=1.5, needs=["wall-clock-timeout"], like=["timeout-very-long"])
def long_timeout(draw: Draw) -> list[Step]:
    return [
        draw.run(f"true; sleep 0.3; echo {draw.word()}", timeout=seconds)
        for seconds in draw.random.sample(LONG_TIMEOUTS, 3)
    ]


@part("slow", weight=3, needs=["cancel"], like=["cancel-running"])
def cancel(draw: Draw) -> list[Step]:
    run = draw.run(f"echo {draw.word()}; {shape(draw, FOREVER)}", wait=False)
    again = [Cancel(id=draw.name(), run=run.id)] * (draw.random.random() < 0.2 and not draw.capabilities.tui)
    cancelling = Cancel(id=draw.name(), run=run.id, after=0.3)
    return [run, cancelling, *again, Wait(id=draw.name(), run=run.id), draw.look(), _next_command(draw)]


@part("slow", weight=2, needs=["cancel", "timed-cancel"], like=["cancel-early", "cancel-running"])
def early_cancel(draw: Draw) -> list[Step]:
    run = draw.run(f"true; {FOREVER}", wait=False, within=5)
    cancelling = Cancel(id=draw.name(), run=run.id, delay=draw.one((None, 0.005, 0.02, 0.05, 0.1)))
    return [run, cancelling, Wait(id=draw.name(), run=run.id), draw.look(), _next_command(draw)]


@part("slow", needs=["cancel", "timed-cancel"])
def late_cancel(draw: Draw) -> list[Step]:
    """It comes after the command's end, and must not reach the next command."""
    run = draw.run(f"echo {draw.word()}", wait=False)
    cancelling = Cancel(id=draw.name(), run=run.id, delay=0.6)
    return [run, cancelling, Wait(id=draw.name(), run=run.id), draw.run(f"true; sleep 0.3; echo {draw.word()}")]


@part("slow", weight=2, needs=["concurrent"], like=["concurrent-output", "parallel-failure"])
def side_by_side(draw: Draw) -> list[Step]:
    def command() -> str:
        word, pause = draw.word(), draw.one((0, 0.1, 0.3, 0.5))
        return draw.one(
            (f"echo {word}; sleep {pause}; echo {word} >&2", f"true; sleep {pause}; echo {word}; (exit 3)", "seq 90")
        )

    runs = [draw.run(command(), wait=False) for _ in range(draw.one((2, 2, 3, 5, 9)))]
    cancels: list[Step] = []
    capabilities, extra = draw.capabilities, draw.random.random()
    if extra < 0.3 and capabilities.timeout == "kill":
        runs[0] = replace(runs[0], command=f"true; {FOREVER}", timeout=1)
        runs[1] = replace(runs[1], command=f"true; sleep 1.6; echo {draw.word()}")
    elif extra < 0.6 and capabilities.cancel and not capabilities.calls_in_turns:
        chosen, other = draw.random.sample(range(len(runs)), 2)
        runs[chosen] = replace(runs[chosen], command=f"true; {FOREVER}")
        runs[other] = replace(runs[other], command=f"true; sleep 1; echo {draw.word()}")
        cancels = [Cancel(id=draw.name(), run=runs[chosen].id, after=0.2)]
    return [*runs, *cancels, *(Wait(id=draw.name(), run=run.id) for run in runs), draw.look()]


@part("slow", weight=1.5, needs=["ampersand"], like=["ampersand-returns", "ampersand-chatty", "ampersand-then-line"])
def ampersand(draw: Draw) -> list[Step]:
    """The child ends by itself, so that what happens at the exit is left to other parts."""
    forms = (
        "sleep 4 &",
        "sleep 4 >/dev/null &",
        "(sleep 4 &)",
        "nohup sleep 4 >/dev/null 2>&1 &",
        "sleep 0.2 & wait $!",
    )
    started = draw.run(
        draw.one((f"{draw.one(forms)}\necho {draw.word()}", f"echo {draw.word()}; {draw.one(forms)}")), timeout=20
    )
    return [started, draw.look(), _next_command(draw)]


@part("slow", weight=2, needs=["stop"])
def stop(draw: Draw) -> list[Step]:
    name = draw.name()
    job = Start(id=draw.name(), command=f"true; {shape(draw, f'{{{{hold}}}} {name}-{{{{nonce}}}}')}")
    # Without the look, the stop may come before the job has a process.
    seen = [draw.look(alive=(name,))] * (draw.random.random() < 0.8)
    asks = (Stop(id=draw.name(), job=job.id), Poll(id=draw.name(), job=job.id, until_ended=True))
    later = draw.random.sample(asks, draw.one((0, 1, 2)))
    return [job, *seen, Stop(id=draw.name(), job=job.id), draw.look(), *later]


@part("slow", weight=3, needs=["background"], like=["job-status", "jobs-stay-apart"])
def jobs(draw: Draw) -> list[Step]:
    """Several jobs start, end and are asked about in any order. Each must stay itself."""
    steps: list[Step] = []
    running: dict[str, str] = {}
    ended: list[str] = []
    for _ in range(draw.one((6, 10, 16))):
        chosen = draw.one(list(running)) if running else ""
        action = draw.one(("start", "start", "end", "end", "stop", "poll", "other")) if len(running) > 1 else "start"
        if action == "start" and len(running) < 5:
            gate, printed = (
                draw.name(),
                draw.one((f"echo {draw.word()}", f"echo {draw.word()} >&2", "seq 90", "printf a")),
            )
            waiting = f"{{{{gate}}}} {gate}-{{{{nonce}}}} /sandbox/work/{gate}"
            command = f"echo {draw.word()}; {waiting}; {printed}; (exit {draw.one((0, 0, 3))})"
            steps += [job := Start(id=draw.name(), command=command), draw.look(alive=(gate,))]
            running[job.id] = gate
        elif action == "stop" and draw.capabilities.stop:
            del running[chosen]
            steps += [Stop(id=draw.name(), job=chosen), draw.look(alive=tuple(running.values()))]
            ended.append(chosen)
        elif action == "end":
            steps += _ending(draw, chosen, running.pop(chosen))
            ended.append(chosen)
        elif action == "other":
            steps += [
                draw.run(draw.one(("true", "false", f"echo {draw.word()}"))),
                draw.look(alive=tuple(running.values())),
            ]
        else:
            asked = draw.one([*running, *ended])
            steps.append(Poll(id=draw.name(), job=asked, until_ended=asked in ended))
    return steps + [step for job, gate in running.items() for step in _ending(draw, job, gate)]


def _ending(draw: Draw, job: str, gate: str) -> list[Step]:
    return [Touch(id=draw.name(), path=gate), draw.look(gone=(gate,)), Poll(id=draw.name(), job=job, until_ended=True)]


@part("slow", needs=["background"], like=["job-status"])
def quick_job(draw: Draw) -> list[Step]:
    """It may be over before the harness has noted it down."""
    command = draw.one(
        (f"echo {draw.word()}", "(exit 3)", f"seq {draw.one((90, 3000))}", f"printf '%s\\n' {draw.quoted()}", "pwd")
    )
    job = Start(id=draw.name(), command=command, literal=True)
    later = [Stop(id=draw.name(), job=job.id)] * (draw.capabilities.stop and draw.random.random() < 0.3)
    return [job, Poll(id=draw.name(), job=job.id, until_ended=True), *later]
