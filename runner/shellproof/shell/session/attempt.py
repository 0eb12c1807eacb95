"""What a session is told before it starts. It knows nothing else of the fixture."""

import secrets
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from shellproof.sandbox.base import Installed
from shellproof.sandbox.profile import Profile
from shellproof.shell.history import Event
from shellproof.shell.session.sink_dispatcher import SinkDispatcher


@dataclass(frozen=True)
class Attempt:
    installed: Installed
    number: int
    # What the fixture's timeouts are multiplied by.
    scale: float
    cancelled: threading.Event
    dispatcher: SinkDispatcher | None
    # The harness and the plain shell get the same, so that their commands are the same.
    # Its ends are fixed, because a harness that trims by letters would otherwise fail at random.
    nonce: str = field(default_factory=lambda: f"c{secrets.token_hex(3)}9")
    # The plain shell stands in the harness's place.
    plain: bool = False
    # A trial whose failure will be confirmed by a full run. It gives survivors and the plain shell less time.
    hasty: bool = False
    # Whether the plain shell runs again when it disagrees. A search leaves that to its shorter trials.
    asks_again: bool = True
    # A gzipped tar archive for the working folder.
    workspace: bytes = b""


@dataclass(frozen=True)
class Outline:
    name: str
    files: Mapping[str, str]
    ports: Sequence[str]
    profile: Profile | None
    # The texts to search the output for, with their placeholders.
    sought_texts: Mapping[str, str]
    commands: Sequence[str]
    shortest_timeout: float | None
    lists_files: bool
    # For each run, how many runs start with it.
    group_sizes: Mapping[str, int]
    # The steps whose command is meant to name a program that isn't there.
    may_lack_a_program: Collection[str]
    # Takes the id of a launch, and gives its history in another sandbox that has none of the user's setup.
    launch_without_setup: Callable[[str], Sequence[Event]]
