"""Keeps the log of a failed installation, and picks the lines that an error message shows."""

import re

from shellproof.files.secrets import Secrets
from shellproof.resources import cache_dir

LINE_WIDTH = 300
TAIL_LINES = 12
EARLIER_LINES = 4
_TROUBLE = re.compile(r"^E: |\b(error|fatal|failed|denied|not permitted|no space left|could not|cannot)\b", re.I)
# A step only repeats the Dockerfile, whatever words are in it.
_STEP = re.compile(r"step \d+/\d+", re.I)


def keep_log(name: str, log: str) -> str:
    """Saves a log in the cache, and returns it with a last line that names the file. A failure to save adds nothing."""
    # An installer quotes its index's address and the proxy's, with any password in them.
    log = Secrets().hide(log)
    path = cache_dir() / "logs" / (re.sub(r"[^\w.-]+", "-", name) + ".log")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(log, encoding="utf-8", errors="replace")
    except OSError:
        return log
    return f"{log.rstrip()}\nThe whole log is in {path}"


def telling_lines(log: str) -> str:
    """The end of a log, after the first lines above it that report trouble. The cause is often among those."""
    lines = [line for line in log.splitlines() if line.strip()]
    earlier = [line for line in lines[:-TAIL_LINES] if _TROUBLE.search(line) and not _STEP.match(line)]
    shown = [*earlier[:EARLIER_LINES], "..."] if earlier else []
    return last_lines("\n".join([*shown, *lines[-TAIL_LINES:]]), len(shown) + TAIL_LINES)


def brief_lines(log: str) -> str:
    """The first lines that report trouble, and the last line, which names the file that `keep_log` wrote."""
    *lines, last = log.strip().splitlines() or [""]
    trouble = [line for line in lines if _TROUBLE.search(line) and not _STEP.match(line)]
    return last_lines("\n".join([*trouble[:EARLIER_LINES], last]))


def last_lines(log: str, count: int = TAIL_LINES) -> str:
    """The end of a log, indented for an error message."""
    lines = [line for line in log.splitlines() if line.strip()]
    return "\n".join(f"  {_shortened(line)}" for line in lines[-count:])


def _shortened(line: str) -> str:
    # An engine quotes the whole command first and gives the cause last, so the middle is what goes.
    return line if len(line) <= LINE_WIDTH else f"{line[: LINE_WIDTH // 3]} ... {line[-LINE_WIDTH * 2 // 3 :]}"
