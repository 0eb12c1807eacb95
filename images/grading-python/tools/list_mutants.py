"""Prints, as JSON, a seeded sample of mutmut's mutants of the functions that the task is about.

This runs under the image's own Python, which has mutmut, even when the case chose another.
"""

import ast
import hashlib
import json
import os
import sys
import tokenize
from collections.abc import Iterator
from typing import Any

import libcst
from libcst.metadata import MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators

Function = ast.FunctionDef | ast.AsyncFunctionDef


def functions_in(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Functions and methods, with their dotted names. A nested function is a part of the one around it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield prefix + child.name, child
        else:
            yield from functions_in(child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix)


def span(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def nodes_under(node: Any) -> Iterator[Any]:
    if not isinstance(node, libcst.Annotation | libcst.Decorator):
        yield node
        for child in node.children:
            yield from nodes_under(child)


class ParsedFunction:
    """One function, parsed apart from its file, because libcst needs seconds for a long file."""

    def __init__(self, path: str, name: str, function: Function, lines: list[str]) -> None:
        self.path, self.name, self._function = path, name, function
        first, last = function.lineno - 1, span(function)[-1]
        self._before, self._after = "".join(lines[:first]), "".join(lines[last:])
        # An indented method parses only inside a block.
        self._opening = "if 1:\n" if function.col_offset else ""
        self._wrapper = MetadataWrapper(libcst.parse_module(self._opening + "".join(lines[first:last])))

    def mutants(self) -> Iterator[dict[str, Any]]:
        positions = self._wrapper.resolve(PositionProvider)
        offset, number = self._function.lineno - 1 - bool(self._opening), 0
        definition = next(node for node in nodes_under(self._wrapper.module) if isinstance(node, libcst.FunctionDef))
        statements = [span(node) for node in ast.walk(self._function) if isinstance(node, ast.stmt)]
        for node in (*nodes_under(definition.params), *nodes_under(definition.body)):
            for kind, _, operator in mutation_operators:
                for replacement in operator(node) if isinstance(node, kind) else ():
                    number += 1
                    line = positions[node].start.line + offset
                    statement = min((each for each in statements if line in each), key=len)
                    yield {
                        "name": f"{self.path}:{line}:{self.name}#{number}",
                        "path": self.path,
                        "line": line,
                        "statement": [statement[0], statement[-1]],
                        "change": (self, node, replacement),
                    }

    def source_with(self, node: Any, replacement: Any) -> str:
        code: str = self._wrapper.module.deep_replace(node, replacement).code
        return self._before + code[len(self._opening) :] + self._after


def chosen_functions(fix_lines: dict[str, list[int]]) -> list[ParsedFunction]:
    """Those that the case names, or else those that the fix touches, or else all."""
    found = []
    for path in os.environ["TARGETS"].split("\n"):
        if path.endswith(".py"):
            with tokenize.open(path) as file:
                lines = file.readlines()
            found += [(path, name, node, lines) for name, node in functions_in(ast.parse("".join(lines), path))]
    if names := os.environ.get("FUNCTIONS", "").split():
        found = [each for each in found if any(f".{name}." in f".{each[1]}." for name in names)]
    else:
        found = [each for each in found if set(span(each[2])) & set(fix_lines.get(each[0], ()))] or found
    return [ParsedFunction(*each) for each in found]


def main() -> None:
    fix_lines = json.loads(os.environ.get("FIX_LINES") or "{}")
    most = int(os.environ["MOST_MUTANTS"])
    mutants = [mutant for function in chosen_functions(fix_lines) for mutant in function.mutants()]
    # A hash of the name is the seed, so every run of a case gets the same sample.
    mutants.sort(key=lambda mutant: hashlib.sha256(mutant["name"].encode()).digest())
    # Up to half of the sample is kept for the fix's own lines, which a long function would crowd out.
    on_the_fix = [mutant for mutant in mutants if mutant["line"] in fix_lines.get(mutant["path"], ())][: most // 2]
    sample = [*on_the_fix, *(mutant for mutant in mutants if mutant not in on_the_fix)][:most]
    for mutant in sample:
        function, node, replacement = mutant.pop("change")
        mutant["source"] = function.source_with(node, replacement)
    json.dump(sample, sys.stdout)


if __name__ == "__main__":
    main()
