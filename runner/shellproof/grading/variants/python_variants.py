"""Rewrites a Python target.

All the variants of a file have the same text and bytecode, but for the name of the one that is switched on. So a test
that inspects the code, and doesn't run it, can't tell them apart.
"""

import ast
import copy
import difflib
import io
import itertools
import tokenize
from collections.abc import Collection, Iterator, Sequence

from shellproof.files.python_source import parse_python
from shellproof.grading.patch.python_claims import Function
from shellproof.grading.patch.python_tests import parse
from shellproof.grading.variants.faults import helper_source

# The variants that aren't a `Fault`.
REWORDED, UNDONE = "REWORDED", "UNDONE"
_LAB = "_lab"


def variant(
    path: str, fixed: bytes, buggy: bytes | None, mode: str, lines: Collection[int] | None = None
) -> bytes | None:
    """The target with one variant switched on. With `lines`, a fault is only on those. None if it can't be parsed."""
    try:
        source = _rewrite(path, fixed, buggy, mode, lines)
    except RecursionError:
        return None
    # A test may run the target as a script.
    return source and b"".join(line for line in fixed.splitlines(keepends=True)[:1] if line[:2] == b"#!") + source


def _rewrite(path: str, fixed: bytes, buggy: bytes | None, mode: str, lines: Collection[int] | None) -> bytes | None:
    module, old = (copy.deepcopy(parse(source)) for source in (fixed, fixed if buggy is None else buggy))
    if module is None or old is None:
        return None
    start = _end_of_header(module.body)
    if lines is None:
        is_package = path.endswith("__init__.py")
        known = None if is_package else {word for node in ast.walk(old) for word in _names_at(node)}
        module.body[start:] = _merge(old.body[_end_of_header(old.body) :], module.body[start:], known)
    _Faults(lines).visit(module)
    # The bytes hide the helper's words from a test that searches the file for the absence of some word.
    helper = helper_source("python.txt").encode().hex()
    module.body[start:start] = parse_python(
        f"{_LAB} = __import__('types').ModuleType('lab')\n"
        f"{_LAB}.MODE = {mode.ljust(len(REWORDED))!r}.strip()\n"
        f"__import__('builtins').exec(b''.fromhex({helper!r}), {_LAB}.__dict__)"
    ).body
    return _respaced(ast.unparse(ast.fix_missing_locations(module)) + "\n").encode()


def has_sites(source: bytes, lines: Collection[int] | None) -> bool:
    """Whether a wrong result can be planted. On `lines` that takes a `return` with a value, and no `raise`."""
    nodes = list(ast.walk(module)) if (module := parse(source)) else []
    if lines is None:
        return any(isinstance(node, Function) for node in nodes)
    found = [node for node in nodes if isinstance(node, ast.Return | ast.Raise) and node.lineno in lines]
    return all(isinstance(node, ast.Return) for node in found) and any(map(_gives_value, found))


def _end_of_header(body: Sequence[ast.stmt]) -> int:
    """A docstring and the imports from `__future__` must stay first."""

    def is_header(node: ast.stmt) -> bool:
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        return is_text or (isinstance(node, ast.ImportFrom) and node.module == "__future__")

    return len(list(itertools.takewhile(is_header, body)))


def _is_on(mode: str) -> ast.expr:
    return _expression(f"{_LAB}.MODE == {mode!r}")


