"""Chooses the setup and the commands of a JavaScript or TypeScript case, from the project's package.json."""

import json
import posixpath
import re
import shlex
from typing import Any

from shellproof.errors import InputError
from shellproof.grading.evidence.reports import JAVASCRIPT_SUFFIXES
from shellproof.grading.trees import Files, text_of, with_changes

# The projects' own install scripts mostly set up git hooks or build releases, and no test needs those.
_NPM_OPTIONS = "--ignore-scripts --no-audit --no-fund --legacy-peer-deps"
# The pnpm that reads each major version of the lock file.
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_NOT_FOR_TESTS = re.compile(
    r"[\w@/-]*(?:eslint|commitlint|prettier|semantic-release)[\w/-]*|(?:neo)?standard|xo|tsd|husky|lint-staged|eclint"
    r"|coveralls|codecov|auto-changelog|npmignore|evalmd|@arethetypeswrong/cli"
)
_FROM_GIT = re.compile(r"git(?:hub|lab)?[:+]|[\w-]+/[\w.-]+(?:#|$)")
# How each runner is started in a script. borp wraps `node --test`, and a tape file runs under plain Node too.
_RUNNERS = {
    "vitest": r"\bvitest\b",
    "jest": r"\bjest\b",
    "mocha": r"\b_?mocha(?:\.js)?(?![\w.-])",
    "tape": r"\btape(?![\w.-])",
    "node": r"\b(?:node|tsx)(?= (?:\S+ )*--test(?![\w-]))|\bborp\b",
}
# The lab sets these options itself, or they would change what is reported.
_DROPPED_WITH_VALUE = re.compile(r"-R|-O|--reporter(?:-options?)?|--test-(?:reporter(?:-destination)?|concurrency)")
_DROPPED = re.compile(
    r"--|-[bwpC]|--(?:test|bail|watch|parallel|exit|colors?|check-coverage|(?:[\w-]*-)?coverage[\w-]*)"
)


def javascript_settings(snapshot: Files, changes: Files) -> dict[str, Any]:
    """The keys of case.yaml for a project that uses a runner which the lab knows. Raises InputError for any other."""
    files = with_changes(snapshot, changes)
    declared, scripts = _read_package(files)
    steps = [step.strip() for script in (*scripts, *_make_recipes(files)) for step in re.split(r"&&|;|\|", script)]
    runner, step = _find_runner(files, steps, declared)
    install, add = _installer(snapshot)
    setup = [install] if declared else []
    # The setup sees the snapshot, and the commit may bring in other packages.
    before = _read_package(snapshot)[0]
    added = [shlex.quote(f"{name}@{version}") for name, version in declared.items() if before.get(name) != version]
    added += [runner] if runner in ("mocha", "tape") and runner not in declared else []
    setup += [f"{add} {' '.join(added)}"] if added else []
    if runner == "vitest" and not any(name.startswith("@vitest/coverage-") for name in declared):
        version = """$(node -p "require('./node_modules/vitest/package.json').version")"""
        # npm would remove what it added without saving, unless that is named again.
        setup.append(f"{add} {' '.join([*added, '@vitest/coverage-v8'])}@{version} || echo 'Coverage will be missing.'")
    if setup and "pnpm-lock.yaml" not in snapshot and (unused := _unused_tools(before, files)):
        dropped = shlex.join(["npm", "pkg", "delete", *(f"devDependencies.{name}" for name in unused)])
        setup = [dropped, *setup, "git checkout --quiet -- ."]
    commands = {"setup": "\n".join(setup)} if setup else {}
    if options := shlex.join(_options(runner, step, files)):
        commands |= {mode: f"run-js-tests {mode} {options}" for mode in ("generated", "suite", "coverage")}
    env = {
        name: value.strip("'\"") for name, value in re.findall(r"""\b([A-Z_]+)=("[^"$]*"|'[^']*'|[^\s$'"]+)""", step)
    }
    if "--experimental-vm-modules" in step:
        env["NODE_OPTIONS"] = "--experimental-vm-modules"
    return {"env": env, "commands": commands}


def _read_package(files: Files) -> tuple[dict[str, Any], list[str]]:
    """The packages that the project needs, and its scripts, with those for unit tests first."""
    try:
        package = json.loads(text_of(files["package.json"]))
        declared = {**package.get("dependencies", {}), **package.get("devDependencies", {})}
        scripts = package.get("scripts", {})
        names = sorted(scripts, key=lambda name: (name != "test", not re.search("unit|only", name), "test" not in name))
    except (KeyError, ValueError, TypeError, AttributeError):
        raise InputError("the project has no readable package.json at its top") from None
    return declared, [str(scripts[name]) for name in names]


