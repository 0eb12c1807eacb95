"""Why an answer came late or never, and why a command waited for input."""

from shellproof.adapters.causes import Cause
from shellproof.sandbox.processes import Process
from shellproof.shell.causes.scene import Scene
from shellproof.shell.evidence import Evidence
from shellproof.shell.history import Answered, PlainFacts, Snapshot
from shellproof.shell.owners import SHELLS, program_of

# A state explains a wait only if it had lasted this long. Any harness needs a moment to end a command.
LASTING_SECONDS = 1


def why_it_broke_down(evidence: Evidence, answer: Answered | None, late: bool = False) -> Cause | None:
    """The cause of a crash, a refusal, a hang, or an answer that came `late`. Any other answer has none."""
    if answer and answer.outcome in ("crashed", "refused"):
        return why_it_stopped_working(evidence, answer)
    return why_it_waited(evidence, answer) if answer and (late or answer.outcome == "hung") else None


def why_it_waited(evidence: Evidence, answer: Answered) -> Cause | None:
    """The cause of a `run` that hung or was answered long after its deadline."""
    asked, looks = evidence.asked(answer), evidence.all(Snapshot)
    moment = answer.t - LASTING_SECONDS
    earlier = [each for each in looks if asked.t <= each.t <= moment]
    if answer.action != "run" or not earlier or moment <= asked.t + (asked.timeout or 0):
        return None
    # After a hang the harness is still waiting, and the next labelled look has the most detail.
    after = next((each for each in looks if each.label and each.t >= answer.t and answer.outcome == "hung"), None)
    then = Scene(evidence, earlier[-1])
    scene = Scene(evidence, after) if after else then
    older = {each.key for look in looks if look.t < asked.t for each in look.processes}
    waiting = [each for key, each in scene.alive.items() if key in then.alive and key not in older]
    shells = [each for each in waiting if scene.shell_of(each) == each]
    if cause := _pager(scene, waiting):
        return cause
    if shells:
        return _still_running(scene, shells[0], answer.t - asked.t - asked.timeout) if asked.timeout else None
    if holder := next((each for each in waiting if _holds_output(scene, each)), None):
        return _pipe_held(scene, holder)
    ran_and_ended = scene.seen.keys() - older and not then.alive.keys() - older
    if after and ran_and_ended and not any(each.state in "RDT" for each in after.processes):
        return Cause("end-unnoticed", "Every process of the command had ended, and the idle harness went on waiting.")
    return None


def why_it_outlasted(evidence: Evidence, answer: Answered, plain: PlainFacts) -> Cause | None:
    """The cause of a late or missing answer to a command that ends at once in the plain shell."""
    asked, looks = evidence.asked(answer), evidence.all(Snapshot)
    deadline = min(answer.arrival, asked.t + (asked.timeout or asked.limit))
    moment = deadline - min(LASTING_SECONDS, (deadline - asked.t) / 4)
    scene = Scene(evidence, [each for each in looks if each.t <= moment][-1])
    own = [each for each in scene.alive.values() if any(sent.asked is asked for sent in evidence.owners.of(each))]
    if cause := _pager(scene, own):
        return cause
    if not own:
        text = f"The command takes {plain.seconds:.2f} s in the plain shell. None of its processes was left,"
        return Cause("end-unnoticed", f"{text} and the harness didn't notice that it had ended.")
    # The shell itself may have ended before the host could see it.
    orphans = [each for each in own if each.ppid == 1 or scene.is_orphan(each)]
    holder = next((each for each in orphans if any(map(_is_pipe, each.stdio[1:]))), None)
    if holder and len(orphans) == len(own):
        return _pipe_held(scene, holder)
    return None if plain.leaves else why_input_never_ended(evidence, answer)


def _pipe_held(scene: Scene, holder: Process) -> Cause:
    text = f"The command's shell has ended, but {scene.name(holder)} holds the write end of the pipe that the"
    return Cause("pipe-held", f"{text} harness reads. The harness waits for that pipe to close.")


