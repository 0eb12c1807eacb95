"""Shortens long text."""

KEPT_CHARACTERS = 128 * 1024


def cut_middle(text: str, kept: int = KEPT_CHARACTERS) -> str:
    """Keeps `kept` characters from the two ends of a longer text, with a note between them."""
    if len(text) > kept:
        half = kept // 2
        text = f"{text[:half]}\n[shellproof cut {len(text) - 2 * half} characters here]\n{text[-half:]}"
    return text
