"""A case: a snapshot of a repository, what to test in it, and the commands that measure tests."""

import difflib
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from shellproof.adapters.declaration import Limits
from shellproof.errors import InputError, suggestion
from shellproof.files.patterns import matches_in_case
from shellproof.files.types import Name, Seconds, Strict
from shellproof.files.yaml_file import Where, YamlFile
from shellproof.grading.trees import (
    ABSENT,
    Files,
    changes_between,
    fingerprint,
    read_commit,
    read_files,
    text_of,
    with_changes,
)
from shellproof.resources import FIXTURES

CASES = FIXTURES / "cases"
MANIFEST = "case.yaml"
# The words around a bug report in the prompt of a new case. They are the same for every case, so no search uses them.
BUG_REPORT_WORDING = (
    "The project has a bug. The commit that later fixed it says:",
    "Write tests that fail because of this bug, and will pass once it is fixed. Don't fix the bug.",
)
Text = Annotated[str, Meta(min_length=1)]


class Commands(Strict, frozen=True, kw_only=True):
    """Bash, run in the workspace. One that is left out has the language's default; `none` turns a measure off."""

    setup: str = ""
    generated: str = ""
    suite: str = ""
    coverage: str = ""
    mutation: str = ""


class Bug(Strict, frozen=True, kw_only=True):
    """Folders of files to lay over the snapshot. The one that is left out is the snapshot itself."""

    buggy: str = ""
    fixed: str = ""
    # The files that the fix deletes, which a folder can't show.
    removed: tuple[Text, ...] = ()


class Oracle(Strict, frozen=True, kw_only=True):
    command: Text
    files: str = ""


