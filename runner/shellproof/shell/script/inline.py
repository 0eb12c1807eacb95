"""Gathers the code that a script carries: the adapter's files, and what they and the scenario use of the guest.

Our own code is cut down to the definitions that are mentioned somewhere, with no comments and no annotations. A user's
files go in as they are, because a cut could break code that we don't know.
"""

import ast
import copy
import functools
import importlib
import inspect
import re
from collections.abc import Callable, Iterator, Sequence, Set
from pathlib import Path

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.files.python_source import parse_python
from shellproof.files.secrets import Secrets
from shellproof.sandbox.images.staging import adapter_code, guest_tree
from shellproof.shell.script_parts.source import NoScript

GUEST = "shellproof.guest"
# The guest's name in a script, which must never import an installed shellproof.
LIBRARY = "repro_lib"
RUNTIME = f"{LIBRARY}/standalone.py"
_WIRES = {"anthropic", "chat", "gemini", "responses"}
# The modules in the table of drivers, each with the drivers that need it.
_DRIVER_MODULES = {
    "cli_agent": ("cli", "acp"),
    "acp_agent": ("acp",),
    "mcp_server": ("mcp",),
    "acp_client": ("acp-client",),
}
# Many classes have a `start` or a `close`. An adapter's counts as used only where it is called on one of these.
_ADAPTER_RECEIVERS = ("self", "super()", "harness", "self.adapter")


def gather(adapter: ChosenAdapter, version: str, mentioned: Set[str]) -> dict[str, str]:
    """The text of each file, by its path. `mentioned` holds the names in the script's own code.

    Raises:
        NoScript: One of the adapter's files that are needed isn't text, or isn't Python that can be read here.
    """
    own, unused = adapter_code(adapter.folder), _unused_modules(adapter, version)
    guest = {name.replace("lab/shellproof/guest", LIBRARY): data for name, data in guest_tree().items()}
    files = own | {name: data for name, data in guest.items() if Path(name).stem not in unused}
    verbatim = set() if adapter.shipped else own.keys()
    classes = {node.name for node in _parse("adapter.py", own["adapter.py"]).body if isinstance(node, ast.ClassDef)}
    in_settings = re.findall(r"\{adapter\}/([\w./-]+)", str(adapter.settings(version)))
    words, paths = {*mentioned, *classes, *in_settings}, ["adapter.py", RUNTIME]
    while True:
        trees = {path: _parse(path, files[path]) for path in paths if path.endswith(".py")}
        wanted = frozenset().union(*(words_in(trees[path]) for path in trees.keys() & verbatim))
        trees |= {path: _cut(_bare(trees[path], unused), words, wanted) for path in trees.keys() - verbatim}
        named = (each for path, tree in trees.items() for each in _files_named(path, tree, files.keys()))
        more_paths = list(dict.fromkeys([*paths, *named, *_files_in(words, own.keys())]))
        more_words = words.union(*map(words_in, trees.values()))
        if (more_words, more_paths) == (words, paths):
            break
        words, paths = more_words, more_paths
    texts = {
        path: _written(tree, titled=path in (*own, RUNTIME)) for path, tree in trees.items() if path not in verbatim
    }
    texts |= {path: _text(path, files[path]) for path in paths if path not in texts}
    texts |= {path: Secrets().hide(texts[path]) for path in texts.keys() & verbatim}
    return {path: texts[path] for path in sorted(paths, key=lambda path: path not in own)}


def _unused_modules(adapter: ChosenAdapter, version: str) -> frozenset[str]:
    """The guest's modules that this adapter reaches and never uses: other wires and drivers, and a terminal's user."""
    wire = str(adapter.settings(version).get("wire"))
    wires = _WIRES - {wire} if wire in _WIRES else set()
    unused = wires if adapter.capabilities(version).tui else {*wires, "terminal_user"}
    if adapter.is_data:
        driver = adapter.settings(version).get("driver", "cli")
        unused = unused | {module for module, users in _DRIVER_MODULES.items() if driver not in users}
    return frozenset(unused)


