"""Names why tests failed, from their structured results, with the line that decided it."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath

from shellproof.grading.evidence.errors import telling_line
from shellproof.grading.evidence.reports import ReportedTest
from shellproof.grading.records import Cause
from shellproof.grading.trees import File

Project = Mapping[str, File]
Rule = tuple[str, Cause | Callable[[str, Project], Cause]]

# When tests fail in several ways, the one that has to be repaired first is named.
_FIRST_TO_REPAIR: tuple[Cause, ...] = ("syntax", "import", "missing-context", "fixture", "mock", "timeout")
_TOOL_NAMES = re.compile(
    r"pytest|mock|patch|(Magic|Async)?Mock|Path|Decimal|Fraction|approx|raises|TestCase"
    r"|assert[A-Z]\w*|Assertions|\w*Test|(Before|After)(Each|All)|DisplayName|Nested|\w+Source|(Array)?List|(Hash)?Map"
    r"|describe|it|test|expect|vi|jest|(before|after)(Each|All)|fmt|strings|errors|testing"
)


def _undefined_name(name: str, project: Project) -> Cause:
    """A name that exists somewhere only lacks its import. One that exists nowhere was made up."""
    word = re.escape(name).encode()
    definition = re.compile(
        rb"(?m)\b(?:def|class|interface|enum|record|function|const|func) +%b\b|^%b *[:=]" % (word, word)
    )
    exists = name in sys.stdlib_module_names or _TOOL_NAMES.fullmatch(name) or _has_module(name, project)
    return "import" if exists or any(definition.search(file.data) for file in project.values()) else "missing-context"


def _has_module(name: str, project: Project) -> bool:
    return any(name in PurePosixPath(path).with_suffix("").parts for path in project)


def _missing_module(name: str, project: Project) -> Cause:
    first, *rest = name.split(".")
    invented = rest and _has_module(first, project) and not _has_module(rest[-1], project)
    return "missing-context" if invented and first not in ("org", "com") else "import"


_RULES: tuple[Rule, ...] = (
    (r"^(?:SyntaxError|IndentationError|TabError)\b", "syntax"),
    (r"^ModuleNotFoundError: No module named '([\w.]+)'", _missing_module),
    (r"^ImportError: cannot import name '(\w+)'", _undefined_name),
    (r"^NameError: name '(\w+)'", _undefined_name),
    (r"^(?:ImportError|import file mismatch)|^[\w.]*(?:NoClassDefFoundError|ClassNotFoundException)", "import"),
    (r"^fixture '.*' not found|^ScopeMismatch|Fixture \".*\" called directly|ParameterResolutionException", "fixture"),
    (r"^AttributeError: .* does not have the attribute|^AssertionError: [Ee]xpected (?:'|call|await)", "mock"),
    (r"\b(?:Magic|Async|NonCallable(?:Magic)?)Mock\b|<Mock |'Mock'|^AttributeError: Mock |org\.mockito", "mock"),
    (r"^AssertionError: (?:Calls not found|.* call not found)|is not a valid assertion|InvalidSpecError", "mock"),
    (r"^Failed: Timeout|^[\w.]*TimeoutException|execution timed out after", "timeout"),
    (r"^AttributeError: (?!'NoneType').* has no attribute|^FileNotFoundError|^[\w.]*NoSuchMethod", "missing-context"),
    (r"^TypeError: .*(?:unexpected keyword argument|positional argument|takes no arguments)", "missing-context"),
    (r"^ReferenceError: ([\w$]+) is not defined", _undefined_name),
    (r"^(?:Error: )?(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import))", "import"),
    (r"^TypeError: .* is not a (?:function|constructor)|does not provide an export named", "missing-context"),
    (r"^(?:Error: )?(?:thrown: \")?(?:Exceeded timeout of|Test timed out in|Timeout - Async callback)", "timeout"),
    (r"expect\(jest\.fn\(\)\)|^AssertionError: expected \"[\w.()]+\" to (?:not )?be called", "mock"),
)
_COMPILER_RULES: tuple[Rule, ...] = (
    (r"(?:error:|\]) package ([\w.]+) does not exist", _missing_module),
    (r"(?:error:|\]) cannot find symbol \(\w+ (\w+)", _undefined_name),
    (
        r"(?:error:|\]) .*(?:cannot be applied to given types|no suitable \w+ found|has private access)",
        "missing-context",
    ),
    (r"\.go:\d+:\d+: undefined: (?:\w+\.)?(\w+)", _undefined_name),
    (r"\bTS(?:2304|2552|2582|2593): Cannot find name '([\w$]+)'", _undefined_name),
    (r"\.go:\d+:\d+: .*(?:is not in std|no required module|imported and not used)|\bTS2307:", "import"),
    (
        r"\.go:\d+:\d+: .*(?:has no field or method|arguments in call)|\bTS(?:2305|2339|2551|2554|2724):",
        "missing-context",
    ),
    (r"\.\w+:\d+(?::\d+)?: (?:fatal )?(?:error|ERROR)\b|\berror(?: TS\d+|\[E\d+\]):|\.go:\d+:\d+: ", "syntax"),
    (r"^\[ERROR\] \S+\.java:\[\d+,\d+\]|\[PARSE_ERROR\]", "syntax"),
)
# How the reporters of Go and JavaScript show tests that couldn't be compiled or loaded, and so never ran.
_NEVER_RAN = re.compile(r"Test suite failed to run|\[(?:build|setup) failed\]|^Build error")


def _apply(rules: Sequence[Rule], lines: Sequence[str], project: Project) -> tuple[Cause, str] | None:
    for line in lines:
        for pattern, cause in rules:
            if found := re.search(pattern, line[:1000]):
                return cause if isinstance(cause, str) else cause(found[1], project), line
    return None


def _raised_lines(text: str) -> list[str]:
    """What pytest marks as the last exception. The source lines around it could say anything."""
    blocks = re.findall(r"(?m)(?:^E(?: .*)?\n?)+", text)
    return [line[1:].strip() for line in blocks[-1].splitlines()] if blocks else []


def cause_of(result: ReportedTest, project: Project, output: str = "") -> tuple[Cause, str]:
    """Why one test failed, and the line that shows it. `output` is that of the command which ran it."""
    raised, heading = _raised_lines(result.text), result.heading
    if any(_NEVER_RAN.search(each) for each in (result.name, result.message, result.text[:500])):
        lines = [line.strip() for line in f"{result.text}\n{output}".splitlines() if line.strip()]
        cause, line = _apply((*_RULES, *_COMPILER_RULES), lines, project) or (
            None,
            telling_line(result.text) or heading,
        )
        is_syntax = re.search(r"(?i)transform failed|unexpected token|parse|build", f"{heading} {result.text}")
        return cause or ("syntax" if is_syntax else "import"), f"{result.id.removeprefix('::')}: {line}"
    collecting = result.message == "collection failure"
    preparing = result.message.startswith(("failed on setup", "failed on teardown")) or bool(
        re.search(r"invoke(?:Before|After)(?:Each|All)Method", result.text)
    )
    if collecting:
        lines = raised or result.text.strip().splitlines() or [heading]
    else:
        lines = raised[:1] if preparing and raised else [heading]
    found = _apply(_RULES, lines, project)
    if preparing and (not found or found[0] == "missing-context"):
        found = "fixture", lines[0]
    elif collecting and not found:
        # pytest itself complains, with no exception, of parameters that a test doesn't take.
        found = ("import" if raised else "fixture"), lines[-1]
    cause, line = found or ("wrong-assertion", heading)
    return cause, f"{result.id.removeprefix('::')}: {line}"


def classify(failures: Sequence[ReportedTest], project: Project, output: str = "") -> tuple[Cause, str]:
    """Of the causes of several failures, the one that must be repaired first."""
    ranks = {cause: rank for rank, cause in enumerate(_FIRST_TO_REPAIR)}
    return min(
        (cause_of(each, project, output) for each in failures), key=lambda found: ranks.get(found[0], len(ranks))
    )


def classify_output(output: str, project: Project) -> tuple[Cause, str] | None:
    """For a run that wrote no results: a compiler's complaint, or a conftest.py that can't be loaded."""
    # javac names the symbol three lines below the error, and Maven on the next line.
    joined = re.sub(r"(cannot find symbol)\n(?:.*\n.*\n)??(?:\[ERROR\])?\s*symbol:\s+(.*)", r"\1 (\2)", output)
    return _apply(_RULES, _raised_lines(output), project) or _apply(_COMPILER_RULES, joined.splitlines(), project)
