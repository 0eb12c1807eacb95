"""Judges one Python assertion: could it tell right behaviour from wrong? When in doubt, it could."""

import ast
import functools
import re
from collections import Counter
from collections.abc import Iterator

from shellproof.grading.patch.reading import Strength

Function = ast.FunctionDef | ast.AsyncFunctionDef

_PURE = frozenset(
    {"len", "str", "int", "float", "bool", "sum", "min", "max", "abs", "sorted", "list", "tuple", "set", "dict"}
    | {"range", "round", "repr", "all", "any", "approx", "pytest", "math"}
)
_PARTIAL = frozenset({"len", "bool", "round", "approx"})
_SHAPE_ONLY = ("isinstance", "issubclass", "callable", "hasattr", "type")
READS_SOURCE = ("getsource", "getsourcelines", "getsourcefile", "__code__", "__doc__", "signature")
_PATCHERS = re.compile(r"(?:^|\.)(?:patch|patch\.object|setattr)$")
_MOCK_MAKERS = re.compile(r"Mock$|^create_autospec$|^patch$|^object$")
_UNITTEST_OPERATORS: dict[str, type[ast.cmpop]] = {
    "assertEqual": ast.Eq,
    "assertAlmostEqual": ast.Eq,
    "assertNotEqual": ast.NotEq,
    "assertIs": ast.Is,
    "assertIsNot": ast.IsNot,
    "assertGreaterEqual": ast.GtE,
    "assertLessEqual": ast.LtE,
    "assertGreater": ast.Gt,
    "assertLess": ast.Lt,
    "assertIn": ast.In,
    "assertNotIn": ast.NotIn,
}


def last_name(node: ast.AST) -> str:
    if isinstance(node, ast.Call):
        return last_name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def claim_of(call: ast.Call) -> ast.expr | None:
    """What a call such as `self.assertEqual(a, b)` claims, as an expression. None when it claims only a shape."""
    name, arguments = last_name(call), [*call.args, *(keyword.value for keyword in call.keywords)]
    if name in ("assertIsNotNone", "assertIsInstance", "assertNotIsInstance", "assertHasAttr") or not arguments:
        return None
    if name in _UNITTEST_OPERATORS and len(arguments) > 1:
        return ast.Compare(arguments[0], [_UNITTEST_OPERATORS[name]()], [arguments[1]])
    if name == "assertIsNone":
        return ast.Compare(arguments[0], [ast.Is()], [ast.Constant(None)])
    if name in ("assertTrue", "assertFalse"):
        return arguments[0] if name == "assertTrue" else ast.UnaryOp(ast.Not(), arguments[0])
    return ast.Call(ast.Name("all"), arguments, [])


def strength_of(claim: ast.expr) -> Strength:
    """For a claim that is meaningful: whether it pins down a whole value."""
    match claim:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            is_partial = {last_name(side) for side in (left, right) if isinstance(side, ast.Call)} & _PARTIAL
            return Strength.LOOSE if is_partial else Strength.EXACT
        case ast.Call(ast.Name("all"), [ast.GeneratorExp(inner) | ast.ListComp(inner)]):
            return strength_of(inner)
    return Strength.LOOSE


@functools.lru_cache(maxsize=64)
def _module_names(module: ast.Module) -> tuple[set[str], set[str]]:
    """The names that a module declares global, and those that it imports. Every test in it needs them."""
    nodes = list(ast.walk(module))
    imports = (alias for node in nodes if isinstance(node, ast.Import | ast.ImportFrom) for alias in node.names)
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return shared, {alias.asname or alias.name.partition(".")[0] for alias in imports}


