"""Keeps text from a harness or a user as text, in a terminal and in Markdown."""

import re

# Control characters but tab and line feed; line separators; direction overrides; what XML can't hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKDOWN_SYNTAX = re.compile(r"([\\`*_\[\]<>|~&$!#])")
# Words that GitHub turns into a mention, a reference or a link, whatever is escaped in them.
_LINKED_WORD = re.compile(r"(\S*(?:@\w|#\d|GH-\d|://|www\.|:\w+:)\S*)", re.IGNORECASE)
# A span counts only as a word of its own. Right beside another span, the two fences would run together.
_CODE_SPAN = re.compile(r"(?:(?<![^\s])|(?<=\s\())`([^`]+)`(?=[.,;:)]*(?:\s|$))")


def visible(text: str) -> str:
    """Spells out the characters that a terminal or a renderer would act on."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def one_line(text: str, length: int = 400) -> str:
    line = visible(text).replace("\n", "\\n").replace("\t", " ")
    return line if len(line) <= length else line[: length - 1] + "…"


def shorten(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    half = length // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out; the bundle has more …]\n{text[-half:]}"


def _fence_for(text: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", text)), default=0))


def md_code(text: object, length: int = 400) -> str:
    """An inline code span that is also safe in a table cell."""
    line = one_line(str(text), length).replace("|", "\\|") or " "
    fence, padding = _fence_for(line, 1), " " * ("`" in line)
    return f"{fence}{padding}{line}{padding}{fence}"


def md_text(text: object, length: int = 600) -> str:
    """Prose for the middle of a line or a table cell."""
    return _md_words(one_line(" ".join(str(text).split("\n")).strip(), length), length)


def _md_words(line: str, length: int) -> str:
    parts = _LINKED_WORD.split(line)
    return "".join(
        md_code(part, length) if index % 2 else _MARKDOWN_SYNTAX.sub(r"\\\1", part) for index, part in enumerate(parts)
    )


def code_parts(line: str) -> list[str]:
    """Every second part is what stood between a pair of backticks."""
    return _CODE_SPAN.split(line)


def md_prose(text: object, length: int = 600) -> str:
    """Like `md_text`, but what stands between a pair of backticks is shown as code."""
    parts = code_parts(one_line(" ".join(str(text).split("\n")).strip(), length))
    return "".join(md_code(part, length) if index % 2 else _md_words(part, length) for index, part in enumerate(parts))


def md_block(text: str, language: str = "text") -> str:
    body = visible(text).rstrip("\n")
    fence = _fence_for(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"