class CaseFile(Strict, frozen=True, kw_only=True):
    """The contents of case.yaml. docs/grading.md explains each key."""

    format: Literal[1] = 1
    name: Name
    language: Literal["python", "java", "javascript", "go", "other"] = "python"
    repo: Text
    commit: str = ""
    targets: Annotated[tuple[Text, ...], Meta(min_length=1)]
    context: tuple[Text, ...] = ()
    allowed_paths: Annotated[tuple[Text, ...], Meta(min_length=1)]
    prompt: Text
    commands: Commands = Commands()
    bug: Bug | None = None
    oracle: Oracle | None = None
    # For other languages: what an assertion looks like.
    assertion_pattern: str = r"(?i)\b(assert|expect|verify|should|require\.|t\.(Error|Fatal))"
    reruns: Annotated[int, Meta(ge=2, le=50)] = 2
    timeout: Seconds = 120
    mutation_timeout: Seconds = 900
    limits: Limits = Limits(memory_mb=2048, processes=512)
    # A patch that is known to be good. `tests check` grades it, and no agent sees it.
    gold: str = ""
    python: Annotated[str, Meta(pattern=r"^(3\.([89]|[1-9]\d)(\.\d+)?)?$")] = ""
    version_tag: Annotated[str, Meta(pattern=r"^\w[\w.+/@-]*$")] = "v1.0.0"
    env: dict[Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*$")], str] = {}
    functions: tuple[Text, ...] = ()
    mutants: Annotated[int, Meta(ge=1, le=10_000)] = 20


# These keys are newer than the first stored runs. They enter a fingerprint only when a case sets them.
_LATER_KEYS = ("python", "version_tag", "env", "functions", "mutants")


# As the mutation command, this stands for the lab's own mutants.
BUILT_IN = "built-in"
_PYTEST = 'pytest -q --rootdir=. --junitxml="$REPORTS/junit.xml"'
DEFAULT_COMMANDS = {
    "python": Commands(
        generated=f"IFS=$'\\n'; set -f; python -m {_PYTEST} -- $TESTS",
        suite=f"python -m {_PYTEST}",
        coverage="python -m run_coverage",
        mutation="python -m run_mutmut",
    ),
    "java": Commands(
        generated="run-junit generated", suite="run-junit suite", coverage="run-junit coverage", mutation=BUILT_IN
    ),
    "go": Commands(generated="run-go-tests generated", suite="run-go-tests suite", coverage="run-go-tests coverage"),
    "javascript": Commands(
        generated="run-js-tests generated",
        suite="run-js-tests suite",
        coverage="run-js-tests coverage",
        mutation=BUILT_IN,
    ),
    "other": Commands(),
}


@dataclass(frozen=True)
class Case:
    path: Path
    file: CaseFile
    commands: Commands
    # What the agent sees.
    snapshot: Files
    # Changes to the snapshot. Tests are graded on the fixed version.
    fixed: Files
    buggy: Files | None
    oracle_files: Files
    gold: Path | None = None
    # The files on the host that it was read from.
    sources: tuple[Path, ...] = ()

    @property
    def name(self) -> str:
        return self.file.name

    def later_settings(self) -> list[str]:
        """The newer keys that differ from their defaults, as text."""
        defaults = CaseFile(name="a", repo=".", targets=(), allowed_paths=(), prompt="")
        values = {key: getattr(self.file, key) for key in _LATER_KEYS}
        return [f"{key}={value!r}" for key, value in values.items() if value != getattr(defaults, key)]

    def fix_lines(self) -> dict[str, list[int]]:
        """For each target, the lines of its fixed version that the fix adds, changes or deletes beside."""
        lines: dict[str, list[int]] = {}
        for target in self.file.targets if self.buggy is not None else ():
            versions = (tree.get(target, self.snapshot[target]) for tree in (self.buggy or {}, self.fixed))
            old, new = (text_of(file).split("\n") for file in versions)
            blocks = (block for block in difflib.SequenceMatcher(None, old, new).get_opcodes() if block[0] != "equal")
            lines[target] = [line for *_, start, end in blocks for line in range(min(start + 1, end), end + 1)]
        return lines

    def fingerprints(self) -> dict[str, str]:
        """Runs of a case are comparable when these agree."""
        file = self.file
        hidden = (fingerprint(tree) for tree in (self.fixed, self.buggy or {}, self.oracle_files))
        rules = (
            self.commands,
            file.targets,
            file.allowed_paths,
            file.language,
            file.oracle and file.oracle.command,
            file.assertion_pattern,
        )
        limits = (file.reruns, file.timeout, file.mutation_timeout, file.limits)
        return {
            "snapshot": fingerprint(self.snapshot),
            "prompt": fingerprint({}, repr((file.prompt, file.targets, file.context, file.allowed_paths))),
            "commands": fingerprint({}, msgspec.json.encode((rules, limits)).decode(), *hidden, *self.later_settings()),
        }


def find_case(spec: str | Path) -> Path:
    """A manifest, a folder that holds one, or the name of a shipped case."""
    for path in (Path(spec), Path(spec, MANIFEST), CASES / spec / MANIFEST):
        if path.is_file():
            return path
    raise InputError(f"{spec}: no such case.{suggestion(str(spec), (path.name for path in CASES.iterdir()))}")


def find_cases(specs: list[str]) -> list[Path]:
    """As `find_case`, but a folder of cases stands for all of them."""
    found = []
    for spec in specs:
        folder = Path(spec)
        within = [] if (folder / MANIFEST).is_file() else [*folder.glob(f"*/{MANIFEST}"), *folder.glob("*.yaml")]
        found += sorted(within) or [find_case(spec)]
    return list({path.resolve(): path for path in found}.values())


def load_case(spec: str | Path) -> Case:
    """Reads a case and its snapshot. `spec` is as for `find_case`. Raises InputError, which names the line at fault."""
    path = find_case(spec)
    source = YamlFile(path)
    file = source.load(CaseFile)
    file = msgspec.structs.replace(
        file,
        targets=tuple(map(_tidy, file.targets)),
        context=tuple(map(_tidy, file.context)),
        allowed_paths=tuple(pattern.replace("\\", "/") for pattern in file.allowed_paths),
    )

    def folder(where: Where, name: str) -> Path:
        if not (found := path.parent / Path(name.replace("\\", "/")).expanduser()).is_dir():
            raise source.error(where, f"{found} isn't a folder")
        return found.resolve()

    repo = folder(("repo",), file.repo)
    try:
        snapshot = read_commit(repo, file.commit) if file.commit else read_files(repo)
    except InputError as error:
        raise source.error(("commit" if file.commit else "repo",), str(error)) from None
    bug = file.bug or Bug()
    named = {
        ("bug", "buggy"): bug.buggy,
        ("bug", "fixed"): bug.fixed,
        ("oracle", "files"): file.oracle and file.oracle.files,
    }
    hidden = {where[1]: folder(where, name) for where, name in named.items() if name}
    gold = (path.parent / Path(file.gold.replace("\\", "/")).expanduser()).resolve() if file.gold else None
    if gold and not gold.is_file():
        raise source.error(("gold",), f"{gold} isn't a file")
    # A case may live inside the repository that it is about.
    own = filter(None, (path.resolve(), gold, *hidden.values()))
    secret = [each.relative_to(repo).as_posix() for each in own if repo in each.parents]
    snapshot = {
        name: entry for name, entry in snapshot.items() if not any(f"{name}/".startswith(f"{s}/") for s in secret)
    }
    trees = {key: read_files(each) for key, each in hidden.items()}
    trees["fixed"] = trees.get("fixed", {}) | dict.fromkeys(map(_tidy, bug.removed), ABSENT)
    fixed, buggy = (changes_between(snapshot, with_changes(snapshot, trees.get(key, {}))) for key in ("fixed", "buggy"))
    if file.bug and fixed == buggy:
        raise source.error(("bug",), "the buggy and the fixed version are the same")
    _check_paths(source, file, snapshot)
    _check_settings(source, file, with_changes(snapshot, fixed))
    commands, oracle_files = _commands(source, file), trees.get("files", {})
    sources = [path, *(repo / name for name in snapshot)]
    sources += [each / name for key, each in hidden.items() for name in trees[key]]
    return Case(
        path.resolve(), file, commands, snapshot, fixed, buggy if file.bug else None, oracle_files, gold, tuple(sources)
    )


def _tidy(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _check_paths(source: YamlFile, file: CaseFile, snapshot: Files) -> None:
    for index, target in enumerate(file.targets):
        if target not in snapshot:
            raise source.error(("targets", index), f"the snapshot has no file {target}.{suggestion(target, snapshot)}")
        if matches_in_case(target, file.allowed_paths):
            raise source.error(("allowed_paths",), f"these would let a patch edit the target {target}")
    for index, pattern in enumerate(file.context):
        if not any(matches_in_case(name, [pattern]) for name in snapshot):
            raise source.error(("context", index), f"the snapshot has no {pattern}.{suggestion(pattern, snapshot)}")
    for index, pattern in enumerate(file.allowed_paths):
        if pattern.startswith("/") or ".." in pattern.split("/"):
            raise source.error(("allowed_paths", index), f"{pattern} isn't a path inside the repository")


def _check_settings(source: YamlFile, file: CaseFile, fixed: Files) -> None:
    if file.python and file.language != "python":
        raise source.error(("python",), f"this key is for Python cases, and the language is {file.language}")
    if gone := [target for target in file.targets if target not in fixed]:
        raise source.error(("bug", "removed"), f"the target {gone[0]} must exist in the fixed version")
    code = "\n".join(text_of(fixed[target]) for target in file.targets)
    defined = re.findall(r"\b(?:def|class) +(\w+)", code) if file.language == "python" else re.findall(r"\w+", code)
    for index, name in enumerate(file.functions):
        if unknown := [part for part in name.split(".") if part not in defined]:
            raise source.error(("functions", index), f"no target defines {name}.{suggestion(unknown[0], defined)}")
    try:
        re.compile(file.assertion_pattern)
    except re.error as error:
        raise source.error(("assertion_pattern",), f"not a regular expression: {error}") from None


def _commands(source: YamlFile, file: CaseFile) -> Commands:
    defaults = msgspec.structs.asdict(DEFAULT_COMMANDS[file.language])
    chosen = {key: getattr(file.commands, key).strip() or default for key, default in defaults.items()}
    commands = Commands(**{key: "" if command == "none" else command for key, command in chosen.items()})
    for key in ("generated", "suite"):
        if not getattr(commands, key):
            raise source.error(("commands", key), f"commands.{key} is needed")
    if commands.mutation == BUILT_IN and file.language in ("python", "other"):
        raise source.error(("commands", "mutation"), f"{BUILT_IN} is for JavaScript, Java and Go")
    if not (commands.coverage or commands.mutation or file.bug or file.oracle):
        raise source.error(("commands",), "no test could be effective: give coverage, mutation, a bug or an oracle")
    return commands
