"""One try at a fixture."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shellproof.sandbox.base import Installed
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.session.sink_dispatcher import SinkDispatcher

if TYPE_CHECKING:
    from shellproof.shell.run.debug import DebugStop


@dataclass(frozen=True)
class Attempt:
    fixture: Fixture
    installed: Installed
    number: int
    # What the fixture's timeouts are multiplied by.
    scale: float
    cancelled: threading.Event
    dispatcher: SinkDispatcher | None
    debug: "DebugStop | None" = None
