"""Helpers for writing Python source in which text from a bundle stays data."""

import ast
import builtins
import re
import sys

from shellproof.errors import InputError
from shellproof.files.python_source import parse_python

WIDTH = 110
# These stand for the script's variables that hold the working directory and the user's project.
_VARIABLE = re.compile(r"\{\{(WORK|PROJECT)\}\}")


class NoScript(InputError):
    """The failure can't be put as a standalone script. The message says why."""


def string(text: str, variables: bool = True) -> str:
    """A string literal. With `variables`, it is an f-string where the text names the working directory."""
    parts = _VARIABLE.split(text) if variables else [text]
    if len(parts) == 1:
        return _quoted(text)
    if len(parts) == 3 and not parts[0] + parts[2]:
        return parts[1]
    escaped = (f"{{{part}}}" if index % 2 else re.sub(r"([{}])", r"\1\1", part) for index, part in enumerate(parts))
    return "f" + _quoted("".join(escaped))


def _quoted(text: str) -> str:
    if "\\" in text and text.isprintable() and '"' not in text and not text.endswith("\\"):
        return f'r"{text}"'
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'


def literal(value: object, indent: int = 0) -> str:
    """A JSON-like value as Python. A list or mapping that is too long for one line gets a line for each item."""
    if isinstance(value, dict):
        brackets, items = "{}", [f"{literal(key)}: {literal(each, indent + 4)}" for key, each in value.items()]
    elif isinstance(value, list | tuple):
        brackets, items = "[]", [literal(each, indent + 4) for each in value]
    else:
        return string(value) if isinstance(value, str) else repr(value)
    line = ", ".join(items)
    if "\n" in line or indent + len(line) > WIDTH - 15:
        line = "\n" + "".join(f"{' ' * (indent + 4)}{item},\n" for item in items) + " " * indent
    return brackets[0] + line + brackets[1]


def block(text: str) -> str:
    """A string literal that shows a file line by line, where its content allows that."""
    # A line such as `# /// script` would pass for the script's own list of dependencies.
    if text.endswith("\n") and "# ///" not in text and re.sub(r"[\n\t]", "", text).isprintable():
        for quotes in ("'''", '"""'):
            if quotes not in text:
                return f"r{quotes}{text}{quotes}"
    return repr(text)


def undefined_names(source: str) -> set[str]:
    """The names that the source reads and nowhere defines."""
    read, defined = set(), set(dir(builtins))
    for node in ast.walk(parse_python(source)):
        match node:
            case ast.Name(ctx=ast.Load()):
                read.add(node.id)
            case ast.Name(id=name) | ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.arg(arg=name):
                defined.add(name)
            case ast.AsyncFunctionDef(name=name) | ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                defined.add(name)
            case ast.alias():
                defined.add((node.asname or node.name).partition(".")[0])
    return read - defined


def standard_imports(names: set[str]) -> tuple[str, set[str]]:
    """The import statements for those names that come from the standard library, and the names that don't."""
    modules = names & sys.stdlib_module_names
    lines = [*(f"import {module}" for module in sorted(modules)), "from pathlib import Path"]
    return "\n".join(lines), names - modules - {"Path"}
