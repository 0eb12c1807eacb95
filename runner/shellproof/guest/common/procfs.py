"""Reads a process table and its TCP listeners from a Linux /proc. Both Docker observers share this."""

import contextlib
import os
import socket
import sys
from typing import Any

MAX_ARGV_BYTES = 4096
MAX_DESCRIPTORS_READ = 128
LISTENING = "0A"
PF_EXITING = 0x4
# The catchable signals that a runner ends a command with, by their numbers on Linux.
ENDING_SIGNALS = {1: "HUP", 2: "INT", 15: "TERM"}
# A process that ends while it is being read. Any other failure must fail the snapshot.
VANISHED = (FileNotFoundError, ProcessLookupError)


def _read(path: str, limit: int = -1) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read(limit) or b""


def parse_stat(stat: bytes) -> tuple[dict[str, Any], int]:
    """A process, and the clock ticks that it and its ended children have used."""
    # The name may hold spaces and brackets; the last bracket ends it.
    head, _, tail = stat.rpartition(b")")
    pid, _, name = head.partition(b" (")
    fields = tail.split()
    # A process that is in the middle of its exit has lost its command line, and runs no more code.
    state = "Z" if int(fields[6]) & PF_EXITING else fields[0].decode()
    # A process whose main thread has ended shows as a zombie while its other threads run.
    if state == "Z" and int(fields[17]) > 1:
        state = "S"
    process = {
        "pid": int(pid),
        "started": int(fields[19]),
        "ppid": int(fields[1]),
        "pgid": int(fields[2]),
        "sid": int(fields[3]),
        "state": "Z" if state == "X" else state,
        "argv": [f"[{name.decode(errors='replace')}]"],
    }
    # Children that have ended count too, or a loop that forks would seem to get no CPU.
    return process, sum(map(int, fields[11:15]))


def _read_argv(folder: str) -> list[str]:
    raw = _read(f"{folder}/cmdline", MAX_ARGV_BYTES)
    if not raw:
        # With the main thread gone, only the other threads still show the command line.
        tasks = (_read(f"{folder}/task/{task}/cmdline", MAX_ARGV_BYTES) for task in os.listdir(f"{folder}/task"))
        raw = next(filter(None, tasks), b"")
    return raw.rstrip(b"\0").decode(errors="replace").split("\0") if raw else []


def _descriptors(folder: str) -> list[str] | None:
    try:
        return os.listdir(f"{folder}/fd")
    except (PermissionError, *VANISHED):
        return None


def _target(folder: str, descriptor: str) -> str:
    """What a descriptor is open on. An ordinary file is only called `file`, because its path could be private."""
    try:
        target = os.readlink(f"{folder}/fd/{descriptor}")
    except (PermissionError, *VANISHED):
        return ""
    return target if target.startswith(("pipe:", "socket:", "/dev/")) else "file"


def signals_and_stdio(folder: str, stat: bytes) -> dict[str, Any]:
    """How a process treats the ending signals, and what its standard descriptors are. Causes are found from these."""
    ignores, catches = (
        tuple(name for number, name in ENDING_SIGNALS.items() if int(mask) >> (number - 1) & 1)
        for mask in stat.rpartition(b")")[2].split()[30:32]
    )
    return {"ignores": ignores, "catches": catches, "stdio": tuple(_target(folder, each) for each in "012")}


def measure(folder: str) -> dict[str, Any]:
    descriptors = _descriptors(folder)
    targets = {_target(folder, each) for each in (descriptors or ())[:MAX_DESCRIPTORS_READ]}
    peaks = [line.split()[1] for line in _read(f"{folder}/status").splitlines() if line.startswith(b"VmHWM:")]
    return {
        "descriptors": None if descriptors is None else len(descriptors),
        "peak_kb": int(peaks[0]) if peaks else None,
        "threads": len(os.listdir(f"{folder}/task")),
        "pipes": sorted(each for each in targets if each.startswith(("pipe:", "socket:"))),
    }


def any_thread_runnable(folder: str) -> bool:
    """A process's own state is its main thread's, which sleeps while the others work."""
    for task in os.listdir(f"{folder}/task"):
        with contextlib.suppress(*VANISHED):
            if _read(f"{folder}/task/{task}/stat").rpartition(b") ")[2].startswith(b"R"):
                return True
    return False


def read_processes(root: str, measured: bool) -> tuple[list[dict[str, Any]], int]:
    processes, ticks = [], 0
    for pid in sorted(int(name) for name in os.listdir(root) if name.isdigit()):
        folder = f"{root}/{pid}"
        try:
            # In this order, the state explains a command line that is empty because its process has just ended.
            argv = _read_argv(folder)
            if not (stat := _read(f"{folder}/stat")):
                continue
            process, used = parse_stat(stat)
            if process["state"] != "Z":
                process["argv"] = argv or process["argv"]
                process.update(signals_and_stdio(folder, stat))
                if measured:
                    process.update(measure(folder))
                    process["state"] = "R" if any_thread_runnable(folder) else process["state"]
        except VANISHED:
            continue
        processes.append(process)
        ticks += used
    return processes, ticks


def parse_socket_table(table: str) -> list[tuple[str, int, str]]:
    """The address, port and inode of each listening socket in /proc/net/tcp or tcp6."""
    listening = []
    for line in table.splitlines()[1:]:
        fields = line.split()
        if fields[3] == LISTENING:
            address, _, port = fields[1].partition(":")
            words = (int(address[start : start + 8], 16) for start in range(0, len(address), 8))
            packed = b"".join(word.to_bytes(4, sys.byteorder) for word in words)
            family = socket.AF_INET if len(packed) == 4 else socket.AF_INET6
            listening.append((socket.inet_ntop(family, packed), int(port, 16), fields[9]))
    return listening


def _socket_tables(root: str) -> list[str]:
    tables = []
    for summary, table in (("sockstat", "tcp"), ("sockstat6", "tcp6")):
        if table == "tcp6" and not os.path.exists(f"{root}/1/net/tcp6"):
            continue
        # The table takes the kernel several milliseconds even when it is empty; the count is free.
        if f"{table.upper()}: inuse 0".encode() not in _read(f"{root}/1/net/{summary}"):
            tables.append(_read(f"{root}/1/net/{table}").decode())
    return tables


def _socket_owners(root: str, pids: list[int]) -> dict[str, list[int]]:
    owners: dict[str, list[int]] = {}
    for pid in pids:
        for descriptor in _descriptors(f"{root}/{pid}") or ():
            try:
                target = os.readlink(f"{root}/{pid}/fd/{descriptor}")
            except (PermissionError, *VANISHED):
                continue
            if target.startswith("socket:[") and pid not in owners.setdefault(target[8:-1], []):
                owners[target[8:-1]].append(pid)
    return owners


def read_table(root: str, sockets: bool, measured: bool) -> dict[str, Any]:
    processes, ticks = read_processes(root, measured)
    table: dict[str, Any] = {"processes": processes, "ticks": ticks}
    if sockets:
        tables = _socket_tables(root)
        listening = sorted(entry for text in tables for entry in parse_socket_table(text))
        owners = _socket_owners(root, [process["pid"] for process in processes]) if listening else {}
        table["listeners"] = [
            {"port": port, "address": address, "pids": owners.get(inode, [])} for address, port, inode in listening
        ]
        table["socket_table"] = "".join(tables)[:200_000] or "no TCP sockets in use\n"
    # The end of a container empties its /proc without an error.
    if not any(process["pid"] == 1 for process in processes):
        raise OSError("the process table has no init process")
    return table
