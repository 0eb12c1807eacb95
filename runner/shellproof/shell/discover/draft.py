"""Writes what was discovered as YAML, with the evidence as comments: for the terminal, and into adapter.yaml."""

import json
import re
from collections.abc import Sequence

import msgspec
import yaml

from shellproof.adapters.capabilities import Capabilities
from shellproof.errors import InputError
from shellproof.files.access import write_atomically
from shellproof.files.escape import one_line
from shellproof.files.yaml_file import read_text
from shellproof.shell.discover.discovery import Discovered
from shellproof.shell.discover.trials import Seen

# Longer than this, a mapping or a list gets a line for each entry.
FLOW_WIDTH = 90
# It is hidden, and so stays out of the image.
EARLIER_FILE = ".adapter.yaml.old"


def draft_text(discovery: Discovered) -> str:
    """Every line that an experiment is behind. One that differs from the declaration says so."""
    lines = ["capabilities:"]
    for key, seen in discovery.capabilities.items():
        declared = f"DIFFERS from the declared {_flow(getattr(discovery.declared, key))}: "
        lines += _entry(key, Seen(seen.value, declared * (key in discovery.differs) + seen.evidence), "  ")
    if discovery.settings:
        lines.append("settings:")
    in_tool = False
    for key, seen in discovery.settings.items():
        if key.startswith("tool.") and not in_tool:
            lines.append("  tool:")
        in_tool = key.startswith("tool.")
        lines += _entry(key.removeprefix("tool."), seen, "    " if in_tool else "  ")
    return "\n".join(lines)


def save(discovery: Discovered) -> None:
    """Changes the keys of adapter.yaml that differ, and leaves its other lines as they are.

    Where `settings.tool` is replaced whole, the earlier file is kept beside it.

    Raises:
        InputError: The file uses YAML's anchors in a way that the change would break. It is left unchanged.
    """
    path = discovery.adapter.folder / "adapter.yaml"
    changes: dict[tuple[str, ...], Seen] = {
        ("capabilities", key): discovery.capabilities[key] for key in discovery.changed_capabilities
    }
    changes |= {("settings", *key.split(".")): seen for key, seen in discovery.settings.items()}
    text = read_text(path).rstrip("\n") + "\n"
    try:
        if "tool.answers" in discovery.settings:
            text = with_key(text, ("settings", "tool"), None)
        for where, seen in changes.items():
            is_default = where[0] == "capabilities" and seen.value == getattr(Capabilities(), where[1])
            text = with_key(text, where, None if is_default else seen)
        yaml.compose(text)
    except yaml.YAMLError:
        raise InputError(f"{path}: the change would break an anchor, so copy the lines above by hand") from None
    if "tool.answers" in discovery.settings and "tool" in discovery.adapter.file.settings:
        # Someone may have written those patterns by hand.
        write_atomically(path.with_name(EARLIER_FILE), read_text(path).encode())
    write_atomically(path.resolve(), text.encode())


def with_key(text: str, where: Sequence[str], seen: Seen | None) -> str:
    """The YAML text with the key at this path set, or with None removed."""
    lines, node, indent = text.split("\n"), yaml.compose(text), ""
    end = len(lines) - 1
    for depth, name in enumerate(where):
        entries = node.value if isinstance(node, yaml.MappingNode) else []
        if isinstance(node, yaml.MappingNode) and node.flow_style:
            return with_key(_in_block_style(text, node, indent), where, seen)
        indent = " " * entries[0][0].start_mark.column if entries else indent
        key, node = next((entry for entry in entries if entry[0].value == name), (None, None))
        if key is None:
            parents = [f"{indent}{'  ' * index}{each}:" for index, each in enumerate(where[depth:-1])]
            lines[end:end] = [*parents, *_entry(where[-1], seen, indent + "  " * len(parents))] if seen else []
            return "\n".join(lines)
        start, end = key.start_mark.line, _end_of(lines, key.start_mark.line, len(indent))
        indent += "  " * (depth < len(where) - 1)
    # The comment above a key was about its old value.
    while start and lines[start - 1].startswith(f"{indent}#"):
        start -= 1
    lines[start:end] = _entry(where[-1], seen, indent) if seen else []
    return "\n".join(lines)


def _end_of(lines: list[str], start: int, indent: int) -> int:
    """The index after the last line of the entry that starts at this line."""
    end = start + 1
    for index, line in enumerate(lines[start + 1 :], start + 1):
        if line.strip() and not line.lstrip().startswith("#"):
            if not re.match(rf" {{{indent}}}( |- |[\]}}])", line):
                break
            end = index + 1
    return end


def _in_block_style(text: str, node: yaml.Node, indent: str) -> str:
    entries = "".join(f"\n{indent}{text[key.start_mark.index : value.end_mark.index]}" for key, value in node.value)
    comment, _, rest = text[node.end_mark.index :].partition("\n")
    return f"{text[: node.start_mark.index].rstrip(' ')}{comment}{entries}\n{rest}"


def _entry(key: str, seen: Seen, indent: str) -> list[str]:
    evidence = one_line(seen.evidence)
    return [
        f"{indent}# {evidence[:1].upper()}{evidence[1:]}.",
        *_block(f"{indent}{key}:", msgspec.to_builtins(seen.value), indent),
    ]


def _block(head: str, value: object, indent: str) -> list[str]:
    if len(_flow(value)) <= FLOW_WIDTH or not isinstance(value, dict | list):
        return [f"{head} {_flow(value)}"]
    inner = indent + "  "
    if isinstance(value, list):
        return [head, *(line for each in value for line in _block(f"{inner}-", each, inner))]
    lines = [line for key, each in value.items() for line in _block(f"{inner}{_flow(key)}:", each, inner)]
    return [f"{head} {lines[0].lstrip()}", *lines[1:]] if head.endswith("-") else [head, *lines]


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str) or not value.isprintable():
        # JSON would write a rare character as a pair of surrogates, which YAML doesn't join.
        return (
            yaml.safe_dump(value, default_style='"', width=10**9).strip()
            if isinstance(value, str)
            else json.dumps(value)
        )
    if re.fullmatch(r"[A-Za-z_][\w.-]*", value) and yaml.safe_load(value) == value:
        return value
    # In single quotes, a pattern's backslashes need no doubling.
    return "'" + value.replace("'", "''") + "'"
