import threading

import pytest

from shellproof.sandbox.images import ensure_image
from shellproof.sandbox.task_images import mitmproxy_recipe
from tasks.helpers import MockApi


@pytest.fixture
def api():
    with MockApi() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()


@pytest.fixture(scope="session")
def warm(engine):
    """The engine, with the images built, so that no wait for an event includes a build."""
    ensure_image(engine, mitmproxy_recipe(), print)
    return engine
