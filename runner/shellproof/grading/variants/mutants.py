"""Makes a seeded sample of mutants of targets in JavaScript, Java and Go, from their syntax trees."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from shellproof.grading.cases.case import Case
from shellproof.grading.parsers import Node
from shellproof.grading.patch.syntax_trees import FUNCTIONS, ancestors, field, walk
from shellproof.grading.trees import File, with_changes
from shellproof.grading.variants.outlines import TextEdit, edited, function_around, line_of, parse_target, text
from shellproof.grading.variants.tree_variants import unchecked

_SWAPPED = {"+": "-", "*": "/", "<": "<=", ">": ">=", "==": "!=", "===": "!==", "&&": "||", "+=": "-=", "++": "--"}
_SWAPPED |= {"true": "false", "min": "max"}
_SWAPPED |= {new: old for old, new in _SWAPPED.items()} | {"%": "*"}
_OPERATIONS = ("binary_expression", "assignment_expression", "augmented_assignment_expression", "assignment_statement")
_WHOLE_NUMBERS = ("number", "decimal_integer_literal", "int_literal")
_STRINGS = ("string", "string_literal", "interpreted_string_literal")


@dataclass(frozen=True)
class TreeMutant:
    name: str
    path: str
    line: int
    # The first line of its statement, which is the one that coverage tools report.
    statement: int
    original: File
    edit: TextEdit

    @property
    def file(self) -> File:
        return self.original._replace(data=unchecked(self.path, edited(self.original.data, [self.edit])))

    @property
    def changed_line(self) -> str:
        return edited(self.original.data, [self.edit]).split(b"\n")[self.line - 1].decode(errors="replace").strip()


def sample_mutants(case: Case) -> list[TreeMutant]:
    """At most `mutants` of them, of the case's `functions`, or of those that the fix touches, or else of all."""
    fixed, fix_lines = with_changes(case.snapshot, case.fixed), case.fix_lines()
    roots = {path: root for path in case.file.targets if (root := parse_target(path, fixed[path].data))}
    functions = [(path, node) for path, root in roots.items() for node in walk(root) if node.type in FUNCTIONS]
    if names := case.file.functions:
        functions = [(path, node) for path, node in functions if any(f".{n}." in f".{_name(node)}." for n in names)]
    else:
        functions = _touched(functions, fix_lines) or functions
    mutants: list[TreeMutant] = []
    for path, function in functions:
        own = (node for node in walk(function) if function_around(node) == function)
        for node, edit in ((each, edit) for each in own for edit in _edits(each)):
            holders = (each for each in (node, *ancestors(node)) if re.search("statement$|declaration$", each.type))
            name = f"{path}:{line_of(node)}:{_name(function)}#{len(mutants) + 1}"
            mutants.append(TreeMutant(name, path, line_of(node), line_of(next(holders, node)), fixed[path], edit))
    mutants.sort(key=lambda mutant: hashlib.sha256(mutant.name.encode()).digest())
    # Up to half of the sample is kept for the fix's own lines, which a long function would crowd out.
    on_the_fix = [each for each in mutants if each.line in fix_lines.get(each.path, ())][: case.file.mutants // 2]
    return [*on_the_fix, *(each for each in mutants if each not in on_the_fix)][: case.file.mutants]


def _touched(functions: list[tuple[str, Node]], fix_lines: dict[str, list[int]]) -> list[tuple[str, Node]]:
    """The innermost function around each line of the fix. A whole JavaScript file is often inside one function."""
    touched = {}
    for target, lines in fix_lines.items():
        for line in lines:
            holders = [n for path, n in functions if path == target and line_of(n) <= line <= n.end_point.row + 1]
            if holders:
                touched[target, holders[-1].id] = (target, holders[-1])
    return list(touched.values())


def _name(function: Node) -> str:
    """With the names of the classes around it. A function with no name takes that of the variable which holds it."""
    holders = (function, *ancestors(function))
    names = (field(each, "name") or field(each, "left") * (each.type == "assignment_expression") for each in holders)
    return ".".join(reversed(list(filter(None, names)))) or "function"


def _edits(node: Node) -> Iterator[TextEdit]:
    def put(place: Node, new: str) -> TextEdit:
        return TextEdit(place.start_byte, place.end_byte, new)

    parent = node.parent.type if node.parent else ""
    if node.type in (*_OPERATIONS, "update_expression", "inc_statement", "dec_statement"):
        operator = next((each for each in node.children if not each.is_named and each.type in _SWAPPED), None)
        # Strings can be joined but not subtracted.
        if operator and not (operator.type[0] == "+" and any(each.type in _STRINGS for each in walk(node))):
            yield put(operator, _SWAPPED[operator.type])
    elif node.type in ("true", "false") or (
        text(node) in ("min", "max") and re.fullmatch(r"Math\.\w+(?:\(.*)?", text(node.parent), re.DOTALL)
    ):
        yield put(node, _SWAPPED[text(node)])
    elif node.type in _WHOLE_NUMBERS and re.fullmatch(r"0|[1-9]\d{0,8}", text(node)):
        yield put(node, str(int(text(node)) + 1))
    elif node.type in _STRINGS and parent not in ("expression_statement", "literal_type") and text(node)[:3] != '"""':
        yield put(node, f"{text(node)[0]}XX{text(node)[1:]}")
    elif node.type in ("if_statement", "ternary_expression") and (condition := node.child_by_field_name("condition")):
        yield put(condition, f"(!({text(condition)}))")
    elif node.type == "expression_statement" and "block" in parent and "(" in text(node):
        yield put(node, f"if (false) {{ {text(node)}\n}}")
