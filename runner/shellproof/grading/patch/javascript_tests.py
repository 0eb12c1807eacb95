"""Reads JavaScript and TypeScript tests, to find their assertions and their titles."""

import re
from collections.abc import Iterator, Mapping

from shellproof.grading.parsers import Node, typescript
from shellproof.grading.patch.reading import Reading, Strength
from shellproof.grading.patch.syntax_trees import (
    FUNCTIONS,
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

_TEST = re.compile(r"[fx]?(?:it|test|tape|specify)(?:[.(`].*)?|\w{1,4}\.test", re.DOTALL)
_GROUP = re.compile(r"[fx]?(?:describe|suite|context)(?:[.(`].*)?", re.DOTALL)
_SHAPE_ONLY = re.compile(
    r"(?<!not\.)(?:toBeDefined|toBeInstanceOf|toBeTypeOf|to\.exist|to\.be\.an?)$"
    r"|not\.(?:toBeNull|toBeUndefined|toThrow|toThrowError)$|\.(?:doesNotThrow|doesNotReject)$"
)
_EXACT = re.compile(r"(?<!not)\.(?:toBe(?:Null|Undefined|NaN)?|(?!not)\w*(?<!Or)[Ee]quals?|eql|\w+With|\w+Snapshot)$")
# The assertions of tape and node:test are methods of the test, and those of `assert` may be imported by name.
_ASSERTS = re.compile(
    r"(?:\w+\.)?assert(?:\.\w+)*|(?:\w{1,4}\.)?(?:(?:not)?(?:[dD]eep|[sS]trict|[lL]oose)*[eE]quals?|ok|notOk|throws"
    r"|rejects|doesNot(?:Throw|Reject|Match))|(?:s*t|s\dt|t\d|test)\.(?:is|not|isNot|same|notSame|true|false|match|error|fail)"
)
_THROWS = re.compile(r"\.(?:toThrow\w*|throws?|rejects)$")


def parse_javascript(path: str, source: bytes) -> Node:
    """The grammar of TSX also reads JavaScript. Plain TypeScript needs its own, where `<T>x` is a cast."""
    is_typescript = path.endswith((".ts", ".mts", ".cts"))
    grammar = typescript.language_typescript if is_typescript else typescript.language_tsx
    return parse(grammar(), source)


def read_tests(sources: Mapping[str, str]) -> list[Reading]:
    """Reads every test, helper and table. `sources` has each file's text by path."""
    definitions = [each for path, source in sources.items() for each in _definitions(path, source)]
    return read_definitions(definitions, _assertions, _swallows)


def lines_in_functions(path: str, source: bytes) -> set[int]:
    """The lines that run only when a function is called."""
    bodies = (
        node.child_by_field_name("body") for node in walk(parse_javascript(path, source)) if node.type in FUNCTIONS
    )
    inner = (node for body in bodies if body for node in (body.named_children if "block" in body.type else [body]))
    return {row + 1 for node in inner for row in range(node.start_point.row, node.end_point.row + 1)}


def _is_call_of(kind: re.Pattern[str], node: Node) -> bool:
    """`it.each(rows)(title, body)` is two calls, and only the outer one is the test."""
    if node.type != "call_expression" or len(arguments(node)) < 2:
        return False
    is_inner = node.parent is not None and node.parent.child_by_field_name("function") == node
    return not is_inner and bool(kind.fullmatch(field(node, "function")))


def _definitions(path: str, source: str) -> Iterator[Definition]:
    for node in walk(parse_javascript(path, source.encode())):
        is_test = _is_call_of(_TEST, node)
        if not is_test and node.type not in ("function_declaration", "variable_declarator"):
            continue
        around = list(ancestors(node))
        groups = [each for each in reversed(around) if _is_call_of(_GROUP, each) or _is_call_of(_TEST, each)]
        owners = tuple(_name(each) for each in groups)
        if is_test:
            callees = [each.child_by_field_name("function") for each in (*groups, node)]
            loops = [each.child_by_field_name("right") for each in around if each.type == "for_in_statement"]
            loops += [each.child_by_field_name("function") for each in around if _is_for_each(each)]
            excused = bool(re.match(r"[\w.]*\.(?:failing|fails)\b", field(node, "function")))
            inputs = tuple(filter(None, callees + loops))
            yield Definition(path, owners, _name(node), "test", node, inputs, _title(node), excused)
        elif not any(_is_call_of(_TEST, each) or each.type == "function_declaration" for each in around):
            value = node.child_by_field_name("value")
            is_function = node.type == "function_declaration" or (value is not None and value.type in FUNCTIONS)
            yield Definition(path, owners, field(node, "name"), "helper" if is_function else "table", node)


def _is_for_each(node: Node) -> bool:
    callee = node.child_by_field_name("function") if node.type == "call_expression" else None
    return callee is not None and field(callee, "property") in ("forEach", "map")


def _name(call: Node) -> str:
    title = arguments(call)[0]
    return re.sub(r"\\(['\"`\\])", r"\1", code(title)[1:-1]) if "string" in title.type else code(title)


def _title(call: Node) -> str:
    """The parts of a title that are filled in at run time match anything."""
    title = arguments(call)[0]
    if "string" not in title.type:
        return ".*"
    gaps = r"\$\{.*\}|\\\w+" if title.type == "template_string" else r"\\\w+"
    if re.search(r"\.(?:each|for)\b", field(call, "function")):
        gaps += r"|%[a-zA-Z#$%]|\$[\w.#]+"
    return ".*".join(map(re.escape, re.split(f"(?:{gaps})+", _name(call))))


def _assertions(function: Node) -> Iterator[Assertion]:
    for node in walk(function):
        callee = field(node, "function") if node.type == "call_expression" else ""
        if callee in ("expect", "expect.soft", "expect.poll"):
            yield _expectation(node)
        elif _ASSERTS.fullmatch(callee):
            # The second argument of `ok` is only its message.
            operands = arguments(node)[: 1 if re.search(r"(?:ok|notOk|true|false|assert)$", callee) else 2]
            yield Assertion(
                node, _strength(f".{callee}", arguments(node)[1:]), () if callee.endswith("fail") else operands
            )
        elif node.type == "member_expression" and field(node, "property") == "should":
            yield Assertion(_whole_chain(node), Strength.LOOSE, node.named_children[:1])
        elif callee.endswith(").expect"):
            # This is how supertest checks a response.
            yield Assertion(node, Strength.LOOSE, ())


def _whole_chain(node: Node) -> Node:
    while (parent := node.parent) and node in map(parent.child_by_field_name, ("object", "function")):
        node = parent
    return node


def _expectation(start: Node) -> Assertion:
    node, chain, is_called = start, "", False
    expected: list[Node] = []
    while (parent := node.parent) and node in map(parent.child_by_field_name, ("object", "function")):
        node, is_called = parent, parent.type == "call_expression"
        chain += "" if is_called else f".{field(node, 'property')}"
        expected = arguments(node) if is_called else expected
    subject = arguments(start)[:1]
    # `expect(x)` and `expect(x).toBe` check nothing. Only chai's chains may end in a property.
    is_complete = is_called or re.search(r"^\.to\.", chain)
    is_shape = bool(subject and code(subject[0]).startswith("typeof ")) or "expect.anything()" in map(code, expected)
    strength = _strength(chain, expected) if is_complete and not is_shape else Strength.SHAPE
    return Assertion(node, strength, [*subject, *expected])


def _strength(chain: str, expected: list[Node]) -> Strength:
    if _SHAPE_ONLY.search(chain):
        return Strength.SHAPE
    return Strength.EXACT if _EXACT.search(chain) or (_THROWS.search(chain) and expected) else Strength.LOOSE


def _swallows(handler: Node) -> bool:
    return not re.search(r"\bthrow |\b(?:fail|done|reject|expect)\(", field(handler, "body"))
