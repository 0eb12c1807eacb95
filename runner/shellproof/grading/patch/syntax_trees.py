"""What the readers of Java and JavaScript share. Both languages are parsed by tree-sitter."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from shellproof.grading.parsers import Language, Node, Parser
from shellproof.grading.patch.reading import Claim, Reading, Strength, inline

FUNCTIONS = (
    *("method_declaration", "constructor_declaration", "lambda_expression"),
    *("function_declaration", "function_expression", "arrow_function", "method_definition", "func_literal"),
)
CALLS = ("method_invocation", "call_expression")
_ATOMS = (
    *("string", "string_literal", "template_string", "regex", "character_literal"),
    *("interpreted_string_literal", "raw_string_literal"),
)
_LISTS = ("array", "array_initializer", "element_value_array_initializer", "literal_value")
_BINDINGS = {
    "variable_declarator": ("name", "value"),
    "assignment_expression": ("left", "right"),
    "short_var_declaration": ("left", "right"),
}
_PURE = frozenset({"Math", "String", "Number", "Boolean", "Integer", "List", "Arrays", "undefined", "NaN"})


@dataclass(frozen=True)
class Definition:
    """A test, a helper or a table, as a language's reader finds it."""

    path: str
    owners: tuple[str, ...]
    name: str
    kind: Literal["test", "helper", "table"]
    node: Node
    # Code outside it that gives it its inputs, such as the head of a loop around a test.
    inputs: tuple[Node, ...] = ()
    title: str = ""
    # It is marked as expected to fail.
    excused: bool = False


@dataclass(frozen=True)
class Assertion:
    node: Node
    strength: Strength
    # The expressions that it looks at.
    operands: Sequence[Node]


def parse(language: object, source: bytes) -> Node:
    return Parser(Language(language)).parse(source).root_node


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in the order of the source."""
    waiting = [node]
    while waiting:
        yield (each := waiting.pop())
        waiting += reversed(each.named_children)


def ancestors(node: Node, top: Node | None = None) -> Iterator[Node]:
    while node != top and node.parent:
        yield (node := node.parent)


def code(node: Node | None) -> str:
    """The node's text without comments, layout, semicolons or trailing commas, and with one style of quotes."""
    pieces: list[str] = []
    waiting = [node] if node else []
    while waiting:
        each = waiting.pop()
        if each.children and each.type not in _ATOMS:
            waiting += reversed(each.children)
        elif "comment" not in each.type and (piece := (each.text or b"").decode(errors="replace")):
            if piece in ")]}" and pieces[-1:] == [","]:
                pieces.pop()
            if pieces and re.fullmatch(r"[\w$]{2}", pieces[-1][-1] + piece[0]):
                pieces.append(" ")
            plain = each.type == "string" and '"' not in piece
            pieces.append(f'"{piece[1:-1]}"' if plain else " " if piece == ";" else piece)
    return "".join(pieces).strip()


def field(node: Node, name: str) -> str:
    return code(node.child_by_field_name(name))


def arguments(call: Node) -> list[Node]:
    found = call.child_by_field_name("arguments")
    return [each for each in found.named_children if "comment" not in each.type] if found else []


def called_name(call: Node) -> str:
    return field(call, "name") if call.type == "method_invocation" else field(call, "function")


def _bindings(function: Node) -> Iterator[tuple[Node, str, Node]]:
    for node in walk(function):
        if (sides := _BINDINGS.get(node.type)) and (value := node.child_by_field_name(sides[1])):
            yield node, field(node, sides[0]), value


def _constants(function: Node) -> set[str]:
    """The variables that get a plain literal once, and never change."""
    stores = [(name, value) for _, name, value in _bindings(function)]
    changing = [
        node for node in walk(function) if node.type in ("update_expression", "augmented_assignment_expression")
    ]
    names = [name for name, _ in stores] + [code(node.named_children[0]) for node in changing]
    literal = re.compile(r"true|false|number|string|\w+_literal")
    return {name for name, value in stores if literal.fullmatch(value.type) and names.count(name) == 1}


def _is_fixed(operands: Sequence[Node], constants: set[str]) -> bool:
    """Whether the test alone decides the assertion, whatever the code under test does."""
    texts = [code(each) for each in operands]
    if len(texts) > 1 and texts[0] == texts[1] and not texts[0].startswith("new "):
        return True
    if texts and re.search(r"\|\|true$|^true\|\||^([\w.]+)===?\1$", texts[0]):
        return True
    kinds = ("identifier", "type_identifier", "this", "shorthand_property_identifier")
    names = {code(node) for each in operands for node in walk(each) if node.type in kinds}
    return bool(operands) and names <= constants | _PURE


