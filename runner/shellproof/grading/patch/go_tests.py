"""Reads Go tests, to find their assertions. A subtest is a part of the function that runs it."""

import re
from collections.abc import Iterator, Mapping

from shellproof.grading.parsers import Node, go
from shellproof.grading.patch.reading import Reading, Strength
from shellproof.grading.patch.syntax_trees import (
    Assertion,
    Definition,
    ancestors,
    arguments,
    code,
    field,
    parse,
    read_definitions,
    walk,
)

_FAILS = re.compile(r"\w+\.(?:Error|Errorf|Fatal|Fatalf|Fail|FailNow)")
# testify, and the libraries that are modelled on it.
_ASSERTS = re.compile(r"(?:assert|require|is|qt|c|s|suite)\.(?!New$|Run$|T$)(\w+)")
_SHAPE_ONLY = re.compile(r"(?:NotNil|NotPanics|IsType|Implements)f?")


def read_tests(sources: Mapping[str, str]) -> list[Reading]:
    """Reads every function and variable. `sources` has each file's text by path."""
    definitions = [each for path, source in sources.items() for each in _definitions(path, source)]
    return read_definitions(definitions, _assertions, lambda handler: False)


def _definitions(path: str, source: str) -> Iterator[Definition]:
    for node in parse(go.language(), source.encode()).named_children:
        if node.type in ("function_declaration", "method_declaration"):
            name = field(node, "name")
            is_test = node.type == "function_declaration" and re.match(r"Test(?!Main$)|Example|Fuzz", name)
            # A table of inputs is a literal whose items are literals again, or that is looped over.
            tables = (each for each in walk(node) if each.type == "composite_literal")
            inputs = tuple(each for each in tables if field(each, "type").startswith(("[", "map[")))[:1]
            yield Definition(path, (), name, "test" if is_test else "helper", node, inputs)
        elif node.type == "var_declaration":
            specs = (each for each in walk(node) if each.type == "var_spec")
            yield from (Definition(path, (), field(each, "name"), "table", each) for each in specs)


def _assertions(function: Node) -> Iterator[Assertion]:
    for node in walk(function):
        callee = field(node, "function") if node.type == "call_expression" else ""
        if node.type == "comment" and re.match(rb"(?i)//\s*(?:unordered )?output:", node.text or b""):
            yield Assertion(node, Strength.EXACT, ())
        elif _FAILS.fullmatch(callee) and not re.match(r"fmt\.|errors\.|log\.|err\w*\.", callee):
            # The claim is the condition under which the test doesn't fail.
            guard = next((each for each in ancestors(node, function) if each.type == "if_statement"), None)
            if guard and (condition := guard.child_by_field_name("condition")):
                strength = Strength.EXACT if re.search(r"!=|!\w*\.?\w*Equal", code(condition)) else Strength.LOOSE
                yield Assertion(condition, strength, [condition])
            else:
                yield Assertion(node, Strength.LOOSE, ())
        elif found := _ASSERTS.fullmatch(callee):
            operands = [each for each in arguments(node) if code(each) != "t"]
            is_exact = re.match(r"Equal|Same|Nil|Exactly|JSONEq|ErrorIs", found[1])
            strength = Strength.EXACT if is_exact else Strength.LOOSE
            yield Assertion(node, Strength.SHAPE if _SHAPE_ONLY.fullmatch(found[1]) else strength, operands[:2])
