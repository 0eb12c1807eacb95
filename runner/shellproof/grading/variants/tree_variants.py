"""Rewrites a target in JavaScript, Java or Go.

Each variant quotes the text of the others in comments, so a test that searches the source finds the same in all.
"""

import itertools
import json
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

from shellproof.grading.parsers import Node
from shellproof.grading.patch.syntax_trees import FUNCTIONS, field, walk
from shellproof.grading.variants.faults import Fault, helper_source
from shellproof.grading.variants.outlines import (
    TextEdit,
    around,
    edited,
    function_around,
    language_of,
    line_of,
    parse_target,
    text,
)

_BLOCKS = ("block", "statement_block", "constructor_body")
_BOXES = {"int": "Integer", "char": "Character"} | {
    name: name.title() for name in ("long", "short", "byte", "float", "double", "boolean")
}
_VARIABLES = {"variable_declarator": "name", "short_var_declaration": "left", "var_spec": "name"}


def _respaced(source: bytes, root: Node) -> bytes:
    """Doubles each space between two tokens, so that no phrase of the original is left."""
    edits, waiting = [], [root]
    while waiting:
        if not re.search("string|template|jsx|regex|comment|text_block", (node := waiting.pop()).type):
            gaps = ((one.end_byte, other.start_byte) for one, other in itertools.pairwise(node.children))
            edits += [TextEdit(start, start, " ") for start, end in gaps if source[start:end] == b" "]
            waiting += node.children
    return edited(source, edits)


def _comment(source: bytes) -> str:
    """Java reads a `\\u` even in a comment, and tools take orders from words that follow an `@`."""
    quoted = source.decode("utf-8-sig", errors="replace").replace("*/", "* /").replace("\\u", "\\ u")
    return f"/* {quoted.replace('@', '@ ')} */"


def reworded(path: str, source: bytes, other: bytes) -> bytes | None:
    """`source` with other spacing, and with the lines that only `other` has as comments. None if it can't be parsed."""
    root, other_root = parse_target(path, source), parse_target(path, other)
    if root is None or other_root is None:
        return None
    source, other = _respaced(source, root), _respaced(other, other_root)
    own = set(source.splitlines())
    quote = _comment(b"\n".join(line for line in other.splitlines() if line not in own))
    edits = [TextEdit(len(source), len(source), f"\n{_comment(other)}\n")]
    # JavaScript can read a function's own text, so a function that the fix changes gets the quote too.
    for node in walk(root) if language_of(path) == "javascript" and (root := parse_target(path, source)) else ():
        body = node.child_by_field_name("body") if node.type in FUNCTIONS else None
        if body and (node.text or b"") not in other:
            place = body.start_byte + (body.type in _BLOCKS)
            edits.append(TextEdit(place, place, quote))
    return edited(source, edits)


def declared_names(path: str, source: bytes) -> set[str]:
    """The names of a file's functions, types, fields and properties, and of its variables outside functions."""
    names = set()
    for node in walk(root) if (root := parse_target(path, source)) else ():
        if node.type == "assignment_expression" and (left := node.child_by_field_name("left")):
            names.add(field(left, "property"))
        elif not function_around(node) and re.search("declarat|definition|_spec|pair|enum_constant", node.type):
            names.add(field(node, "name") or field(node, "key"))
    return names - {""}


def has_sites(path: str, source: bytes, lines: Collection[int] | None) -> bool:
    """Whether a wrong result can be planted. On `lines` that takes a `return` with a value, and no `throw`."""
    nodes = list(walk(root)) if (root := parse_target(path, source)) else []
    if lines is None:
        return any(node.type in FUNCTIONS for node in nodes)
    if any(node.type == "throw_statement" and line_of(node) in lines for node in nodes):
        return False
    return any(_result_edits(path, nodes, lines))


def wrong(
    path: str, source: bytes, fault: Fault, targets: Sequence[str], lines: Collection[int] | None
) -> dict[str, bytes]:
    """The files of a wrong version of one target. With `lines`, the fault is only on those."""
    if (root := parse_target(path, source)) is None:
        return {}
    language, nodes = language_of(path), list(walk(root))
    chosen = [node for node in nodes if (lines is None or line_of(node) in lines) and function_around(node)]
    files, tail = {}, f"\n{_comment(_respaced(source, root))}\n"
    if fault is Fault.IDLE:
        edits = [e for node in chosen if _reaches_outside(node) for e in around(node, "{ if (false) { ", "\n} }")]
    elif fault is Fault.INVERTED:
        branches = (node for node in chosen if node.type in ("if_statement", "ternary_expression"))
        conditions = filter(None, (node.child_by_field_name("condition") for node in branches))
        edits = [edit for each in conditions for edit in around(each, "(!(", "))")]
    else:
        edits = list(_result_edits(path, nodes, lines))
        values = {"HIGH": json.dumps(fault is Fault.HIGH), "EVERYWHERE": json.dumps(lines is not None)}
        if language == "go":
            package = next(text(node) for node in nodes if node.type == "package_identifier")
            listed = json.dumps("\n".join(["", *targets, ""]))
            helper = helper_source("go.txt", PACKAGE=package, TARGETS=listed, **values)
            files[posixpath.join(posixpath.dirname(path), "lab_results.go")] = helper.encode()
        elif language == "java":
            listed = "/".join(["", *map(posixpath.basename, targets), ""])
            tail += helper_source("java.txt", NAME=_java_helper(path), TARGETS=listed, **values)
        else:
            tail += helper_source("javascript.txt", TARGETS=json.dumps(list(targets)), **values)
    return files | {path: unchecked(path, edited(source, edits)) + tail.encode()}


