"""One build on the engine: its network, the user's proxy and certificates, its progress and its log."""

import os
import re
import sys
from pathlib import Path
from typing import IO

from shellproof.errors import LabError
from shellproof.sandbox.base import Announce
from shellproof.sandbox.engine.client import Engine, engine_errors
from shellproof.sandbox.logs import keep_log, telling_lines
from shellproof.sandbox.progress import reporting

PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT")
# The host in a proxy's address, where it is the loopback. The group is what stands before it.
_LOOPBACK = re.compile(r"^((?:\w+://)?(?:[^/]*@)?)(?:localhost|127(?:\.\d+){3}|\[::1\])(?=[:/]|$)", re.IGNORECASE)
# Docker writes "Step 2/5 : RUN ...", and Podman "STEP 2/5: RUN ...".
_STEP = re.compile(r"^(?:\[\d+/\d+\] )?step (\d+/\d+) ?: (.*)", re.IGNORECASE | re.MULTILINE)


class BuildFailed(LabError):
    def __init__(self, title: str, log: str) -> None:
        super().__init__(f"Building {title} failed:\n{telling_lines(log)}")
        self.log = log


def ca_bundle() -> Path | None:
    """The file of certificates that the user's variables name, if there is one."""
    return next(filter(Path.is_file, (Path(os.environ[name]) for name in CA_VARIABLES if os.environ.get(name))), None)


def proxy_settings(engine: Engine) -> dict[str, str]:
    """The user's proxy variables, as a container on this engine needs them."""
    settings = {name: os.environ[name] for name in PROXY_VARIABLES if name in os.environ}
    on_loopback = _loopback_proxies(settings)
    # A desktop engine runs in a virtual machine, and gives the user's own machine a name.
    if on_loopback and (sys.platform != "linux" or engine.info().get("OperatingSystem") == "Docker Desktop"):
        name = "host.containers.internal" if engine.is_podman() else "host.docker.internal"
        settings |= {variable: _LOOPBACK.sub(rf"\g<1>{name}", settings[variable]) for variable in on_loopback}
    return settings


def proxy_advice(engine: Engine) -> str:
    """A sentence for a failed download, if the user's proxy may be out of the engine's reach. It is empty otherwise."""
    names = _loopback_proxies(proxy_settings(engine))
    if not names or (engine.capacity().is_this_machine and not engine.security_options() & {"rootless", "userns"}):
        return ""
    return (
        f"{names[0]} names a proxy on localhost, and this engine may have a localhost of its own. "
        "Give an address of this machine that the engine can reach, and let the proxy listen there."
    )


def _loopback_proxies(settings: dict[str, str]) -> list[str]:
    return [name for name, value in settings.items() if name.lower() != "no_proxy" and _LOOPBACK.match(value)]


def download_network(engine: Engine) -> str:
    """The host's network opens its loopback to a build, so it is used only where no other can download."""
    needs_the_hosts = not engine.has_bridge() or _loopback_proxies(proxy_settings(engine))
    # An engine with userns-remap refuses the host's network.
    return "host" if needs_the_hosts and "userns" not in engine.security_options() else "default"


def run_build(
    engine: Engine,
    context: IO[bytes],
    *,
    tag: str,
    parent: str,
    labels: dict[str, str],
    network: bool,
    title: str,
    announce: Announce,
) -> None:
    """Builds the tar archive `context` as the image `tag`, with `parent` as the Dockerfile's BASE.

    Raises:
        BuildFailed: A step failed. The whole log is then kept in the cache.
        LabError: The engine failed.
    """
    # Podman takes "none" to mean its default, which is the host's network. It has a word of its own.
    offline = "NetworkDisabled" if engine.is_podman() else "none"
    log: list[str] = []
    with engine_errors(f"building {title}"), reporting(lambda seconds: _show_step(log, announce, seconds)):
        for chunk in engine.api.build(
            fileobj=context,
            custom_context=True,
            tag=tag,
            buildargs={"BASE": parent, **(proxy_settings(engine) if network else {})},
            labels=labels,
            network_mode=download_network(engine) if network else offline,
            rm=True,
            forcerm=True,
            decode=True,
        ):
            text = re.sub(r"\x1b\[\d*m", "", chunk.get("stream") or chunk.get("error") or "")
            if not text.startswith((" --->", "Removing intermediate")):
                log.append(text)
            if "error" in chunk:
                advice = proxy_advice(engine) if network else ""
                raise BuildFailed(title, keep_log(tag, f"{''.join(log).rstrip()}\n{advice}"))


def _show_step(log: list[str], announce: Announce, seconds: int) -> None:
    for number, command in _STEP.findall("".join(log))[-1:]:
        announce(f"  {seconds // 60}:{seconds % 60:02} step {number}: {' '.join(command.split())[:80]}")