def _make_recipes(files: Files) -> list[str]:
    """Many older projects start their tests from a Makefile. The recipe of `test` comes first."""
    text = text_of(files["Makefile"]).replace("\r\n", "\n").replace("\\\n", " ") if "Makefile" in files else ""
    values = dict(re.findall(r"(?m)^(\w+)[ \t]*[:?]?=[ \t]*(.*)", text))
    rules = sorted(re.findall(r"(?m)^([\w-]+):.*\n((?:\t.*\n?)+)", text), key=lambda rule: rule[0] != "test")
    lines = (line for name, recipe in rules if "test" in name for line in recipe.splitlines())
    # A variable that make itself would have to work out is left out.
    filled = (re.sub(r"\$\((\w+)\)", lambda name: values.get(name[1], "$_"), line) for line in lines)
    return [re.sub(r"\$\([^)]*\)", "$_", line) for line in filled]


def _unused_tools(declared: dict[str, Any], files: Files) -> list[str]:
    """The linters, tools for releases and packages from git that no code imports.

    The first two are most of a small project's install, and a repository is often gone or out of reach.
    """
    paths = (path for path in files if path.endswith(JAVASCRIPT_SUFFIXES) and not re.search(r"eslint|prettier", path))
    code = "\n".join(text_of(files[path]) for path in paths)
    tools = (name for name in declared if _NOT_FOR_TESTS.fullmatch(name) or _FROM_GIT.match(str(declared[name])))
    return [name for name in tools if not re.search(rf"""["']{re.escape(name)}["'/]""", code)]


def _find_runner(files: Files, steps: list[str], declared: dict[str, Any]) -> tuple[str, str]:
    """The runner, and the step of a script that starts it, if there is one."""
    for step in steps:
        runner = next((name for name, pattern in _RUNNERS.items() if re.search(pattern, step)), "")
        # `npm run mocha` only names another script.
        if runner and not re.match(r"(?:npm|yarn|pnpm) run|run-[sp]\b|npm-run-all", step):
            return runner, step
    for name in ("vitest", "jest", "mocha", "tape"):
        if any(re.search(_RUNNERS[name], package) for package in declared):
            return name, ""
    if any(re.search(rb"""["']node:test["']""", file.data) for path, file in files.items() if "test" in path):
        return "node", ""
    known = "jest, vitest, mocha, tape and `node --test`"
    raise InputError(f"the project uses none of {known}. Write its case by hand, with `language: other`")


def _options(runner: str, step: str, files: Files) -> list[str]:
    """What `run-js-tests` needs, to run the tests as the project's script does."""
    if runner in ("jest", "vitest"):
        return [f"--config={name}" for name in re.findall(r"(?:--config|-c)[ =]([\w./-]+)", step)[:1]]
    start = re.search(_RUNNERS[runner], step)
    text = step[start.end() :].partition(">")[0] if start and start[0] != "borp" else ""
    if runner == "mocha" and "test/mocha.opts" in files:
        # mocha stopped reading this file in version 8, which a loose requirement installs.
        text = re.sub(r"(?m)^#.*", "", text_of(files["test/mocha.opts"])) + f" {text}"
    try:
        words = iter(shlex.split(text))
    except ValueError as error:
        raise InputError(f"its test script can't be read: {error}") from None
    options = ["--import=tsx"] if start and start[0] == "tsx" else []
    for word in words:
        name = word.partition("=")[0]
        if _DROPPED_WITH_VALUE.fullmatch(word):
            next(words, None)
        elif not (_DROPPED_WITH_VALUE.fullmatch(name) or _DROPPED.fullmatch(name) or word.startswith("$")):
            # From version 21 on, Node takes patterns and no folders.
            is_folder = runner != "mocha" and any(path.startswith(f"{posixpath.normpath(word)}/") for path in files)
            options.append(f"{word.rstrip('/')}/**/*.{{js,cjs,mjs}}" if is_folder else word)
    if runner == "tape" and not start:
        options.append("{test,tests}{.js,/*.js}")
    return [f"--runner={runner}", *options]


def _installer(files: Files) -> tuple[str, str]:
    """The command that installs the project's packages, and the one that adds another."""
    if "pnpm-lock.yaml" in files:
        named = re.search(r'"packageManager":\s*"pnpm@([\d.]+)', text_of(files["package.json"]))
        lock = re.search(r"lockfileVersion: '?(\d+)", text_of(files["pnpm-lock.yaml"]))
        version = named[1] if named else _PNPM_FOR_LOCK.get(lock[1] if lock else "", "10")
        pnpm, options = f"npx --yes pnpm@{version}", "--ignore-scripts --store-dir /build/pnpm"
        at_top = " --workspace-root" * (
            "packages:" in text_of(files["pnpm-workspace.yaml"]) if "pnpm-workspace.yaml" in files else False
        )
        return f"{pnpm} install {options}", f"{pnpm} add --save-dev{at_top} {options}"
    # npm also follows the versions in a yarn.lock.
    return f"npm install {_NPM_OPTIONS}", f"npm install --no-save {_NPM_OPTIONS}"
