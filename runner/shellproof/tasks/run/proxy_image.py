"""The image of the recording proxy."""

import json
import re

from shellproof.resources import IMAGES
from shellproof.sandbox.images.chain import Recipe, base_recipe
from shellproof.sandbox.images.staging import read_tree

PROXY_FOLDER = IMAGES / "proxy"


def mitmproxy_recipe() -> Recipe:
    """The lock names the version."""
    lock = (PROXY_FOLDER / "requirements.lock").read_bytes()
    version = re.findall(r"(?m)^mitmproxy==(\S+)", lock.decode())[0]
    package = {"registry": "pypi", "name": "mitmproxy", "version": version, "also": []}
    inputs = {"build/package.json": json.dumps(package).encode(), "build/requirements.lock": lock}
    context = read_tree(IMAGES / "base" / "build", "build") | inputs
    dockerfile = (PROXY_FOLDER / "Dockerfile").read_bytes()
    return Recipe("mitmproxy", dockerfile, base_recipe(), context, f"mitmproxy {version}")