def _names_at(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            yield name
        case ast.ClassDef(name):
            yield name
        case ast.alias(name, other):
            yield (other or name).partition(".")[0]


def _defines(node: ast.stmt) -> list[str]:
    match node:
        case ast.Import(names) | ast.ImportFrom(names=names):
            return [name for alias in names for name in _names_at(alias)]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return list(_names_at(node))


def _merge(old: Sequence[ast.stmt], new: Sequence[ast.stmt], known: set[str] | None) -> list[ast.stmt]:
    """Statements that act as `old` when the fix is undone, and as `new` otherwise.

    A name that the fix adds exists either way, unless it is among the `known`. With None, a new name may change
    behaviour by itself, as an override or an export does, so it is undone too.
    """

    def key(node: ast.stmt) -> str:
        return node.name if isinstance(node, Function | ast.ClassDef) else ast.dump(node)

    merged: list[ast.stmt] = []
    matcher = difflib.SequenceMatcher(None, list(map(key, old)), list(map(key, new)), autojunk=False)
    for kind, a, b, c, d in matcher.get_opcodes():
        if kind == "equal":
            merged += (_merge_one(was, now, known) for was, now in zip(old[a:b], new[c:d], strict=True))
            continue
        merged += [_either(old[a:b], [])] if a < b else []
        for node in new[c:d]:
            names = _defines(node)
            is_fresh = known is not None and names and not any(name in known or name[:2] == "__" for name in names)
            merged.append(node if is_fresh else _either([], [node]))
    return merged


def _either(old: Sequence[ast.stmt], new: Sequence[ast.stmt]) -> ast.stmt:
    return ast.If(_is_on(UNDONE), list(old) or [ast.Pass()], list(new))


def _merge_one(was: ast.stmt, now: ast.stmt, known: set[str] | None) -> ast.stmt:
    def outline(node: Function | ast.ClassDef) -> str:
        bare = copy.copy(node)
        bare.body = []
        return ast.dump(bare)

    if ast.dump(was) == ast.dump(now):
        return now
    assert isinstance(was, Function | ast.ClassDef) and isinstance(now, Function | ast.ClassDef)
    if outline(was) != outline(now):
        return _either([was], [now])
    old, start = was.body[_end_of_header(was.body) :], _end_of_header(now.body)
    if isinstance(now, ast.ClassDef):
        now.body[start:] = _merge(old, now.body[start:], None if now.bases or now.decorator_list else known)
    elif _can_share_a_scope(was, now):
        now.body[start:] = [_either(old, now.body[start:])]
    else:
        return _either([was], [now])
    return now


def _own_nodes(function: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(function):
        yield child
        if not isinstance(child, Function | ast.Lambda | ast.ClassDef):
            yield from _own_nodes(child)


def _locals(function: ast.AST) -> set[str]:
    stores = (node for node in _own_nodes(function) if isinstance(getattr(node, "ctx", None), ast.Store))
    named = (node for node in _own_nodes(function) if isinstance(node, ast.alias | Function | ast.ClassDef))
    return {node.id for node in stores if isinstance(node, ast.Name)} | {n for node in named for n in _names_at(node)}


def _can_share_a_scope(was: ast.AST, now: ast.AST) -> bool:
    """Two bodies can't if one would turn the other into a generator, or turn its global name into a local one."""
    for one, other in ((was, now), (now, was)):
        used = {node.id for node in ast.walk(other) if isinstance(node, ast.Name)}
        if (_locals(one) - _locals(other)) & used or any(isinstance(node, ast.Global) for node in _own_nodes(one)):
            return False
    return len({any(isinstance(n, ast.Yield | ast.YieldFrom) for n in _own_nodes(each)) for each in (was, now)}) == 1


def _gives_value(node: ast.AST) -> bool:
    return isinstance(node, ast.Yield | ast.YieldFrom) or (isinstance(node, ast.Return) and node.value is not None)


class _Faults(ast.NodeTransformer):
    """Plants every fault, each behind its switch."""

    def __init__(self, lines: Collection[int] | None) -> None:
        self._lines = lines
        # The variables of each function around the current node.
        self._scopes: list[set[str]] = []

    def _is_chosen(self, node: ast.stmt | ast.expr) -> bool:
        return bool(self._scopes) and (self._lines is None or getattr(node, "lineno", 0) in self._lines)

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, Function):
            self._scopes.append(_locals(node))
            self.generic_visit(node)
            self._scopes.pop()
            if self._lines is None and not self._scopes:
                has_value = any(map(_gives_value, _own_nodes(node)))
                node.decorator_list.append(_expression(f"{_LAB}.results({has_value})"))
            return node
        self.generic_visit(node)
        if not isinstance(node, ast.stmt | ast.expr) or not self._is_chosen(node):
            return node
        if isinstance(node, ast.Return) and node.value and self._lines is not None:
            node.value = ast.Call(_expression(f"{_LAB}.at_return"), [node.value], [])
        elif isinstance(node, ast.If | ast.IfExp) and ast.dump(node.test) != ast.dump(_is_on(UNDONE)):
            node.test = ast.Compare(ast.UnaryOp(ast.Not(), node.test), [ast.Eq()], [_is_on("INVERTED")])
        elif isinstance(node, ast.stmt) and self._reaches_outside(node):
            return ast.If(ast.UnaryOp(ast.Not(), _is_on("IDLE")), [node], [])
        return node

    def _reaches_outside(self, node: ast.stmt) -> bool:
        """Whether the statement is there to change something other than the function's own variables."""
        match node:
            case ast.Expr(ast.Call(subject) | ast.Await(ast.Call(subject))) | ast.AugAssign(subject):
                pass
            case ast.Assign([ast.Attribute() | ast.Subscript() as subject]) | ast.Delete([subject]):
                pass
            case ast.With() | ast.AsyncWith():
                return not any(map(_gives_value, ast.walk(node))) and not _locals(ast.Module(node.body, []))
            case _:
                return False
        while isinstance(subject, ast.Attribute | ast.Subscript):
            subject = subject.value
        return not (isinstance(subject, ast.Name) and subject.id in self._scopes[-1])


def _respaced(source: str) -> str:
    """Doubles each space between two tokens, so that no phrase of the original is left."""
    lines = source.split("\n")
    pairs = itertools.pairwise(tokenize.generate_tokens(io.StringIO(source).readline))
    gaps = [one.end for one, other in pairs if other.start == (one.end[0], one.end[1] + 1)]
    for row, column in reversed(gaps):
        if lines[row - 1][column : column + 1] == " ":
            lines[row - 1] = f"{lines[row - 1][:column]} {lines[row - 1][column:]}"
    return "\n".join(lines)


def _expression(text: str) -> ast.expr:
    (statement,) = parse_python(text).body
    assert isinstance(statement, ast.Expr)
    return statement.value
