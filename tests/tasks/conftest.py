import threading

import pytest

from helpers.tasks import MockApi
from shellproof.sandbox.images.chain import ensure_image
from shellproof.tasks.run.proxy_image import mitmproxy_recipe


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
