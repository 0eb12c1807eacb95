"""Reads Python tests, to find those with an assertion that can fail."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence

from shellproof.grading.patch.python_claims import Function, Scope, claim_of, last_name
from shellproof.grading.patch.reading import Reading

_EXPECTS = re.compile(r"raises|warns|deprecated_call|assert(?:Raises|Warns|Logs|NoLogs)\w*")
_MOCK_ASSERTION = re.compile(r"assert_(?:called|not_called|any_|has_|awaited|not_awaited)\w*")
_CATCHES_ASSERTIONS = re.compile(r"\b(?:AssertionError|Exception|BaseException)\b")
_NOT_THE_SUBJECT = re.compile(rf"assert[A-Z]\w*|{_MOCK_ASSERTION.pattern}|patch|object|setattr|\w*Mock|create_autospec")

# An assertion, and whether it is meaningful.
Found = tuple[ast.stmt | ast.expr, bool]
Helpers = Mapping[str, tuple[Function, ast.Module]]


def parse(source: bytes) -> ast.Module | None:
    """None for a syntax error, which the real interpreter then reports, and for syntax newer than ours."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _functions(body: Sequence[ast.stmt], owners: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Function]]:
    for node in body:
        if isinstance(node, Function):
            yield owners, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node.body, (*owners, node.name))
        elif isinstance(node, ast.If | ast.Try | ast.With):
            yield from _functions([*node.body, *getattr(node, "orelse", ())], owners)


def read_tests(modules: Mapping[str, ast.Module], wanted: set[str]) -> list[Reading]:
    """Reads the functions with those names. Assertions in the helpers that they call count as their own."""
    helpers = {each.name: (each, module) for module in modules.values() for _, each in _functions(module.body)}
    readings = {}
    for path, module in modules.items():
        near = helpers | {each.name: (each, module) for _, each in _functions(module.body)}
        for owners, function in _functions(module.body):
            if function.name in wanted:
                # As in Python, a later definition replaces an earlier one.
                readings[path, owners, function.name] = _read(path, owners, function, _Search(function, module, near))
    return list(readings.values())


def _read(path: str, owners: tuple[str, ...], function: Function, search: "_Search") -> Reading:
    found = list(search.within(function.body))
    good = [node for node, meaningful in found if meaningful]
    excuses = [each for each in function.decorator_list if last_name(each) in ("xfail", "expectedFailure")]
    if shown := [*excuses, *good, *(node for node, _ in found)]:
        quote = f"{path}:{shown[0].lineno}: {ast.unparse(shown[0]).splitlines()[0]}"
    else:
        quote = f"{path}:{function.lineno}: {function.name} has no assertion that can fail"
    mocked = not good and any(map(search.scope.is_mock_call, ast.walk(function)))
    return Reading(path, owners, function.name, 0 if excuses else len(good), quote, mocked)


class _Search:
    def __init__(
        self, function: Function, module: ast.Module, helpers: Helpers, seen: dict[str, list[Found]] | None = None
    ) -> None:
        self.scope = Scope(function, module)
        self._function = function
        self._helpers = helpers
        # A helper is searched once for each test, so helpers may call each other.
        self._seen = {function.name: []} if seen is None else seen

    def within(self, body: Sequence[ast.stmt]) -> Iterator[Found]:
        """The assertions that can be reached, and whose failure would fail the test."""
        for node in body:
            yield from self._statement(node)
            if isinstance(node, ast.Return | ast.Raise | ast.Continue | ast.Break):
                return

    def _statement(self, node: ast.stmt) -> Iterator[Found]:
        match node:
            case ast.Assert(ast.Constant(value)):
                yield node, not value
            case ast.Assert(claim):
                yield node, self.scope.is_meaningful(claim)
            case ast.Raise(ast.expr() as error) if last_name(error) == "AssertionError":
                yield node, True
            case ast.If(ast.Constant(value), body, otherwise) | ast.While(ast.Constant(value), body, otherwise):
                yield from self.within(body if value else otherwise)
            case ast.For(iter=ast.List([]) | ast.Tuple([])):
                return
            case ast.Try(body, handlers, otherwise, final):
                swallowed = any(map(_swallows, handlers))
                yield from ((each, good and not swallowed) for each, good in self.within(body))
                # Failing because the code raised is what a test with no assertion does anyway.
                for handler in handlers:
                    yield from ((each, good and not _just_fails(each)) for each, good in self.within(handler.body))
                yield from self.within([*otherwise, *final])
            case ast.With(items, body) | ast.AsyncWith(items, body):
                managers = [item.context_expr for item in items]
                muted = any(
                    re.fullmatch("suppress|raises", last_name(each)) and _CATCHES_ASSERTIONS.search(ast.unparse(each))
                    for each in managers
                )
                for manager in managers:
                    yield from self._calls(manager, body)
                yield from ((each, good and not muted) for each, good in self.within(body))
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                used = any(isinstance(each, ast.Name) and each.id == name for each in ast.walk(self._function))
                yield from self.within(node.body if used or node.decorator_list else ())
            case ast.Match(cases=cases):
                for branch in cases:
                    yield from self.within(branch.body)
            case _ if hasattr(node, "body"):
                yield from self.within(node.body)
                yield from self.within(getattr(node, "orelse", ()))
            case _:
                yield from self._calls(node, [node])

    def _calls(self, node: ast.AST, governed: Sequence[ast.stmt]) -> Iterator[Found]:
        for call in (each for each in ast.walk(node) if isinstance(each, ast.Call)):
            name = last_name(call)
            if _EXPECTS.fullmatch(name):
                vague = not call.keywords and list(map(last_name, call.args)) in (["Exception"], ["BaseException"])
                yield call, not vague and not all(map(self._does_nothing_real, governed))
            elif _MOCK_ASSERTION.fullmatch(name):
                yield call, not self._does_nothing_real(self._function)
            elif name in self._helpers:
                if inner := self._in_helper(name):
                    yield call, any(good for _, good in inner)
            elif name.startswith("assert"):
                claim = claim_of(call)
                yield call, claim is not None and self.scope.is_meaningful(claim)
            elif _just_fails(call):
                yield call, True

    def _in_helper(self, name: str) -> list[Found]:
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