def _still_running(scene: Scene, shell: Process, overdue: float) -> Cause | None:
    if shell.ignores is None or "TERM" in shell.catches or scene.evidence.capabilities.timeout_leaves_running:
        return None
    if "TERM" in shell.ignores:
        return Cause("sigterm-ignored", f"{scene.name(shell)} ignores SIGTERM, and no SIGKILL followed in time.")
    text = f"{overdue - LASTING_SECONDS:.1f} s after the deadline, neither SIGTERM nor SIGKILL had reached"
    return Cause("timeout-not-enforced", f"{text} {scene.name(shell)}, which the harness itself started.")


def _holds_output(scene: Scene, process: Process) -> bool:
    shell = scene.shell_of(process)
    if shell and shell.key in scene.alive:
        return False
    # What the harness inherited as its own output is no pipe that it reads.
    inherited = {target for each in scene.harness.values() for target in each.stdio}
    read = (scene.harness_pipes | set(shell.stdio[1:] if shell else ())) - inherited
    return any(each in read for each in process.stdio[1:] if _is_pipe(each))


def _is_pipe(target: str) -> bool:
    """Node gives its children socket pairs for pipes."""
    return target.startswith(("pipe:", "socket:"))


def _pager(scene: Scene, waiting: list[Process]) -> Cause | None:
    for each in waiting:
        parent = next(scene.ancestors(each), None)
        pages = len(each.stdio) == 3 and _is_pipe(each.stdio[0]) and each.stdio[1].startswith("/dev/pts/")
        if parent and program_of(parent) == "git" and pages:
            text = f"The command's stdout is a terminal, so git started its pager (pid {each.pid}) and waits for it."
            return Cause("pager", text)
    return None


def why_input_never_ended(evidence: Evidence, answer: Answered) -> Cause | None:
    """The cause of a command that reads stdin and got no end-of-file."""
    asked = evidence.asked(answer)
    looks = [each for each in evidence.all(Snapshot) if asked.t <= each.t <= answer.t]
    if answer.outcome not in ("timed-out", "still-running", "hung") or not looks:
        return None
    scene = Scene(evidence, looks[-1])
    older = {each.key for look in evidence.all(Snapshot) if look.t < asked.t for each in look.processes}
    started = [each for key, each in scene.seen.items() if key not in older and each.stdio]
    readers = [each for each in started if evidence.roles.is_tagged(each)] or started
    if len(targets := {each.stdio[0] for each in readers}) != 1:
        return None
    stdin, name = targets.pop(), scene.name(readers[-1])
    if not (_is_pipe(stdin) or stdin.startswith("/dev/pts/")):
        return None
    if owner := next((each for each in scene.harness.values() if each.stdio[:1] == (stdin,)), None):
        whose = "the harness's persistent shell" if program_of(owner) in SHELLS else "the harness"
        return Cause("stdin-inherited", f"{name} has the very stdin of {whose} (pid {owner.pid}), and waits on it.")
    if stdin.startswith("socket:") and stdin == readers[-1].stdio[2]:
        text = f"{name} reads from its stderr, as an editor does when stdin is empty. That is a two-way socket, which"
        return Cause("stderr-readable", f"{text} the harness neither writes to nor closes.")
    kind = "a pipe" if _is_pipe(stdin) else "a terminal"
    return Cause("stdin-left-open", f"The stdin of {name} is {kind} that the harness neither writes to nor closes.")


def why_it_stopped_working(evidence: Evidence, answer: Answered) -> Cause | None:
    """The cause of a crash or a refusal, where the harness had a persistent shell and now has none."""
    looks = evidence.all(Snapshot)
    after = next((each for each in looks if each.label and each.t >= answer.t), None)
    before = [each for each in looks if each.label and each.t < answer.t]
    if after is None or not before:
        return None
    was, now = (
        [each for each in look.processes if evidence.roles.is_harness(each) and not each.zombie]
        for look in (before[-1], after)
    )
    lost = [each for each in was if program_of(each) in SHELLS and "-c" not in each.argv]
    owner_lives = lost and any(each.pid == lost[0].ppid for each in now)
    if not owner_lives or any(program_of(each) in SHELLS for each in after.processes if not each.zombie):
        return None
    return Cause("shell-died", f"The harness's persistent shell (pid {lost[0].pid}) ended, and no new one was started.")
