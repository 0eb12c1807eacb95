"""The proxy container's program: mitmweb in reverse mode, steered by the host over stdin and stdout.

The first request brings the settings and the real key, which is therefore in no file, variable or command line.
"""

# mypy: disable-error-code="import-not-found, misc"
# ruff: noqa: E402
import asyncio
import gc
import os
import socket
import sys
import traceback
from typing import Any

sys.path.insert(0, "/lab")
# The agent waits for this start-up, which creates many objects and no garbage.
gc.disable()

import tornado.httpserver
import tornado.netutil
from mitmproxy import master, options
from mitmproxy.tools.web.app import ClientConnection
from mitmproxy.tools.web.master import WebMaster
from recorder import Recorder
from replayer import BadRecording, Replayer

from shellproof.guest.common.tunnel import Tunnel, in_background
from shellproof.guest.common.wire import Channel
from shellproof.guest.scripted.playback import Playback
from shellproof.guest.scripted.server import ModelServer

WEB_SOCKET = "/tmp/mitmweb.sock"
RECORDING = "/lab/recording.flow"
TRUSTED_CERTIFICATES = "/lab/ca.pem"


class ProxyMaster(WebMaster):
    """Serves mitmweb's page on a Unix socket, which only the host's tunnel reaches."""

    def __init__(self) -> None:
        super().__init__(options.Options(), with_termlog=False)
        self.up = asyncio.Event()

    async def running(self) -> None:
        tornado.httpserver.HTTPServer(self.app).add_socket(tornado.netutil.bind_unix_socket(WEB_SOCKET))
        await master.Master.running(self)
        self.up.set()

    # mitmweb hashes a flow's bodies for the page at every step of it, even when no page is open.
    def _sig_view_add(self, flow: object) -> None:
        if ClientConnection.connections:
            super()._sig_view_add(flow)

    def _sig_view_update(self, flow: object) -> None:
        if ClientConnection.connections:
            super()._sig_view_update(flow)


class Loop(asyncio.SelectorEventLoop):
    """Makes every outgoing connection to `tunnel_address`, if that is set.

    mitmproxy still knows only the target's address, which it needs to check TLS names and to reuse connections.
    """

    tunnel_address: tuple[str, int] | None = None

    async def create_connection(self, protocol: Any, *address: Any, **options: Any) -> Any:  # type: ignore[override]
        return await super().create_connection(protocol, *(self.tunnel_address or address), **options)


def connect_to_page() -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(WEB_SOCKET)
    return connection


def start_scripted_model(script: dict[str, Any], channel: Channel) -> str:
    def report(played: int) -> None:
        channel.send({"event": "turn", "played": played})

    server = ModelServer(Playback(script["turns"], script["shell_tool"], report))
    server.start()
    return server.url


async def serve(channel: Channel, settings: dict[str, Any]) -> None:
    target = start_scripted_model(settings["script"], channel) if settings["script"] else settings["target"]
    proxy = ProxyMaster()
    try:
        replayer = Replayer(RECORDING, settings["volatile"], channel.send) if settings["replay"] else None
    except BadRecording as error:
        return channel.send({"id": settings["id"], "refused": f"{settings['replay']}: {error}"})
    recorder = Recorder(target, settings["dummy_key"], settings["key"], channel.send)
    proxy.addons.add(*filter(None, (recorder, replayer)))
    proxy.options.update(
        mode=[f"reverse:{target}"],
        listen_host="127.0.0.1",
        listen_port=0,
        confdir="/tmp/mitmproxy",
        # For a certificate authority that mitmproxy makes at start and never uses: the agent speaks plain HTTP.
        key_size=1024,
        connection_strategy="lazy",
        # Whatever passes must be HTTP that the recorder can read and mask.
        anticomp=True,
        rawtcp=False,
        websocket=False,
        onboarding=False,
        ssl_verify_upstream_trusted_ca=TRUSTED_CERTIFICATES if os.path.exists(TRUSTED_CERTIFICATES) else None,
        web_open_browser=False,
        web_password=settings["token"],
        web_port=settings["web_port"],
    )
    running = asyncio.create_task(proxy.run())
    await asyncio.wait([running, asyncio.create_task(proxy.up.wait())], return_when=asyncio.FIRST_COMPLETED)
    address = proxy.proxyserver.listen_addrs()[0][:2]
    tunnels = {
        "model": Tunnel("model", channel.send, lambda: socket.create_connection(address)),
        "page": Tunnel("page", channel.send, connect_to_page),
    }
    if settings["target_through_host"]:
        tunnels["target"] = Tunnel("target", channel.send)
        listener = socket.create_server(("127.0.0.1", 0))
        Loop.tunnel_address = listener.getsockname()
        in_background(tunnels["target"].serve, listener)
    loop = asyncio.get_running_loop()

    def finish(request: dict[str, Any]) -> dict[str, Any]:
        recorder.save_unfinished()
        return {"unused": replayer.unused() if replayer else []}

    def listen_to_host() -> None:
        # After the start, `finish` is the only request.
        for request in channel.frames({name: tunnel.receive for name, tunnel in tunnels.items()}):
            loop.call_soon_threadsafe(channel.answer, request, finish)
        os._exit(0)

    gc.freeze()
    gc.enable()
    # The tunnels' threads would otherwise wait up to 5 ms behind mitmproxy for each piece.
    sys.setswitchinterval(0.0005)
    in_background(listen_to_host)
    channel.send({"id": settings["id"], "reply": {}})
    await running
    return None


def main() -> None:
    channel = Channel.from_standard_streams()
    os.dup2(2, 1)
    try:
        if settings := channel.receive():
            with asyncio.Runner(loop_factory=Loop) as runner:
                runner.run(serve(channel, settings))
    except Exception:
        traceback.print_exc()
    os._exit(0)


if __name__ == "__main__":
    main()