def _written(tree: ast.Module, titled: bool) -> str:
    """An issue has little room, so this indents with tabs, and only a `titled` file keeps its docstring."""
    tree = ast.Module(tree.body[not titled and ast.get_docstring(tree) is not None :], [])
    text = re.sub(r"(?m)^(?:    )+", lambda spaces: "\t" * (len(spaces[0]) // 4), ast.unparse(tree))
    return text.replace(":\n\n", ":\n") + "\n"


def copies_of(functions: Sequence[Callable[..., object]]) -> list[str]:
    """The source of some functions of one module, with the imports, constants and functions that they use."""
    if not functions:
        return []
    return list(dict.fromkeys(_copies_from(functions[0].__module__, {function.__name__ for function in functions})))


def _copies_from(module_name: str, words: set[str]) -> Iterator[str]:
    """What the module imports from another of ours is copied too, because a script runs where we aren't installed."""
    path = Path(inspect.getfile(importlib.import_module(module_name)))
    module = _bare(_parse(path.name, path.read_bytes()), frozenset())
    while not words >= words_in(cut := _cut(module, words, set())):
        words |= words_in(cut)
    for statement in cut.body:
        if isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith("shellproof."):
            yield from _copies_from(str(statement.module), {each.name for each in statement.names})
        elif not isinstance(statement, ast.Expr):
            yield ast.unparse(statement)


def names_in_code(tree: ast.AST) -> set[str]:
    """Each name and attribute. One of an adapter is also there as `self.NAME`."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) | ast.alias(name=name):
                names.add(name)
            case ast.Attribute():
                names.add(node.attr)
                if ast.unparse(node.value) in _ADAPTER_RECEIVERS:
                    names.add(f"self.{node.attr}")
    return names


def words_in(node: ast.AST) -> frozenset[str]:
    """The names and the strings in the code. A string may name an attribute or a file."""
    if isinstance(node, ast.Module):
        return frozenset().union(*map(words_in, node.body))
    if isinstance(node, ast.ClassDef):
        return frozenset().union(*map(words_in, [*node.bases, *node.keywords, *node.decorator_list, *node.body]))
    return _words_in_statement(node)


@functools.lru_cache(maxsize=4096)
def _words_in_statement(statement: ast.AST) -> frozenset[str]:
    constants = (node.value for node in ast.walk(statement) if isinstance(node, ast.Constant))
    return frozenset({*names_in_code(statement), *(each for each in constants if isinstance(each, str))})


def _text(path: str, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace(GUEST, LIBRARY)
    except UnicodeDecodeError:
        raise NoScript(f"the adapter needs its file {path}, which isn't text") from None


@functools.lru_cache(maxsize=128)
def _parse(path: str, data: bytes) -> ast.Module:
    try:
        return parse_python(_text(path, data))
    except (SyntaxError, ValueError) as error:
        raise NoScript(f"this Python can't read the adapter's {path}: {error}") from None


class _WithoutNotes(ast.NodeTransformer):
    """Takes out what only a reader or a type checker needs. A class keeps its annotations, which may be its fields."""

    def __init__(self, unused_modules: Set[str]) -> None:
        self._unused_modules = unused_modules

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        node.returns = None
        for inner in ast.walk(node):
            if isinstance(inner, ast.arg):
                inner.annotation = None
        return self.visit_ClassDef(node)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        if ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
        fields = [each for each in node.body if isinstance(node, ast.ClassDef) and isinstance(each, ast.AnnAssign)]
        node.body = [*filter(None, (each if each in fields else self.visit(each) for each in node.body))] or [
            ast.Pass()
        ]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], self.visit(node.value), lineno=node.lineno) if node.value else ast.Pass()

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        """The tables of wire formats and of drivers lose the rows of the unused ones."""
        names = [each.value if isinstance(each, ast.Attribute) else each for each in node.values]
        rows = [n for n, each in enumerate(names) if getattr(each, "id", None) not in self._unused_modules]
        return self.generic_visit(ast.Dict([node.keys[n] for n in rows], [node.values[n] for n in rows]))

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return None if ast.unparse(node.test) in ("TYPE_CHECKING", "ONLY_IN_THE_LAB") else self.generic_visit(node)


@functools.lru_cache(maxsize=128)
def _bare(tree: ast.Module, unused_modules: frozenset[str]) -> ast.Module:
    """The module with the first line of its docstring as its only note."""
    bare: ast.Module = _WithoutNotes(unused_modules).visit(copy.deepcopy(tree))
    if docstring := ast.get_docstring(tree):
        bare.body[0] = ast.Expr(ast.Constant(docstring.partition("\n")[0]))
    return bare


def _cut(tree: ast.Module, words: Set[str], wanted: Set[str]) -> ast.Module:
    """Keeps the definitions that are among `words`, and the imports that they need or that are `wanted` elsewhere."""
    kept = [_cut_class(each, words) if isinstance(each, ast.ClassDef) else each for each in tree.body]
    kept = [each for each in kept if _is_used(each, words)]
    used = set(wanted).union(*(words_in(each) for each in kept if not isinstance(each, ast.Import | ast.ImportFrom)))
    body = []
    for statement in kept:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement = copy.copy(statement)
            statement.names = [each for each in statement.names if (each.asname or each.name).split(".")[0] in used]
            if not statement.names:
                continue
        body.append(statement)
    return ast.Module(body, [])


def _cut_class(node: ast.ClassDef, words: Set[str]) -> ast.ClassDef:
    is_adapter = any(name.endswith(("Adapter", "Driver")) for name in (node.name, *map(ast.unparse, node.bases)))
    if node.bases and not is_adapter:
        # Its base class may call any of its methods.
        return node
    cut = copy.copy(node)
    cut.body = [each for each in node.body if _is_used(each, words, "self." * is_adapter)] or [ast.Pass()]
    return cut


def _is_used(statement: ast.stmt, words: Set[str], prefix: str = "") -> bool:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name.startswith("__") or prefix + name in words
    return True


def _files_named(path: str, tree: ast.Module, files: Set[str]) -> Iterator[str]:
    """The modules that a module imports, and the files beside it whose names stand in its strings."""
    folder = path.split("/")[:-1]
    for statement in tree.body:
        for node in _imports_in(statement):
            package = folder[: len(folder) + 1 - node.level] if isinstance(node, ast.ImportFrom) and node.level else []
            for alias in node.names:
                parts = [*package, *f"{getattr(node, 'module', None) or ''} {alias.name}".replace(".", " ").split()]
                stems = ("/".join(parts[: end + 1]) for end in range(len(parts)))
                found = (name for stem in stems for name in (f"{stem}.py", f"{stem}/__init__.py") if name in files)
                # The guest's packages hold no code, and work without their __init__.py.
                yield from (name for name in found if not re.fullmatch(rf"{LIBRARY}/(.*/)?__init__\.py", name))
    if folder:
        yield from sorted(files & {"/".join([*folder, word]) for word in words_in(tree)})


@functools.lru_cache(maxsize=4096)
def _imports_in(statement: ast.stmt) -> list[ast.Import | ast.ImportFrom]:
    return [node for node in ast.walk(statement) if isinstance(node, ast.Import | ast.ImportFrom)]


def _files_in(words: Set[str], own: Set[str]) -> list[str]:
    """The adapter's files that a string names, such as a program that it starts. A folder comes whole."""
    named = {word.removeprefix("/") for word in words}
    return sorted(path for path in own if named & {path, *map(str, Path(path).parents[:-1])})
