"""One try at a fixture."""

import threading
from dataclasses import dataclass

from shellproof.execute.sink_dispatcher import SinkDispatcher
from shellproof.model.fixture import Fixture
from shellproof.sandbox.base import Installed


@dataclass(frozen=True)
class Attempt:
    fixture: Fixture
    installed: Installed
    number: int
    # What the fixture's timeouts are multiplied by.
    scale: float
    cancelled: threading.Event
    dispatcher: SinkDispatcher | None
