"""Finds a user of a task's image as Docker does. The C library isn't asked: it could load the image's plug-ins."""

from pathlib import Path
from typing import Any

from shellproof.guest.common.wire import Refusal


def find_account(written: str) -> tuple[dict[str, Any], str]:
    """The arguments of `Popen` that choose the user, and the home folder. `written` is USER or USER:GROUP."""
    user, _, group = (written or "0").partition(":")
    groups = _rows("/etc/group", 4)
    row = next((row for row in _rows("/etc/passwd", 6) if user in (row[0], row[2])), None)
    if row is None and not (user.isdigit() or user == "root"):
        raise Refusal(f"The task's image has no user {user!r}.")
    name, _, uid, gid, _, home = row or ["", "", user.replace("root", "0"), "0", "", "/"]
    if group and not (gid := group if group.isdigit() else next((row[2] for row in groups if row[0] == group), "")):
        raise Refusal(f"The task's image has no group {group!r}.")
    more = [] if group or not name else [int(row[2]) for row in groups if name in row[3].split(",")]
    return {"user": int(uid), "group": int(gid), "extra_groups": [int(gid), *more]}, home or "/"


def _rows(path: str, fields: int) -> list[list[str]]:
    lines = Path(path).read_text(errors="replace").splitlines() if Path(path).is_file() else []
    return [row[:fields] for line in lines if len(row := line.split(":")) >= fields and row[2].isdigit()]
