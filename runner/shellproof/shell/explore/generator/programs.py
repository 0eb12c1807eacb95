"""Puts parts together into a program. The same arguments give the same program."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from shellproof.adapters.capabilities import Capabilities, unmet_need
from shellproof.shell import steps
from shellproof.shell.explore.generator import operations, output, shapes, shell_text, state
from shellproof.shell.explore.generator.parts import KINDS, Draw, Pace, PartKind
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.probes.program import CONTRACT
from shellproof.shell.probes.standing import COMMANDS_FOR_GROWTH, LAST_LOOK, standing_checks
from shellproof.shell.steps.order import skipped_steps

# Importing a module registers its parts.
MODULES = (operations, output, shell_text, state)
# Of every so many programs, these many are long sessions of quick parts. One repeats one part, and the rest are mixed.
CYCLE, LONG_SESSIONS = 8, 3
SESSION_LENGTHS = (40, 80, 80, 80, 220)
# What the weight of a part is multiplied by once it has shown a fault.
STEERING = 0.05
ENDING = "ending"


@dataclass(frozen=True)
class Part:
    kind: str
    steps: tuple[steps.Step, ...]


@dataclass(frozen=True)
class Program:
    number: int
    launch: steps.LaunchStep
    parts: tuple[Part, ...]

    def fixture(self, parts: Sequence[Part] | None = None) -> Fixture:
        program = (self.launch, *(step for part in (self.parts if parts is None else parts) for step in part.steps))
        checks = standing_checks(program)
        return Fixture(format=1, name="generated", level="extended", contract=CONTRACT, steps=program, checks=checks)

    def part_of(self, step: str) -> Part:
        """A step that belongs to no part, as the launch, counts toward the ending."""
        return next((part for part in self.parts if any(each.id == step for each in part.steps)), self.parts[-1])


def generate(
    seed: int, number: int, capabilities: Capabilities, avoided: Collection[str] = (), weight: int = 1
) -> Program:
    """`avoided` has the kinds of part to choose seldom. A harness of more `weight` gets shorter sessions."""
    chooser = random.Random(f"{seed}/{number}")
    draw = Draw(chooser, capabilities, _launch(chooser, capabilities))
    kinds = [kind for _, kind in sorted(KINDS.items()) if not unmet_need(kind.needs, capabilities)]

    def choose(pace: Pace, count: int) -> list[PartKind]:
        able = [kind for kind in kinds if kind.pace == pace]
        return chooser.choices(
            able, [kind.weight * (STEERING if kind.name in avoided else 1) for kind in able], k=count
        )

    # The order within a cycle is fixed, so that even a short run has programs of every sort.
    place = number % CYCLE
    if place % 2 == 0 and place // 2 < LONG_SESSIONS:
        parts = _measured(draw, _made(draw, choose("quick", chooser.choice(SESSION_LENGTHS) // weight)))
    elif place == CYCLE - 1:
        parts = _measured(draw, _repeated(draw, choose(chooser.choice(("quick", "slow", "slow")), 1)[0]))
    else:
        # Where the shortest timeout is half a minute, a program can afford only one.
        mixed = choose("slow", 2 if capabilities.min_timeout > 5 else chooser.choice((2, 6, 8))) + choose(
            "quick", 12 // weight
        )
        chooser.shuffle(mixed)
        parts = _made(draw, mixed)
    return Program(number, draw.launch, (*parts, _ending(draw, measured=any(part.kind == "growth" for part in parts))))


def _launch(chooser: random.Random, capabilities: Capabilities) -> steps.LaunchStep:
    draw = Draw(chooser, capabilities, steps.LaunchStep(id="launch"))
    values = [draw.odd(), draw.odd(), "", "a\nb", " a ", "x" * draw.near((4096, 32_768)), "() { :; }"]
    names = ("my_setting", "lower", "_under", "a1", "npm_config_x", "my_list", "my_name")
    variables = dict(zip(names, chooser.sample(values, 3), strict=False)) if chooser.random() < 0.6 else {}
    explicit = capabilities.explicit_env and bool(variables) and chooser.random() < 0.3
    return steps.LaunchStep(
        id="launch",
        cwd=chooser.choice(capabilities.cwd),
        env=variables | {"PATH": "/usr/bin:/bin", "HOME": "/sandbox/home", "LANG": "C.UTF-8"} if explicit else None,
        harness_env=variables if capabilities.inherits_env and not explicit else {},
        pty=capabilities.pty_on_request and chooser.random() < 0.15,
    )


def _made(draw: Draw, kinds: Sequence[PartKind]) -> list[Part]:
    parts = []
    for kind in kinds:
        draw.kind = kind.name
        if (made := tuple(kind.make(draw))) and not skipped_steps(made, draw.capabilities):
            parts.append(Part(kind.name, made))
    return parts


def _repeated(draw: Draw, kind: PartKind) -> list[Part]:
    """One kind of part often enough for what each leaves behind in the harness to show."""
    parts = _made(draw, [kind] * COMMANDS_FOR_GROWTH * (1 if kind.pace == "slow" else 2))
    if kind.pace == "quick":
        return parts
    commands = 0
    for count, part in enumerate(parts, 1):
        commands += sum(isinstance(step, steps.CommandStep) for step in part.steps)
        if commands >= COMMANDS_FOR_GROWTH + 4 or draw.capabilities.min_timeout > 5:
            return parts[:count]
    return parts


def _measured(draw: Draw, parts: list[Part]) -> list[Part]:
    """A harness loads some of its code at the first commands, which isn't growth."""
    draw.kind = "growth"
    before = Part("growth", (draw.run("echo warm", repeat=3), steps.Look(id="before", idle=True, files=True)))
    return [before, *parts, Part("growth", (steps.Look(id="later", idle=True),))]


def _ending(draw: Draw, measured: bool) -> Part:
    """The session ends, at times while something still runs."""
    draw.kind, capabilities = ENDING, draw.capabilities
    last: list[steps.Step] = [steps.StopRest(id="stop-rest"), steps.Look(id=LAST_LOOK, files=True)]
    how: steps.Step = steps.Exit(id="exit")
    if not measured and draw.random.random() < 0.4:
        name = draw.name()
        held = shapes.shape(draw, f"{{{{hold}}}} {name}-{{{{nonce}}}}")
        if capabilities.background and not unmet_need(["exit-with-jobs"], capabilities) and draw.random.random() < 0.6:
            last += [steps.Start(id=draw.name(), command=f"true; {held}"), draw.look(alive=(name,))]
        elif "ampersand" not in capabilities.refuses:
            last += [draw.run(f"({held}) >/dev/null 2>&1 &"), draw.look()]
        if capabilities.own_process and draw.random.random() < 0.3:
            how = draw.one((steps.Signal(id="exit", signal="TERM"), steps.Signal(id="exit", signal="HUP")))
    if unmet_need(["exit-after-jobs"], capabilities):
        return Part(ENDING, tuple(last[:2]))
    return Part(ENDING, (*last, how, replace(steps.Look(id="after-exit"), files=measured)))
