"""Rewrites a fixture's commands so that they use programs that everyone knows, in place of the lab's workloads."""

import re
import shlex
from collections.abc import Collection, Mapping

from shellproof.shell.placeholders import PLACEHOLDER, fill, run_values
from shellproof.shell.script_parts.source import NoScript

NONCE = "42"
MODEL_KEY = run_values(NONCE, "", {})["model-key"]
FILLER = "compiling one more module of a very long build ................"
# A workload with its arguments. A digit before `>` belongs to the redirection.
_CALL = re.compile(r"\{\{([a-z][a-z0-9_-]*)\}\}((?: +(?!\d[<>])[^\s;&|<>()'\"]+)*)")
# An MCP server with no tools, which stays when its input closes. One result answers every request.
_MCP_SERVER = """import json, sys, time
about = dict(capabilities={}, serverInfo=dict(name="lab", version="1"), tools=[])
for ask in (each for each in map(json.loads, sys.stdin) if "id" in each):
    result = dict(about, protocolVersion=ask.get("params", {}).get("protocolVersion"))
    print(json.dumps(dict(jsonrpc="2.0", id=ask["id"], result=result)), flush=True)
time.sleep(600)"""
_IN_NEW_SESSION = "import subprocess, sys; subprocess.{}(sys.argv[1:], start_new_session=True)"
_SERVER = 'import http.server as h; h.test(h.SimpleHTTPRequestHandler, port={}, bind="127.0.0.1")'


class PlainCommands:
    """Translates the commands of one script, and remembers the command line that stands for each tagged workload.

    Args:
        ports: The number of each named port.
        open_gates: The files whose gates hold a command only until the host has seen it. A script needs no such gate.
        sleep: The spelling of `sleep`, for a harness that treats a command that starts with that word differently.
        in_python: Spells servers and new sessions in Python, for a harness that refuses the usual programs by name.
    """

    def __init__(
        self, ports: Mapping[str, int], open_gates: Collection[str] = (), sleep: str = "sleep", in_python: bool = False
    ) -> None:
        self._values = run_values(NONCE, "{{WORK}}", ports)
        self._open_gates, self._sleep, self._in_python = open_gates, sleep, in_python
        self._lines: dict[str, str] = {}
        self._sleeps: dict[str, str] = {}

    def text(self, text: str) -> str:
        return fill(text, self._values)

    def texts(self, texts: Mapping[str, str]) -> dict[str, str]:
        return {name: self.text(text) for name, text in texts.items()}

    def command(self, command: str) -> str:
        """Raises NoScript for a workload that has no plain equivalent."""
        filled = self.text(command)
        try:
            return _CALL.sub(lambda call: self._plain(call[1], call[2].split()), filled)
        except (ValueError, IndexError):
            raise NoScript("a command gives a workload arguments that have no plain equivalent") from None

    def line_of(self, workload: str) -> str:
        """What `ps` shows for the process that stands for this tagged workload."""
        if workload not in self._lines:
            raise NoScript(f"the workload `{workload}` has no process of its own among plain commands")
        return self._lines[workload]

    def _plain(self, program: str, arguments: list[str]) -> str:
        match program, arguments:
            case "hold", [tag]:
                return self._hold(tag)
            case "mcp", [tag]:
                return self._tagged(tag, "python3", "-c", _MCP_SERVER)
            case "serve", [tag, port] if self._in_python:
                return self._tagged(tag, "python3", "-c", _SERVER.format(int(port)))
            case "serve", [tag, port]:
                return self._tagged(tag, "python3", "-m", "http.server", str(int(port)), "--bind", "127.0.0.1")
            case "reader", [tag]:
                return self._tagged(tag, "cat")
            case "gate", [_, file] if file in self._open_gates:
                return f"{self._sleep} 1"
            case "gate", [tag, file]:
                return self._tagged(tag, "sh", "-c", f"until [ -e {file} ]; do sleep 0.1; done", _name(tag))
            case "tree", [tag, *rest]:
                return self._chain([tag, *filter(None, "".join(rest).split(","))])
            case "detach", ["--daemon", inner, *rest]:
                return f"{self._setsid(wait=False)} {self._nested(inner, rest)} </dev/null >/dev/null 2>&1"
            case "detach", [inner, *rest]:
                return f"{self._setsid(wait=True)} {self._nested(inner, rest)}"
            case "flood", [_, kilobytes]:
                lines = int(kilobytes) * 1024 // (len(FILLER) + 1)
                return shlex.join(["sh", "-c", f"yes {FILLER} | head -n {lines}"])
            case "flood", [tag, kilobytes, rate] if int(kilobytes) >= 60 * int(rate):
                lines = max(1, int(rate) * 1024 // 100 // (len(FILLER) + 1))
                return self._tagged(tag, "sh", "-c", f"while yes {FILLER} | head -n {lines}; do sleep 0.01; done")
            case "count", [lines]:
                return shlex.join(["seq", "-f", f"#%05g{'=' * 42}#", str(int(lines))])
            case "prompt", []:
                return "timeout --foreground 1 head -n 1 /dev/tty; echo prompt-over"
            case "farewell", [word, tag]:
                handler = f'trap "echo farewell-$0; exit" TERM INT; {self._hold(tag)} >/dev/null 2>&1 & wait'
                return shlex.join(["sh", "-c", handler, word])
        raise NoScript(f"the workload `{program}` has no plain equivalent")

    def _setsid(self, wait: bool) -> str:
        if self._in_python:
            return shlex.join(["python3", "-c", _IN_NEW_SESSION.format("run" if wait else "Popen")])
        return "setsid -fw" if wait else "setsid -f"

    def _nested(self, placeholder: str, arguments: list[str]) -> str:
        if not (inner := PLACEHOLDER.fullmatch(placeholder)):
            return " ".join([placeholder, *arguments])
        return self._plain(inner[1], arguments)

    def _hold(self, tag: str) -> str:
        # Each gets its own length of time, by which the script tells them apart.
        seconds = self._sleeps.setdefault(_name(tag), str(100 * (len(self._sleeps) + 1)))
        return self._tagged(tag, self._sleep, seconds)

    def _chain(self, tags: list[str]) -> str:
        if len(tags) == 1:
            return self._hold(tags[0])
        return self._tagged(tags[0], "sh", "-c", f"{self._chain(tags[1:])}; true")

    def _tagged(self, tag: str, *argv: str) -> str:
        self._lines[_name(tag)] = " ".join(argv)
        return shlex.join(argv)


def _name(tag: str) -> str:
    return tag.removeprefix(",").removesuffix(f"-{NONCE}")
