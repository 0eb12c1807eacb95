"""The checks of `shellproof doctor` on what a first build downloads. They use the build's own tools and settings."""

import os
import ssl
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from shellproof.adapters.declaration import Limits
from shellproof.sandbox.container import Container
from shellproof.sandbox.engine.client import ENGINE_FAILURES, Engine, explain
from shellproof.sandbox.images.build import CA_VARIABLES, ca_bundle, download_network, proxy_advice, proxy_settings
from shellproof.sandbox.images.chain import OFFICIAL_IMAGE, base_recipe, hub_login, pack_tree
from shellproof.sandbox.images.staging import trust_tree

# Whether all is well, the subject, what was found, and the fix.
Finding = tuple[bool, str, str, str]

SECONDS = 40
# This fetches only the signed index of each source, and no list of packages.
_APT = (
    "mkdir -p /tmp/lists/partial && apt-get update -qq --error-on=any -o Dir::State::lists=/tmp/lists "
    "-o Dir::Cache=/tmp -o Acquire::Retries=0 -o Acquire::IndexTargets::deb::Packages::DefaultEnabled=false "
    "-o Acquire::IndexTargets::deb::Translations::DefaultEnabled=false"
)
# Debian's Python has pip only as a wheel. The warning of the retry is the only place where pip names the cause.
_PIP = "python3 $(ls /usr/share/python-wheels/pip-*.whl)/pip index versions --no-cache-dir --retries 1 uv"
_NPM = "npm view --fetch-retries=0 npm version"


def check_trust() -> Finding:
    """Whether the CA bundle that the user's variables name can be used."""
    named = [name for name in CA_VARIABLES if os.environ.get(name)]
    if not named:
        return True, "CA bundle", "none named; builds trust Debian's own", ""
    fix = "Name a PEM file with all the certificates to trust, or unset the variable."
    if (bundle := ca_bundle()) is None:
        return False, "CA bundle", f"{named[0]} names {os.environ[named[0]]}, which is no file", fix
    try:
        ssl.create_default_context(cafile=bundle)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        return False, "CA bundle", f"{bundle} can't be used: {cause}", fix
    return True, "CA bundle", f"builds trust {bundle}", ""


def check_root_image(engine: Engine) -> Finding:
    """Whether an engine that has no Debian image can get one. Nothing is pulled."""
    if engine.is_bootstrapped():
        return False, "base image", "the engine has none", "Run `make engine`."
    if engine.is_podman():
        return True, "registry", "not checked: Podman can't ask without pulling", f"Try `podman pull {OFFICIAL_IMAGE}`."
    try:
        engine.api.inspect_distribution(OFFICIAL_IMAGE, auth_config=hub_login())  # type: ignore[no-untyped-call]
    except ENGINE_FAILURES as error:
        fix = "Give the engine itself a proxy or a mirror, or name a Debian 13 image of yours in SHELLPROOF_BASE_IMAGE."
        return False, "registry", f"the engine can't get {OFFICIAL_IMAGE}: {explain(error)}", fix
    return True, "registry", f"has {OFFICIAL_IMAGE}, which the first run pulls", ""


def check_downloads(engine: Engine, image: str, has_python: bool) -> Iterator[Finding]:
    """Asks each package source one small question, from a container of `image` with a build's network."""
    node = base_recipe("node").tag
    checks = {
        "Debian packages": (image, _APT),
        "PyPI": (image if has_python else None, _PIP),
        "npm": (node if engine.image(node) else None, _NPM),
    }
    # They run together, because each may wait a long time for a network that drops packets.
    with ThreadPoolExecutor() as threads:
        yield from threads.map(lambda what: _download(engine, what, *checks[what]), checks)


def _download(engine: Engine, what: str, image: str | None, command: str) -> Finding:
    if image is None:
        return True, what, "not checked until a run has built an image with its installer", ""
    script = f""". /build/trust.sh; timeout {SECONDS} sh -c "$1" >/dev/null; echo '{{"v": 1, "status": '$?'}}'"""
    network = {"network_mode": download_network(engine)}
    environment = proxy_settings(engine) | {"HOME": "/tmp"}
    container = Container(
        engine, image, ["sh", "-c", script, "sh", command], Limits(), network, environment=environment
    )
    bundle = ca_bundle()
    container.put(pack_tree(trust_tree() | ({"build/ca.pem": bundle.read_bytes()} if bundle else {})))
    try:
        channel = container.start()
        status = (channel.receive() or {}).get("status")
        # The engine may send stderr after stdout, so read to the end.
        channel.receive()
    finally:
        container.remove()
    if status == 0:
        return True, what, "reachable from a build", ""
    said = " ".join(container.stderr_tail().split())
    if "certificate" in said.lower():
        fix = "A proxy may inspect TLS here. Set SSL_CERT_FILE to a bundle that has its certificate."
    else:
        fix = proxy_advice(engine) or "Check the engine's DNS, and the variables http_proxy and https_proxy."
    return False, what, f"no answer in {SECONDS} s" if status == 124 else said[:400], fix
