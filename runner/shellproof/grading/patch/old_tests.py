"""Checks that a patch only adds to the tests that were there. Comments and layout may change."""

import ast
import re
from collections.abc import Iterator, Sequence

from shellproof.grading.patch import java_tests
from shellproof.grading.patch.python_claims import Function, last_name
from shellproof.grading.patch.python_tests import parse
from shellproof.grading.records import Rejected
from shellproof.grading.trees import Files, text_of

_WAYS_OUT = re.compile(r"\b(?:return|skip|skipTest|xfail|exit|assume\w*|abort)\b")


def check_old_tests(changes: Files, snapshot: Files) -> None:
    for path, new in changes.items():
        if (old := snapshot.get(path)) is None or not old.data.strip():
            continue
        if new.kind == "absent":
            raise Rejected("old-tests", "regression", f"deletes {path}")
        trees = [parse(file.data) for file in (old, new)] if path.endswith(".py") else [None, None]
        if trees[0] and trees[1]:
            losses = _python_losses(trees[0], trees[1])
        elif path.endswith(".java"):
            losses = _java_losses(text_of(old), text_of(new))
        else:
            losses = _line_losses(text_of(old), text_of(new))
        for line, what in losses:
            raise Rejected("old-tests", "regression", f"{path}:{line}: {what}")


def _line_losses(old: str, new: str) -> Iterator[tuple[int, str]]:
    remaining = iter("".join(line.split()).rstrip(",") for line in new.split("\n"))
    for number, line in enumerate(old.split("\n"), 1):
        is_import = re.match(r"\s*(?:import|from|use|using)\b", line)
        if line.strip() and not is_import and "".join(line.split()).rstrip(",") not in remaining:
            yield number, f"removes or changes `{line.strip()}`"


def _java_losses(old: str, new: str) -> Iterator[tuple[int, str]]:
    yield from _line_losses(*(java_tests.without_comments(source, keep_text=True) for source in (old, new)))
    before, after = java_tests.without_comments(old), java_tests.without_comments(new)
    bodies = [(method.name, "".join(after[method.start : method.end].split())) for method in java_tests.methods(after)]
    for method in java_tests.methods(before):
        body = "".join(before[method.start : method.end].split())
        if not any(name == method.name and now.startswith(body) for name, now in bodies):
            yield old.count("\n", 0, method.start) + 1, f"changes {method.name} other than by adding to its end"


def _python_losses(old: ast.Module, new: ast.Module) -> Iterator[tuple[int, str]]:
    yield from _block_losses(old.body, new.body)
    before, after = _origins(old), _origins(new)
    used = {node.id for node in ast.walk(old) if isinstance(node, ast.Name)}
    for name, (origin, _) in before.items():
        if name in used and name in after and after[name][0] != origin:
            yield after[name][1], f"gives `{name}`, which the old tests use, a new meaning"


def _origins(module: ast.Module) -> dict[str, tuple[str, int]]:
    """Where each global name last gets its value."""
    origins = {}
    for node in module.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                origins[alias.asname or alias.name] = f"{getattr(node, 'module', '')} {alias.name}", node.lineno
        elif isinstance(node, Function | ast.ClassDef):
            origins[node.name] = "defined", node.lineno
        elif isinstance(node, ast.Assign):
            origins |= {last_name(target): ("assigned", node.lineno) for target in node.targets}
    return origins


def _code(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    idle = (ast.Import, ast.ImportFrom, ast.Pass)
    return [
        node
        for node in body
        if not isinstance(node, idle) and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]


def _block_losses(old: Sequence[ast.stmt], new: Sequence[ast.stmt]) -> Iterator[tuple[int, str]]:
    named = {node.name: node for node in new if isinstance(node, Function | ast.ClassDef)}
    last = {node.name: node for node in old if isinstance(node, Function | ast.ClassDef)}
    for node in _code(old):
        if not isinstance(node, Function | ast.ClassDef):
            if not any(_extends(node, each) for each in new):
                yield node.lineno, f"removes or changes `{ast.unparse(node).splitlines()[0]}`"
        elif last[node.name] is not node:
            continue
        elif type(now := named.get(node.name)) is not type(node) or now is None:
            yield node.lineno, f"removes {node.name}"
        elif not _extends(node.decorator_list, now.decorator_list):
            yield now.lineno, f"changes the decorators of {node.name}"
        elif isinstance(node, ast.ClassDef):
            yield from _block_losses(node.body, now.body)
        else:
            yield from _body_losses(node.name, _code(node.body), _code(now.body))


def _body_losses(name: str, old: list[ast.stmt], new: list[ast.stmt]) -> Iterator[tuple[int, str]]:
    """Between the old statements only assertions and new names may appear; after them, anything."""
    old_names = {part.id for node in old for part in ast.walk(node) if isinstance(part, ast.Name)}
    remaining = iter(new)
    for node in old:
        if not any(ast.dump(each) == ast.dump(node) for each in new):
            yield node.lineno, f"removes or changes `{ast.unparse(node).splitlines()[0]}` in {name}"
        for now in remaining:
            if ast.dump(now) == ast.dump(node):
                break
            stored = {p.id for p in ast.walk(now) if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)}
            text = ast.unparse(now)
            asserts = re.match(r"(?:self\.)?assert", text)
            if not asserts and (not stored or stored & old_names or _WAYS_OUT.search(text)):
                yield now.lineno, f"puts `{text.splitlines()[0]}` ahead of the old checks in {name}"
        else:
            yield node.lineno, f"reorders {name}"


def _extends(old: object, new: object) -> bool:
    """Whether `new` is `old`, but for more items in its lists: a table of parameters may grow."""
    if isinstance(old, ast.List) and isinstance(new, ast.List):
        items = iter(map(ast.dump, new.elts))
        return all(ast.dump(item) in items for item in old.elts)
    if isinstance(old, ast.AST) and type(old) is type(new):
        return all(_extends(value, getattr(new, field, None)) for field, value in ast.iter_fields(old))
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_extends, old, new))
    return type(old) is type(new) and old == new