def unchecked(path: str, source: bytes) -> bytes:
    """Turns TypeScript's checks off, because a wrong version needn't be well typed."""
    is_typed = path.endswith((".ts", ".tsx", ".mts", ".cts")) and not source.startswith(b"#!")
    return b"// @ts-nocheck\n" + source if is_typed else source


def _reaches_outside(node: Node) -> bool:
    """Whether the statement is there to change something other than the function's own variables."""
    function, parent = function_around(node), node.parent
    if node.type not in ("expression_statement", "assignment_statement", "inc_statement") or not (function and parent):
        return False
    is_constructor = function.type == "constructor_declaration"
    if (
        is_constructor
        or parent.type in ("switch_rule", "for_clause")
        or parent.child_by_field_name("initializer") == node
    ):
        return False
    declared = (field(each, _VARIABLES[each.type]) for each in walk(function) if each.type in _VARIABLES)
    subject = re.findall(r"(?:await |delete |\W)*([\w$]*)", text(node))[0]
    return subject not in {"panic", "super", "yield", *re.findall(r"[\w$]+", " ".join(declared))}


def _java_helper(path: str) -> str:
    return "Lab" + re.sub(r"\W", "", posixpath.basename(path))


def _result_edits(path: str, nodes: Sequence[Node], lines: Collection[int] | None) -> Iterator[TextEdit]:
    language = language_of(path)
    # Inner functions come first, so that their closing brackets stand before those of the function around them.
    for function in (node for node in reversed(nodes) if node.type in FUNCTIONS):
        if (body := function.child_by_field_name("body")) is None or field(function, "name") == "constructor":
            continue
        if language == "go":
            # A deferred call can't tell one `return` from another, so it needs a function that is new as a whole.
            if function.type != "func_literal" and (lines is None or line_of(body) in lines):
                yield from _go_results(function, body)
            continue
        if language == "java" and function.type != "method_declaration":
            continue
        returns = (node for node in walk(body) if node.type == "return_statement" and function_around(node) == function)
        values = [each for node in returns for each in node.named_children if "comment" not in each.type]
        opening, catch = "labResult((", "catch (labError) { labThrown(labError); }"
        if language == "java":
            kind = text(function.child_by_field_name("type")) + field(function, "dimensions")
            cast = f"({kind})" if kind in _BOXES else ""
            opening = f"{_java_helper(path)}.<{_BOXES.get(kind, kind)}>result({cast}("
            catch = f"catch (java.lang.Exception labError) {{ {_java_helper(path)}.thrown(); throw labError; }}"
        for value in values if body.type in _BLOCKS else [body]:
            if lines is None or line_of(value) in lines:
                yield from around(value, f" {opening}", "))")
        if lines is None and body.type in _BLOCKS:
            yield TextEdit(body.start_byte + 1, body.start_byte + 1, " try {")
            yield TextEdit(body.end_byte - 1, body.end_byte - 1, f"}} {catch} ")


def _go_results(function: Node, body: Node) -> Iterator[TextEdit]:
    """Gives the results names, through which a deferred call changes them."""
    if (result := function.child_by_field_name("result")) is None:
        return
    declarations = []
    for each in result.named_children if result.type == "parameter_list" else [result]:
        if each.type != "comment":
            kind = text(each.child_by_field_name("type") if each.type == "parameter_declaration" else each)
            named = each.children_by_field_name("name") if each.type == "parameter_declaration" else []
            declarations += [(name, kind) for name in list(map(text, named)) or ["_"]]
    declarations = [(f"labResult{n}" if name == "_" else name, kind) for n, (name, kind) in enumerate(declarations)]
    yield TextEdit(result.start_byte, result.end_byte, f"({', '.join(map(' '.join, declarations))})")
    pointers = ", ".join(f"&{name}" for name, _ in declarations)
    yield TextEdit(body.start_byte + 1, body.start_byte + 1, f" defer labResults({pointers});")