def _is_muted(node: Node, function: Node, swallows: Callable[[Node], bool]) -> bool:
    """Whether the assertion can't be reached, or its failure is caught."""
    child = node
    for parent in ancestors(node, function):
        earlier = (each for each in parent.named_children if each.end_byte <= child.start_byte)
        if parent.type in ("block", "statement_block") and any(
            each.type in ("return_statement", "throw_statement") or re.match(r"if\(true\)\{?return", code(each))
            for each in earlier
            if each.type in ("return_statement", "throw_statement", "if_statement")
        ):
            return True
        if field(parent, "condition") == "(false)" and child != parent.child_by_field_name("alternative"):
            return True
        handlers = (each for each in parent.named_children if each.type == "catch_clause")
        if child == parent.child_by_field_name("body") and any(map(swallows, handlers)):
            return True
        child = parent
    return False


def _checks(definition: Definition, assertions: Sequence[Assertion], swallows: Callable[[Node], bool]) -> list[Claim]:
    function, checks = definition.node, []
    constants = _constants(function)
    bindings = [(node.end_byte, name, code(value)) for node, name, value in _bindings(function)]
    for assertion in assertions:
        node, strength = assertion.node, assertion.strength
        if definition.excused or _is_fixed(assertion.operands, constants) or _is_muted(node, function, swallows):
            strength = Strength.SHAPE
        elif any(each.type == "if_statement" and each != node.parent for each in ancestors(node, function)):
            strength = min(strength, Strength.CONDITIONAL)
        text = inline(code(node), ((name, value) for end, name, value in bindings if end <= node.start_byte))
        quote = " ".join((node.text or b"").decode(errors="replace").split())[:200]
        checks.append(Claim(text, strength, node.start_point.row + 1, quote))
    return checks


def _rows(definition: Definition) -> int:
    node = definition.node
    tables = [node] if definition.kind == "table" else list(definition.inputs)
    tables += filter(
        None, (each.child_by_field_name("right") for each in walk(node) if each.type == "for_in_statement")
    )
    rows = 0
    for table in tables:
        outermost = next((each for each in walk(table) if each.type in (*_LISTS, "object")), None)
        rows += sum("comment" not in each.type for each in outermost.named_children) if outermost else 0
    return rows


def _exits(function: Node) -> int:
    """A `return` that has a value hands back a result or a promise, so only the bare ones count."""
    return sum(node.type == "return_statement" and not node.named_children for node in walk(function))


def read_definitions(
    definitions: Sequence[Definition],
    assertions_in: Callable[[Node], Iterator[Assertion]],
    swallows: Callable[[Node], bool],
) -> list[Reading]:
    """Reads each definition. A call to a helper that asserts counts as an assertion.

    `assertions_in` finds a language's assertions, and `swallows` says whether a `catch` hides their failure.
    """
    own = [list(assertions_in(each.node)) for each in definitions]
    helpers = {each.name for each in definitions if each.kind != "test"}
    calls = [[node for node in walk(each.node) if node.type in CALLS] for each in definitions]
    calls = [[call for call in found if called_name(call) in helpers] for found in calls]
    strengths: dict[str, Strength] = {}

    def checks_of(index: int, known: Mapping[str, Strength]) -> list[Claim]:
        direct = [each for each in own[index] if each.node not in calls[index]]
        through = [Assertion(call, known[name], ()) for call in calls[index] if (name := called_name(call)) in known]
        return _checks(definitions[index], sorted(direct + through, key=lambda each: each.node.start_byte), swallows)

    # Helpers may call helpers, so their strengths are passed up a few levels.
    for _ in range(3):
        for index, each in enumerate(definitions):
            if each.kind != "test" and (checks := checks_of(index, strengths)):
                strengths[each.name] = max(check.strength for check in checks)
    return [_reading(each, checks_of(index, strengths)) for index, each in enumerate(definitions)]


def _reading(definition: Definition, checks: list[Claim]) -> Reading:
    path, line = definition.path, definition.node.start_point.row + 1
    good = [check for check in checks if check.strength > Strength.SHAPE]
    if shown := good or checks:
        quote = f"{path}:{shown[0].line}: {shown[0].quote}"
    else:
        quote = f"{path}:{line}: {definition.name} has no assertion that can fail"
    return Reading(
        path,
        definition.owners,
        definition.name,
        len(good),
        quote,
        kind=definition.kind,
        line=line,
        source=" ".join(map(code, (*definition.inputs, definition.node))),
        checks=tuple(checks),
        rows=_rows(definition),
        exits=_exits(definition.node),
        title=definition.title,
    )
