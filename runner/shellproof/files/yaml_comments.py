"""Carries a person's comments over when the lab rewrites a YAML file."""

import re
from collections.abc import Iterator

import yaml

_COMMENT = re.compile(r"(?:^|\s)(#.*)")

Keys = tuple[str, ...]


def with_comments_of(old: str, new: str) -> str:
    """`new`, with each comment of `old` above or beside the same key. A key that is gone takes its comments along."""
    keys_at, new_lines = dict(_key_lines(yaml.compose(old))), new.splitlines()
    above: dict[Keys, list[str]] = {}
    beside: dict[Keys, str] = {}
    waiting: list[str] = []
    keys: Keys = ()
    for number, line in enumerate(old.splitlines()):
        comment = _COMMENT.search(line)
        if number in keys_at:
            keys = keys_at[number]
            above[keys], waiting = waiting, []
        if comment and line.lstrip().startswith("#"):
            waiting += [comment[1]] * (comment[1] not in new_lines)
        elif comment:
            beside[keys] = f"{beside.get(keys, '')}  {comment[1]}"
    for number, keys in _key_lines(yaml.compose(new)):
        line = new_lines[number]
        indent = line[: len(line) - len(line.lstrip())]
        new_lines[number] = "".join(f"{indent}{each}\n" for each in above.get(keys, ())) + line + beside.get(keys, "")
    return "\n".join([*new_lines, *waiting]) + "\n"


def _key_lines(node: yaml.Node | None, parents: Keys = ()) -> Iterator[tuple[int, Keys]]:
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        for key, value in node.value:
            yield key.start_mark.line, (*parents, key.value)
            yield from _key_lines(value, (*parents, key.value))
