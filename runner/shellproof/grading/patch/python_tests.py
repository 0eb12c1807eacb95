"""Reads Python tests, to find their assertions and whether those can fail."""

import ast
import copy
import functools
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from shellproof.files.python_source import parse_python
from shellproof.grading.patch.python_claims import Function, FunctionScope, bindings, claim_of, last_name, strength_of
from shellproof.grading.patch.reading import Claim, Reading, Strength, inline

_EXPECTS = re.compile(r"raises|warns|deprecated_call|assert(?:Raises|Warns|Logs|NoLogs)\w*")
_MOCK_ASSERTION = re.compile(r"assert_(?:called|not_called|any_|has_|awaited|not_awaited)\w*")
_CATCHES_ASSERTIONS = re.compile(r"\b(?:AssertionError|Exception|BaseException)\b")
_NOT_THE_SUBJECT = re.compile(rf"assert[A-Z]\w*|{_MOCK_ASSERTION.pattern}|patch|object|setattr|\w*Mock|create_autospec")
_COMPARES_WHOLE = re.compile(r"(?i)(?<!not)(?<!not_)equals?$|allclose|_with$")

Helpers = Mapping[str, tuple[Function, ast.Module]]


class Asserted(NamedTuple):
    node: ast.stmt | ast.expr
    strength: Strength
    # What it claims, where that says it better than the node does.
    claim: Sequence[ast.AST] = ()

    def at_most(self, strength: Strength) -> "Asserted":
        return self._replace(strength=min(self.strength, strength))


