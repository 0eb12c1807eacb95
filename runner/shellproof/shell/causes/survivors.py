"""Why a process outlived the timeout, stop, cancel or exit that should have ended it."""

from collections.abc import Sequence

from shellproof.adapters.causes import Cause
from shellproof.sandbox.processes import Process
from shellproof.shell import steps
from shellproof.shell.causes.scene import Scene
from shellproof.shell.evidence import Evidence
from shellproof.shell.history import Answered, Asked, Did, Snapshot


def why_they_survived(evidence: Evidence, look: Snapshot, survivors: Sequence[Process]) -> Cause | None:
    """The cause for the first of these processes that has one."""
    scene = Scene(evidence, look)
    return next(filter(None, (why_it_survived(scene, each) for each in survivors[:20])), None)


def why_it_survived(scene: Scene, survivor: Process) -> Cause | None:
    """The cause for one process that is alive in the scene, or None where the evidence doesn't decide."""
    ending = _last_ending(scene)
    if ending is None or scene.first_seen.get(survivor.key, 0) > ending.t:
        return None
    if (gone := _ended_later(scene, survivor)) is not None:
        text = f"{scene.name(survivor)} ended only {gone - ending.t:.1f} s after the harness had answered."
        # Any other process may simply have finished its work.
        return Cause("answered-before-end", text) if scene.evidence.roles.is_tagged(survivor) else None
    if ending.action in ("exit", "signal"):
        return _after_the_harness(scene, survivor, ending)
    shell = scene.shell_of(survivor)
    if shell is None:
        return None
    if survivor.pgid == shell.pgid:
        return _in_the_group(scene, survivor, shell)
    escape = _escape(scene, survivor, shell)
    # Where the rest of the group lives too, leaving it made no difference. That fault comes first.
    group = (each for each in scene.alive.values() if each.pgid == shell.pgid and scene.shell_of(each) == shell)
    if first := next(filter(None, (_in_the_group(scene, each, shell) for each in group)), None):
        return Cause(first.id, f"{first.text} Besides, {escape.text}")
    return None if shell.key in scene.alive else escape


def _last_ending(scene: Scene) -> Answered | None:
    answers = (event for event in scene.evidence.before(scene.look) if isinstance(event, Answered))
    ends = ("stop", "cancel", "exit", "signal")
    ending = [each for each in answers if each.action in ends or (each.action == "run" and each.outcome == "timed-out")]
    return ending[-1] if ending and ending[-1].outcome not in ("refused", "hung", "crashed") else None


def _ended_later(scene: Scene, survivor: Process) -> float | None:
    """When the process was gone, if that was before the lab did or asked anything more."""
    for event in scene.evidence.history[len(scene.evidence.before(scene.look)) :]:
        # A file that the lab creates lets a waiting workload finish by itself.
        if isinstance(event, Asked | Did):
            break
        if isinstance(event, Snapshot) and not any(p.key == survivor.key and not p.zombie for p in event.processes):
            return event.t
    return None


def _after_the_harness(scene: Scene, survivor: Process, ending: Answered) -> Cause | None:
    step, name = scene.evidence.steps.get(ending.step), scene.name(survivor)
    if isinstance(step, steps.Signal) and step.signal == "KILL":
        text = f"A killed harness can run no clean-up, and nothing outside it watched for its death to end {name}."
        return Cause("no-lifeline", text)
    shell = scene.shell_of(survivor)
    if shell and survivor.pgid != shell.pgid and _ended_during(scene, shell, ending):
        return _escape(scene, survivor, shell)
    if "TERM" in (*(survivor.ignores or ()), *survivor.catches):
        # The harness may have tried.
        return None
    how = f"On SIG{step.signal} the harness" if isinstance(step, steps.Signal) else "The harness"
    return Cause("no-exit-cleanup", f"{how} exited, and sent neither SIGTERM nor SIGKILL to {name}.")


def _ended_during(scene: Scene, shell: Process, ending: Answered) -> bool:
    before = [each for each in scene.evidence.before(scene.evidence.asked(ending)) if isinstance(each, Snapshot)]
    was_alive = any(each.key == shell.key and not each.zombie for look in before[-1:] for each in look.processes)
    return was_alive and shell.key not in scene.alive


def _escape(scene: Scene, survivor: Process, shell: Process) -> Cause:
    name = scene.name(survivor)
    if survivor.sid == shell.sid:
        text = f"{name} moved to process group {survivor.pgid} with `setpgid`, so a signal to the command's group"
        return Cause("setpgid", f"{text} ({shell.pgid}) misses it.")
    if scene.is_orphan(survivor):
        text = f"{name} is a daemon: it left the process group with `setsid`, and its parent exited. Neither a signal"
        return Cause("daemonized", f"{text} to the command's group nor a search by parent finds it.")
    text = f"{name} left the process group with `setsid`: it is in session {survivor.sid}, so a signal to the"
    return Cause("setsid", f"{text} command's group ({shell.pgid}) misses it.")


def _in_the_group(scene: Scene, survivor: Process, shell: Process) -> Cause | None:
    name = scene.name(survivor)
    if survivor.ignores is None or "TERM" in survivor.catches or survivor.state == "T":
        # It may have been sent a SIGTERM that it handled, or that is still pending.
        return None
    if shell.key in scene.alive and not shell.ignores and "TERM" not in shell.catches:
        text = f"Neither SIGTERM nor SIGKILL reached {scene.name(shell)}, which the harness itself started."
        return Cause("nothing-signalled", text)
    if "TERM" in survivor.ignores and not _sigkill_spares_groups(scene):
        return Cause("sigterm-ignored", f"{name} ignores SIGTERM, and no SIGKILL followed.")
    if shell.key in scene.alive:
        return None
    if {"INT", "HUP"} & set(survivor.ignores):
        # The whole group may have been sent one of those.
        return None
    text = f"Only the shell (pid {shell.pid}) was signalled. It ended, and {name}, in the same process group, lives on."
    return Cause("only-shell-signalled", text)


def _sigkill_spares_groups(scene: Scene) -> bool:
    """Whether, at any time in the run, a shell that ignores SIGTERM was killed and its process group wasn't.

    A lone survivor that ignores SIGTERM can't show whether its group got SIGTERM or its shell alone got SIGKILL.
    """
    looks = [each for each in scene.evidence.all(Snapshot) if each.label in scene.evidence.steps]
    end = Scene(scene.evidence, looks[-1]) if looks else scene
    shells = ((each, end.shell_of(each)) for each in end.alive.values())
    return any(
        shell and shell.key not in end.alive and shell.pgid == each.pgid and "TERM" in (shell.ignores or ())
        for each, shell in shells
    )