class FunctionScope:
    """What the names in one test are known to hold."""

    def __init__(self, function: Function, module: ast.Module) -> None:
        nodes = list(ast.walk(function))
        top = [node for node in module.body if isinstance(node, ast.Assign)]
        stores = Counter(
            node.id
            for node in (*nodes, *(target for each in top for target in each.targets))
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        )
        shared, self._imported = _module_names(module)
        shared = shared | {node.arg for node in nodes if isinstance(node, ast.arg)}
        self._values = {
            name: value for name, value in bindings([*top, *nodes]) if stores[name] == 1 and name not in shared
        }
        self._local = {name for name, _ in bindings(nodes)}
        asserted = {id(part) for node in nodes if _is_assertion(node) for part in _outside_calls(node)}
        # A list that is handed to other code may have changed by the time it is looked at.
        self._handed_on = {
            node.id
            for node in nodes
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and id(node) not in asserted
        }
        self._called = {last_name(node) for node in nodes if isinstance(node, ast.Call)}
        self._patched = {name for node in nodes for name in _patched_names(node, self._imported)}

    def is_mock_call(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Call) or last_name(node).startswith("assert"):
            return False
        # A method that is patched on its class is a mock on every instance.
        if isinstance(called := node.func, ast.Attribute) and any(
            name == called.attr and (owner == last_name(called.value) or owner[:1].isupper())
            for owner, name in self._patched
        ):
            return True
        root = node.func
        while isinstance(root, ast.Attribute):
            root = root.value
        value = self._values.get(root.id) if isinstance(root, ast.Name) else None
        return isinstance(value, ast.Call) and bool(_MOCK_MAKERS.search(last_name(value)))

    def is_fixed(self, node: ast.AST, depth: int = 0) -> bool:
        """Whether the test alone decides the value, whatever the code under test does."""
        if depth > 40:
            return False
        if self.is_mock_call(node) or last_name(node) in READS_SOURCE:
            return True
        if isinstance(node, ast.Name):
            if (value := self._values.get(node.id)) is None:
                return node.id in _PURE
            mutable = any(isinstance(part, ast.List | ast.Dict | ast.Set | ast.Call) for part in ast.walk(value))
            exposed = node.id in self._handed_on or node.id not in self._local
            return self.is_mock_call(value) or (self.is_fixed(value, depth + 1) and not (mutable and exposed))
        return all(self.is_fixed(child, depth + 1) for child in ast.iter_child_nodes(node))

    def is_meaningful(self, claim: ast.expr) -> bool:
        match claim:
            case ast.BoolOp(ast.And(), parts):
                return any(map(self.is_meaningful, parts))
            case ast.BoolOp(ast.Or(), parts):
                subjects = {ast.dump(each.operand) for each in parts if isinstance(each, ast.UnaryOp)}
                either_way = any(ast.dump(each) in subjects for each in parts)
                return not either_way and all(map(self.is_meaningful, parts))
            case ast.Tuple() | ast.List() | ast.Lambda() | ast.GeneratorExp() | ast.JoinedStr():
                return False
            case ast.Call() if last_name(claim) in _SHAPE_ONLY:
                return False
            case ast.Name(name) | ast.Attribute(ast.Name(name)) if name in self._imported and (
                last_name(claim) in self._called
            ):
                # A function or a class is always true.
                return False
            case ast.Compare(left, [operator], [right]) if _says_nothing(left, operator, right):
                return False
        return not self.is_fixed(claim)


def _says_nothing(left: ast.expr, operator: ast.cmpop, right: ast.expr) -> bool:
    sides = (ast.unparse(left), ast.unparse(right))
    if sides[0] == sides[1]:
        # Two new objects are equal, and two calls give one object, only when the code makes it so.
        return not (isinstance(left, ast.Call) and (last_name(left)[:1].isupper() or isinstance(operator, ast.Is)))
    if isinstance(operator, ast.IsNot | ast.NotEq) and "None" in sides:
        return True
    if isinstance(left, ast.Call) and last_name(left) in ("len", "abs"):
        return (type(operator), sides[1]) in ((ast.GtE, "0"), (ast.Gt, "-1"))
    return (isinstance(left, ast.Call) and last_name(left) in _SHAPE_ONLY) or sides[1] in ("ANY", "mock.ANY")


def _is_assertion(node: ast.AST) -> bool:
    return isinstance(node, ast.Assert) or (isinstance(node, ast.Call) and last_name(node).startswith("assert"))


def _outside_calls(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, ast.Call) or last_name(child) in _PURE:
            yield from _outside_calls(child)


def bindings(nodes: list[ast.AST]) -> Iterator[tuple[str, ast.expr]]:
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.withitem(value, ast.Name(name)):
                yield name, value


def _patched_names(node: ast.AST, imported: set[str]) -> Iterator[tuple[str, str]]:
    """Each as its module or class, and its own name."""
    match node:
        case ast.Call(function, [ast.Constant(str(dotted)), *_]) if _PATCHERS.search(ast.unparse(function)):
            above, _, name = dotted.rpartition(".")
            yield above.rpartition(".")[2], name
        case ast.Call(function, [holder, ast.Constant(str(name)), *_]) if _PATCHERS.search(ast.unparse(function)):
            yield last_name(holder), name
        case ast.Assign([ast.Attribute(ast.Name(owner), name)]) if owner in imported:
            yield owner, name
