"""Turns a library's structured answer into the text that a result keeps."""

import json
from collections.abc import Mapping

from shellproof.guest.common.text import KEPT_CHARACTERS, cut_middle


def as_raw(answer: Mapping[str, object]) -> str:
    """Long members are cut first: a copy of a flood would count towards the harness's memory."""
    room = KEPT_CHARACTERS // 4
    cut = {name: cut_middle(value, room) if isinstance(value, str) else value for name, value in answer.items()}
    return json.dumps(cut, ensure_ascii=False, default=str)
