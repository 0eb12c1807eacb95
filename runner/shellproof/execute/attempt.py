"""One try at a fixture."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shellproof.execute.sink_dispatcher import SinkDispatcher
from shellproof.model.fixture import Fixture
from shellproof.sandbox.base import Installed

if TYPE_CHECKING:
    from shellproof.execute.debug import DebugStop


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
