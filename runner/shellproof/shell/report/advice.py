"""The gist of a cause's page, for readers who don't have the docs at hand."""

import functools
import re

from shellproof.adapters.causes import CAUSES, Cause
from shellproof.resources import CAUSE_PAGES


def advice(cause: Cause) -> tuple[str, str]:
    """The page's title, and its Markdown up to the examples."""
    return _introduction(CAUSES[cause.id].page)


@functools.cache
def _introduction(page: str) -> tuple[str, str]:
    title, _, rest = (CAUSE_PAGES / f"{page}.md").read_text(encoding="utf-8").partition("\n")
    text = rest.partition("\nFixtures: ")[0].strip()
    # An issue tracker shows every line break, so the lines of a paragraph are joined.
    return title.removeprefix("# "), re.sub(r"(?<=\S)\n *(?=[^\s|-])", " ", text)
