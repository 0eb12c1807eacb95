"""What a reader of an issue text sees before they open anything."""

import re

FOLD = re.compile(r"(?ms)^(<details><summary>[^<\n]+</summary>\n).*?^(?=</details>$)")


def in_view(text):
    """The lines outside the folds, with the blank ones, and the two that open and close each fold."""
    return FOLD.sub(r"\1", text).splitlines()
