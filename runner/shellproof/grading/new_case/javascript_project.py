"""Chooses the setup and the commands of a JavaScript or TypeScript case, from the project's package.json."""

import json
import re
import shlex
from typing import Any

from shellproof.errors import InputError
from shellproof.grading.trees import Files, text_of

# The projects' own install scripts mostly set up git hooks or build releases, and no test needs those.
_NPM_OPTIONS = "--ignore-scripts --no-audit --no-fund --legacy-peer-deps"
# The pnpm that reads each major version of the lock file.
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}


def javascript_settings(files: Files) -> dict[str, Any]:
    """The keys of case.yaml for a project that uses jest or vitest. Raises InputError for any other."""
    try:
        package = json.loads(text_of(files["package.json"]))
        declared = {**package.get("dependencies", {}), **package.get("devDependencies", {})}
        scripts = [str(text) for _, text in sorted(package.get("scripts", {}).items(), key=lambda s: s[0] != "test")]
    except (KeyError, ValueError, TypeError, AttributeError):
        raise InputError("the project has no readable package.json at its top") from None
    steps = [step for script in scripts for step in re.split(r"&&|;", script)]
    step = next((each for each in steps if re.search(r"\b(?:vitest|jest)\b", each)), "")
    if not step and not any(re.search(r"\b(?:vitest|jest)\b", name) for name in declared):
        raise InputError("the project uses neither jest nor vitest. Write its case by hand, with `language: other`")
    install, add = _installer(files, str(package.get("packageManager", "")))
    setup = [install]
    if "vitest" in declared and not any(name.startswith("@vitest/coverage-") for name in declared):
        version = """$(node -p "require('./node_modules/vitest/package.json').version")"""
        setup.append(f"{add} @vitest/coverage-v8@{version} || echo 'Coverage will be missing.'")
    commands = {"setup": "\n".join(setup)}
    if config := re.search(r"(?:--config|-c)[ =]([\w./-]+)", step):
        option = shlex.quote(f"--config={config[1]}")
        commands |= {mode: f"run-js-tests {mode} {option}" for mode in ("generated", "suite", "coverage")}
    env = {
        name: value.strip("'\"") for name, value in re.findall(r"""\b([A-Z_]+)=("[^"$]*"|'[^']*'|[^\s$'"]+)""", step)
    }
    if "--experimental-vm-modules" in step:
        env["NODE_OPTIONS"] = "--experimental-vm-modules"
    return {"env": env, "commands": commands}


def _installer(files: Files, manager: str) -> tuple[str, str]:
    """The command that installs the project's packages, and the one that adds another."""
    if "pnpm-lock.yaml" in files:
        named = re.match(r"pnpm@([\d.]+)", manager)
        lock = re.search(r"lockfileVersion: '?(\d+)", text_of(files["pnpm-lock.yaml"]))
        version = named[1] if named else _PNPM_FOR_LOCK.get(lock[1] if lock else "", "10")
        pnpm, options = f"npx --yes pnpm@{version}", "--ignore-scripts --store-dir /build/pnpm"
        at_top = " --workspace-root" * (
            "packages:" in text_of(files["pnpm-workspace.yaml"]) if "pnpm-workspace.yaml" in files else False
        )
        return f"{pnpm} install {options}", f"{pnpm} add --save-dev{at_top} {options}"
    # npm also follows the versions in a yarn.lock.
    return f"npm install {_NPM_OPTIONS}", f"npm install --no-save {_NPM_OPTIONS}"
