"""Reads Java tests, to find their assertions and the names that reports give them."""

import re
from collections.abc import Iterator, Mapping

from shellproof.grading.parsers import Node, java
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

_TEST_ANNOTATIONS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate"}
_SHAPE_ONLY = re.compile(
    r"assert(?:NotNull|DoesNotThrow|InstanceOf|All|Timeout\w*)|isNotNull|isInstanceOf|doesNotThrowAnyException"
)
# These start a chain, as in AssertJ and Mockito, and check nothing until a later call does.
_STARTS_A_CHAIN = re.compile(r"assertThat\w*|assertWithMessage|verify")
_ONLY_PREPARES = re.compile(r"as|describedAs|that|extracting\w*|filteredOn\w*|using\w+|ignoring\w+|with\w*Message")
_EXACT = re.compile(r"assert\w*(?<!Not)(?:Equals|Same|Null)|assertThrows\w*|isEqualTo|isSameAs|containsExactly|isNull")
_CATCHES_FAILURES = re.compile(r"\b(?:AssertionError|AssertionFailedError|Error|Throwable)\b")


def read_tests(sources: Mapping[str, str]) -> list[Reading]:
    """Reads every method and field. `sources` has each file's text by path."""
    definitions = [each for path, source in sources.items() for each in _definitions(path, source)]
    return read_definitions(definitions, _assertions, _swallows)


def _definitions(path: str, source: str) -> Iterator[Definition]:
    for node in walk(parse(java.language(), source.encode())):
        if node.type not in ("method_declaration", "field_declaration"):
            continue
        around = list(ancestors(node))
        if any(each.type == "method_declaration" for each in around):
            continue
        owners = tuple(field(each, "name") for each in reversed(around) if each.type.endswith("_declaration"))
        if node.type == "field_declaration":
            name = field(node.child_by_field_name("declarator") or node, "name")
            yield Definition(path, owners, name, "table", node)
            continue
        modifiers = (
            each for child in node.named_children if child.type == "modifiers" for each in child.named_children
        )
        annotations = {field(each, "name").rpartition(".")[2]: each for each in modifiers}
        name, inputs = field(node, "name"), tuple(each for key, each in annotations.items() if key.endswith("Source"))
        is_test = bool(annotations.keys() & _TEST_ANNOTATIONS) or name.startswith("test")
        yield Definition(path, owners, name, "test" if is_test else "helper", node, inputs, _title(name, annotations))


def _text_in(annotation: Node | None) -> str:
    literals = (each for each in walk(annotation) if each.type == "string_literal") if annotation else ()
    return re.sub(r"\\(.)", r"\1", "".join(code(each)[1:-1] for each in literals))


def _title(name: str, annotations: Mapping[str, Node]) -> str:
    """Gradle reports a test under its display name, which for a parameterized test lacks the method's name."""
    display = _text_in(annotations.get("DisplayName"))
    shown = re.escape(display) if display else rf"{re.escape(name)}\(.*\)"
    if "ParameterizedTest" in annotations:
        template = _text_in(annotations["ParameterizedTest"]).replace("''", "'") or "[{index}] {arguments}"
    elif "RepeatedTest" in annotations:
        template = _text_in(annotations["RepeatedTest"]) or "repetition {index} of {index}"
    else:
        return shown if display else ""
    known = {"{displayName}": shown, "{index}": r"\d+"}
    parts = re.split(r"(\{[^{}]*\})", template)
    pattern = "".join(known.get(part, ".*") if number % 2 else re.escape(part) for number, part in enumerate(parts))
    return f"(?:{shown} ?)?{pattern}"


def _assertions(method: Node) -> Iterator[Assertion]:
    for node in walk(method):
        name = field(node, "name") if node.type == "method_invocation" else ""
        if node.type == "assert_statement":
            claim = node.named_children[0]
            yield Assertion(node, _strength_of_claim(code(claim)), [claim])
        elif node.type == "annotation" and re.match(r"@Test\(.*expected=(?!Exception\.|Throwable\.)", code(node)):
            yield Assertion(node, Strength.EXACT, ())
        elif name == "fail":
            # Failing because the code threw is what a test with no assertion does anyway.
            in_handler = any(each.type == "catch_clause" for each in ancestors(node, method))
            yield Assertion(node, Strength.SHAPE if in_handler else Strength.EXACT, ())
        elif _STARTS_A_CHAIN.fullmatch(name):
            yield _chain(node)
        elif name.startswith(("assert", "verify")):
            operands = arguments(node)
            first = code(operands[0]) if operands else ""
            if _SHAPE_ONLY.fullmatch(name) or first in ("Exception.class", "Throwable.class"):
                yield Assertion(node, Strength.SHAPE, operands)
            else:
                yield Assertion(node, Strength.EXACT if _EXACT.fullmatch(name) else _strength_of_claim(first), operands)


def _strength_of_claim(claim: str) -> Strength:
    if re.fullmatch(r"[^&|]+!=null|[^&|]+ instanceof [\w.]+", claim):
        return Strength.SHAPE
    return Strength.EXACT if re.search(r"==|\.equals\(", claim) and "||" not in claim else Strength.LOOSE


def _chain(start: Node) -> Assertion:
    node, operands, steps = start, arguments(start), []
    is_hamcrest = field(start, "name") == "assertThat" and len(operands) > 1
    if is_hamcrest:
        matcher = code(operands[-1])
        if re.search(r"^(?:is\()?(?:notNullValue|instanceOf|anything)\(", matcher):
            return Assertion(node, Strength.SHAPE, ())
        return Assertion(
            node, Strength.EXACT if re.match(r"is\(|equalTo\(", matcher) else Strength.LOOSE, operands[-2:-1]
        )
    while node.parent and node.parent.type == "method_invocation" and node.parent.child_by_field_name("object") == node:
        node = node.parent
        steps.append(field(node, "name"))
        operands += arguments(node)
    expects_error = bool(re.search("Thrown|Exception", field(start, "name")))
    checks = [
        step for step in steps if expects_error or not (_ONLY_PREPARES.fullmatch(step) or _SHAPE_ONLY.fullmatch(step))
    ]
    if not checks:
        return Assertion(node, Strength.SHAPE, operands)
    is_exact = expects_error or field(start, "name") == "verify" or any(map(_EXACT.fullmatch, checks))
    return Assertion(node, Strength.EXACT if is_exact else Strength.LOOSE, operands)


def _swallows(handler: Node) -> bool:
    caught, body = code(handler.named_children[0]), field(handler, "body")
    return bool(_CATCHES_FAILURES.search(caught)) and not re.search(r"\bthrow |\bfail\(", body)
