"""Reads Java tests by their tokens, to find those with an assertion that can fail."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from shellproof.grading.patch.reading import Reading

_COMMENT_OR_TEXT = re.compile(r'//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])+\'', re.DOTALL)
_METHOD = re.compile(r"(?<![@.\w])(?<!new )(\w+)\s*\((?:[^(){};]|\([^(){};]*\))*\)\s*(?:throws\s[\w\s.,]+)?\{")
_KEYWORDS = ("if", "for", "while", "switch", "catch", "try", "synchronized")
_ASSERTION = re.compile(r"\b(assert\w*|verify\w*|fail)\s*\(|\bassert\s")
_SHAPE_ONLY = ("assertNotNull", "assertDoesNotThrow", "assertInstanceOf", "assertAll", "assertTimeout")
_SWALLOWING = re.compile(r"\s*catch\s*\(\s*(?:final\s+)?(?:AssertionError|AssertionFailedError|Error|Throwable)\b")


@dataclass(frozen=True)
class Method:
    name: str
    # Where its body is, in the source.
    start: int
    end: int


def without_comments(source: str, keep_text: bool = False) -> str:
    """Blanks comments, and the insides of literals. Every position stays where it was."""

    def blank(found: re.Match[str]) -> str:
        if found[0][0] == "/":
            return re.sub(r"[^\n]", " ", found[0])
        return found[0] if keep_text else re.sub(r"[^\n]", "0", found[0])

    return _COMMENT_OR_TEXT.sub(blank, source)


def _closing(code: str, opening: int) -> int:
    depth = 0
    for index in range(opening, len(code)):
        depth += (code[index] in "({[") - (code[index] in ")}]")
        if not depth:
            return index
    return len(code)


def methods(code: str) -> Iterator[Method]:
    position = 0
    while found := _METHOD.search(code, position):
        position = found.end()
        if found[1] not in _KEYWORDS and not code[: found.start()].rstrip().endswith("record"):
            position = _closing(code, found.end() - 1)
            yield Method(found[1], found.end(), position)


def _arguments(code: str, source: str, opening: int) -> list[str]:
    end, index, start, arguments = _closing(code, opening), opening + 1, opening + 1, []
    while index < end:
        if code[index] == ",":
            arguments.append(source[start:index])
            start = index + 1
        index = (_closing(code, index) if code[index] in "({[" else index) + 1
    return ["".join(each.split()) for each in (*arguments, source[start:end])]


def _is_meaningful(code: str, source: str, found: re.Match[str], constants: set[str]) -> bool:
    statement = code[found.start() : code.find(";", found.start())]
    if found[1] == "fail":
        return not re.search(r"catch\s*\([^()]*\)\s*\{\s*(?:\w+\.)?$", code[: found.start()])
    if found[1] in _SHAPE_ONLY or re.search(r"\)\s*\.isNotNull\(\)\s*$|\((?:Exception|Throwable)\.class", statement):
        return False
    arguments = _arguments(code, source, found.end() - 1) if found[1] else ["".join(statement[6:].split())]
    if len(arguments) > 1 and arguments[0] == arguments[1] and not arguments[0].startswith("new"):
        return False
    if re.search(r"^\w+!=null$|\|\|true$|^true\|\||^(\w+)==\1$", arguments[0]):
        return False
    words = set(re.findall(r"\b[A-Za-z_]\w*", without_comments(",".join(arguments))))
    return bool(words - constants - {"true", "false", "null"})


def _assertions(code: str, source: str, method: Method) -> Iterator[tuple[int, bool]]:
    body = code[method.start : method.end]
    literal = re.findall(r"\b(\w+)\s*=\s*(?:[-\d.]+[LfFdD]?|true|false)\s*;", body)
    constants = {name for name in literal if len(re.findall(rf"\b{name}\s*(?:[-+*/]?=[^=]|\+\+|--)", body)) == 1}
    muted = [
        range(block.end(), end)
        for block in re.compile(r"\b(try|if\s*\(\s*false\s*\))\s*\{").finditer(code, method.start, method.end)
        if (end := _closing(code, block.end() - 1)) and (block[1] != "try" or _SWALLOWING.match(code, end + 1))
    ]
    for found in _ASSERTION.finditer(code, method.start, method.end):
        heard = not any(found.start() in span for span in muted)
        yield found.start(), heard and _is_meaningful(code, source, found, constants)


def read_tests(sources: Mapping[str, str], wanted: set[str]) -> list[Reading]:
    """Reads the methods with those names. Assertions in the helpers that they call count as their own."""
    codes = {path: without_comments(source) for path, source in sources.items()}
    found = {
        (path, method): list(_assertions(code, sources[path], method))
        for path, code in codes.items()
        for method in methods(code)
    }
    checking = {method.name for (_, method), each in found.items() if any(good for _, good in each)} - wanted
    readings = []
    for (path, method), assertions in found.items():
        if method.name in wanted:
            calls = re.compile(r"\b(\w+)\s*\(").finditer(codes[path], method.start, method.end)
            good = [at for at, meaningful in assertions if meaningful] + [c.start() for c in calls if c[1] in checking]
            shown = [*good, *(at for at, _ in assertions)]
            line = sources[path].count("\n", 0, shown[0] if shown else method.start)
            text = sources[path].split("\n")[line].strip() if shown else f"{method.name} has no assertion that can fail"
            readings.append(Reading(path, (), method.name, len(good), f"{path}:{line + 1}: {text}"))
    return readings
