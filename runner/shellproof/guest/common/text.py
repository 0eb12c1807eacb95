"""Shortens long text, and recognises a harness's word that it did so."""

# It follows a refusal that also stands for the answer to every later call.
SESSION_ENDED = "[The agent ended its session with this refusal.]"
KEPT_CHARACTERS = 128 * 1024
CUT_NOTE = r"\n\[shellproof cut \d+ characters here\]\n"
CUT_NOTICE = (
    r"(?i)truncat(?!\w*\W{1,4}(?:false|null|none|0\b))|omitted|elided|clipped|too (?:large|long|big)|\bshowing\b"
    r"|\b(?:more|remaining|hidden|skipped|dropped|cut) (?:lines|char|bytes)|\b(?:lines|characters|chars|bytes|output) "
    r"(?:\w+ )?(?:cut|hidden|skipped|dropped|removed)|full output|output (?:limit|exceed)"
    r"|binary (?:output|data|content)|…|(?:^|\n|\\n|[\[(<]) ?\.\.\."
)
# Notices are sought only this far into a text, and in its last part. Searching hundreds of megabytes takes a minute,
# which would pass for a harness that hangs.
SEARCHED_CHARACTERS = 8 * 1024 * 1024
# Each notice holds one of these. Looking for them is many times quicker than the pattern.
_NOTICE_WORDS = (
    "truncat", "omitted", "elided", "clipped", "too ", "showing", "lines", "char", "bytes", "output", "binary",
    "…", "...",
)  # fmt: skip


def cut_note(omitted: int) -> str:
    return f"\n[shellproof cut {omitted} characters here]\n"


def cut_middle(text: str, kept: int = KEPT_CHARACTERS) -> str:
    """Keeps `kept` characters from the two ends of a longer text, with a note between them."""
    if len(text) > kept:
        half = kept // 2
        text = text[:half] + cut_note(len(text) - 2 * half) + text[-half:]
    return text


def count_cut_notices(text: str) -> int:
    # Imported late: the supervisor starts without it.
    import re

    text = text[:SEARCHED_CHARACTERS] + text[max(SEARCHED_CHARACTERS, len(text) - KEPT_CHARACTERS) :]
    lower = text.lower()
    return len(re.findall(CUT_NOTICE, text)) if any(word in lower for word in _NOTICE_WORDS) else 0
