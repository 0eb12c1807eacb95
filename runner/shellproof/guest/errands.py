"""What the supervisor does for the host inside the sandbox, out of the harness's reach."""

import os

TAIL_BYTES = 64 * 1024
# Below the range from which systems pick the ports of outgoing connections.
PORTS = range(20000, 32000)


def write_file(workdir: str, name: str, content: str) -> None:
    path = os.path.join(workdir, name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8", newline="") as file:
        file.write(content)
    if content.startswith("#!"):
        os.chmod(path, 0o755)


def lay_out(root: str, files: dict[str, str]) -> None:
    for folder in ("work", "home", "tmp"):
        os.makedirs(os.path.join(root, folder), exist_ok=True)
    for name, content in files.items():
        write_file(os.path.join(root, "work"), name, content)


def read_tail(path: str) -> str | None:
    if not os.path.lexists(path):
        return None
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - TAIL_BYTES))
        return file.read(TAIL_BYTES).decode(errors="replace")


def free_ports(count: int) -> list[int]:
    ports: list[int] = []
    while len(ports) < count:
        import socket

        port = PORTS[int.from_bytes(os.urandom(4)) % len(PORTS)]
        with socket.socket() as trial:
            try:
                trial.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in ports:
            ports.append(port)
    return ports


def fetch(port: int) -> dict[str, str | None]:
    import socket

    try:
        with socket.create_connection(("127.0.0.1", port), timeout=10) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n")
            with connection.makefile("rb") as response:
                return {"body": response.read(4096).decode(errors="replace")}
    except OSError as error:
        return {"body": None, "problem": str(error)}


def oom_kills() -> int:
    """How many of the container's processes the kernel has killed for lack of memory (cgroup v2, then v1)."""
    for path in ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"):
        if os.path.exists(path):
            with open(path) as counters:
                return next((int(line.split()[1]) for line in counters if line.startswith("oom_kill ")), 0)
    return 0