@functools.lru_cache(maxsize=512)
def parse(source: bytes) -> ast.Module | None:
    """None for a syntax error, which the real interpreter then reports, and for syntax newer than ours."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_python(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _definitions(
    body: Sequence[ast.stmt], classes: tuple[ast.ClassDef, ...] = ()
) -> Iterator[tuple[tuple[ast.ClassDef, ...], ast.stmt]]:
    """The statements outside any function, with the classes around each."""
    for node in body:
        if isinstance(node, ast.If | ast.Try | ast.With):
            yield from _definitions([*node.body, *getattr(node, "orelse", ())], classes)
        else:
            yield classes, node
            if isinstance(node, ast.ClassDef):
                yield from _definitions(node.body, (*classes, node))


def _functions(module: ast.Module) -> Helpers:
    return {node.name: (node, module) for _, node in _definitions(module.body) if isinstance(node, Function)}


class Project:
    """The parsed test files, by path. A test may call a helper in any of them."""

    def __init__(self, modules: Mapping[str, ast.Module]) -> None:
        self.modules = modules
        self.helpers = {name: each for module in modules.values() for name, each in _functions(module).items()}


def read_file(path: str, project: Project) -> list[Reading]:
    """Reads every test, helper and table of a file. A call to a helper that asserts counts as an assertion."""
    module = project.modules[path]
    helpers = project.helpers | dict(_functions(module))
    readings = {}
    for classes, node in _definitions(module.body):
        owners = tuple(each.name for each in classes)
        if isinstance(node, Function):
            reading = _read_function(path, classes, node, _Search(node, module, helpers))
        elif isinstance(node, ast.ClassDef):
            head = " ".join(map(ast.unparse, (*node.decorator_list, *node.bases)))
            rows = sum(map(_rows, node.decorator_list))
            reading = Reading(path, owners, node.name, 0, "", kind="table", line=node.lineno, source=head, rows=rows)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            name, source = (
                last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target),
                ast.unparse(node),
            )
            rows = _rows(node.value)
            reading = Reading(path, owners, name, 0, "", kind="table", line=node.lineno, source=source, rows=rows)
        else:
            continue
        # As in Python, a later definition replaces an earlier one.
        readings[owners, reading.name] = reading
    return list(readings.values())


def shadowed_imports(old: bytes, new: bytes) -> Iterator[tuple[int, str]]:
    """The line and name of each definition in `new` that hides something which `old` imported."""
    before, after = (_origins(parse(source)) for source in (old, new))
    for name, node in after.items():
        if isinstance(before.get(name), ast.alias) and not isinstance(node, ast.alias):
            yield node.lineno, name


def _origins(module: ast.Module | None) -> dict[str, ast.stmt | ast.alias]:
    """Where each global name last gets its value."""
    origins: dict[str, ast.stmt | ast.alias] = {}
    for node in module.body if module else ():
        if isinstance(node, ast.Import | ast.ImportFrom):
            origins |= {alias.asname or alias.name: alias for alias in node.names}
        elif isinstance(node, Function | ast.ClassDef):
            origins[node.name] = node
        elif isinstance(node, ast.Assign):
            origins |= {target.id: node for target in node.targets if isinstance(target, ast.Name)}
    return origins


def _rows(node: ast.expr) -> int:
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(values=items):
            return len(items)
        case ast.Call(args=[_, values, *_]) if last_name(node) == "parametrize":
            return _rows(values)
        case ast.Call(keywords=keywords):
            return sum(_rows(each.value) for each in keywords if each.arg in ("params", "argvalues"))
    return 0


def _exits(node: ast.AST) -> int:
    inner = (child for child in ast.iter_child_nodes(node) if not isinstance(child, Function | ast.expr))
    # Only one handler runs, so splitting one in two adds no way out.
    handlers = list(map(_exits, getattr(node, "handlers", ())))
    others = sum(_exits(each) for each in inner if not isinstance(each, ast.ExceptHandler))
    return isinstance(node, ast.Return | ast.Continue | ast.Break) + others + max(handlers, default=0)


def _read_function(path: str, classes: Sequence[ast.ClassDef], function: Function, search: "_Search") -> Reading:
    decorators = [each for holder in (*classes, function) for each in getattr(holder, "decorator_list", ())]
    excuses = [each for each in decorators if last_name(each) in ("xfail", "expectedFailure")]
    found = [each.at_most(Strength.SHAPE) if excuses else each for each in search.within(function.body)]
    good = [each.node for each in found if each.strength > Strength.SHAPE]
    if shown := [*excuses, *good, *(each.node for each in found)]:
        quote = f"{path}:{shown[0].lineno}: {ast.unparse(shown[0]).splitlines()[0]}"
    else:
        quote = f"{path}:{function.lineno}: {function.name} has no assertion that can fail"
    nodes = list(ast.walk(function))
    values = sorted((value.end_lineno or 0, name, ast.unparse(value)) for name, value in bindings(nodes))

    def check(each: Asserted) -> Claim:
        line = each.node.lineno
        text = inline("; ".join(map(ast.unparse, each.claim or [each.node])), (v[1:] for v in values if v[0] < line))
        return Claim(text, each.strength, line, ast.unparse(each.node).splitlines()[0])

    bare = copy.copy(function)
    bare.body = function.body[bool(ast.get_docstring(function)) :] or [ast.Pass()]
    loops = [node.iter for node in nodes if isinstance(node, ast.For)]
    return Reading(
        path,
        tuple(each.name for each in classes),
        function.name,
        len(good),
        quote,
        mocked=not good and any(map(search.scope.is_mock_call, nodes)),
        kind="test" if function.name.startswith("test") else "helper",
        line=function.lineno,
        source=ast.unparse(bare),
        checks=tuple(map(check, found)),
        rows=sum(map(_rows, (*function.decorator_list, *loops))),
        exits=_exits(function),
    )


class _Search:
    """Finds the assertions of one function."""

    def __init__(
        self, function: Function, module: ast.Module, helpers: Helpers, seen: dict[str, list[Asserted]] | None = None
    ) -> None:
        self.scope = FunctionScope(function, module)
        self._function = function
        self._helpers = helpers
        # A helper is searched once for each test, so helpers may call each other.
        self._seen = {function.name: []} if seen is None else seen

    def within(self, body: Sequence[ast.stmt], most: Strength = Strength.DETAILED) -> Iterator[Asserted]:
        """The assertions that can be reached. None is stronger than `most`."""
        for node in body:
            yield from (each.at_most(most) for each in self._statement(node))
            if isinstance(node, ast.Return | ast.Raise | ast.Continue | ast.Break):
                return

    def _statement(self, node: ast.stmt) -> Iterator[Asserted]:
        match node:
            case ast.Assert(ast.Constant(value)):
                yield Asserted(node, Strength.SHAPE if value else Strength.EXACT)
            case ast.Assert(claim):
                yield from self._claims(node, claim)
            case ast.Raise(ast.expr() as error) if last_name(error) == "AssertionError":
                yield Asserted(node, Strength.EXACT)
            case ast.If(ast.Constant(value), body, otherwise) | ast.While(ast.Constant(value), body, otherwise):
                yield from self.within(body if value else otherwise)
            case ast.If(_, body, otherwise):
                for branch in (body, otherwise):
                    yield from self.within(branch, Strength.CONDITIONAL)
            case ast.For(iter=ast.List([]) | ast.Tuple([])):
                return
            case ast.Try(body, handlers, otherwise, final):
                yield from self.within(body, Strength.SHAPE if any(map(_swallows, handlers)) else Strength.DETAILED)
                # Failing because the code raised is what a test with no assertion does anyway.
                for each in (each for handler in handlers for each in self.within(handler.body)):
                    yield each.at_most(Strength.SHAPE if _just_fails(each.node) else Strength.CONDITIONAL)
                yield from self.within([*otherwise, *final])
            case ast.With(items, body) | ast.AsyncWith(items, body):
                managers = [item.context_expr for item in items]
                muted = any(
                    re.fullmatch("suppress|raises", last_name(each)) and _CATCHES_ASSERTIONS.search(ast.unparse(each))
                    for each in managers
                )
                for manager in managers:
                    yield from self._calls(manager, body)
                yield from self.within(body, Strength.SHAPE if muted else Strength.DETAILED)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                used = any(isinstance(each, ast.Name) and each.id == name for each in ast.walk(self._function))
                yield from self.within(node.body if used or node.decorator_list else ())
            case ast.Match(cases=cases):
                for branch_case in cases:
                    yield from self.within(branch_case.body, Strength.CONDITIONAL)
            case _ if hasattr(node, "body"):
                yield from self.within(node.body)
                yield from self.within(getattr(node, "orelse", ()))
            case _:
                yield from self._calls(node, [node])

    def _claims(self, node: ast.stmt | ast.expr, claim: ast.expr) -> Iterator[Asserted]:
        """`a and b` is two checks, so that dropping one of them shows."""
        for part in claim.values if isinstance(claim, ast.BoolOp) and isinstance(claim.op, ast.And) else [claim]:
            yield Asserted(node, strength_of(part) if self.scope.is_meaningful(part) else Strength.SHAPE, [part])

    def _calls(self, node: ast.AST, governed: Sequence[ast.stmt]) -> Iterator[Asserted]:
        for call in (each for each in ast.walk(node) if isinstance(each, ast.Call)):
            name = last_name(call)
            if _EXPECTS.fullmatch(name):
                yield Asserted(call, self._expectation(call, governed), [call, *(s for s in governed if s is not node)])
            elif _MOCK_ASSERTION.fullmatch(name):
                strength = Strength.EXACT if _COMPARES_WHOLE.search(name) else Strength.LOOSE
                yield Asserted(call, Strength.SHAPE if self._does_nothing_real(self._function) else strength)
            elif name in self._helpers:
                if inner := self._in_helper(name):
                    yield Asserted(call, max(each.strength for each in inner))
            elif name.startswith("assert"):
                claim = claim_of(call)
                if claim is None or not self.scope.is_meaningful(claim):
                    yield Asserted(call, Strength.SHAPE)
                elif isinstance(claim, ast.Compare | ast.BoolOp) and "Almost" not in name:
                    yield from self._claims(call, claim)
                else:
                    is_whole = _COMPARES_WHOLE.search(name) and "Almost" not in name
                    yield Asserted(call, Strength.EXACT if is_whole else Strength.LOOSE)
            elif _just_fails(call):
                yield Asserted(call, Strength.EXACT)

    def _expectation(self, call: ast.Call, governed: Sequence[ast.stmt]) -> Strength:
        """The strength of a call such as `pytest.raises`, around the statements that it governs."""
        is_vague = list(map(last_name, call.args)) in (["Exception"], ["BaseException"])
        if (is_vague and not call.keywords) or all(map(self._does_nothing_real, governed)):
            return Strength.SHAPE
        if is_vague or (call.args and isinstance(call.args[0], ast.Tuple)):
            return Strength.LOOSE
        has_message = "Regex" in last_name(call) or any(each.arg == "match" for each in call.keywords)
        return Strength.DETAILED if has_message else Strength.EXACT

    def _in_helper(self, name: str) -> list[Asserted]:
        if name not in self._seen:
            self._seen[name] = []
            helper, module = self._helpers[name]
            self._seen[name] = list(_Search(helper, module, self._helpers, self._seen).within(helper.body))
        return self._seen[name]

    def _does_nothing_real(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.Raise | ast.Pass):
            return True
        calls = [each for each in ast.walk(node) if isinstance(each, ast.Call)]
        if not calls:
            return self.scope.is_fixed(node)
        real = [c for c in calls if not self.scope.is_fixed(c) and not _NOT_THE_SUBJECT.fullmatch(last_name(c))]
        return not real and not any(_EXPECTS.fullmatch(last_name(each)) and len(each.args) > 1 for each in calls)


def _just_fails(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) in ("pytest.fail", "self.fail", "fail")
    return isinstance(node, ast.Raise) or (isinstance(node, ast.Assert) and isinstance(node.test, ast.Constant))


def _swallows(handler: ast.ExceptHandler) -> bool:
    catches = handler.type is None or _CATCHES_ASSERTIONS.search(ast.unparse(handler.type))
    return bool(catches) and not any(map(_just_fails, ast.walk(handler)))
