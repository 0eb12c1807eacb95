"""Installs a maintainer's own code in place of the published package: `from_source.py INPUTS TARGET`.

It stands in for install.py, and is staged only with a source, so that a change here reinstalls no published harness.
INPUTS/source holds an archive or a checkout, and `source` in INPUTS/package.json describes it.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from install import python_of, run, succeeds

# The lab looks for this to tell a source that can't be used from a failure of its own.
BAD_SOURCE = "shellproof: bad source:"


def must(problem: str, *argv: str | Path, cwd: Path | None = None) -> None:
    try:
        run(*argv, cwd=cwd)
    except SystemExit:
        sys.exit(f"{BAD_SOURCE} {problem}")


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def commit_and_tag(checkout: Path, tag: str) -> None:
    """The real .git stays behind, with any token in it. Tools that ask git for the version find this one instead."""
    if not shutil.which("git"):
        return
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = ("git", "-c", "user.name=shellproof", "-c", "user.email=shellproof@localhost")
    for step in (("init", "-q"), ("add", "--force", "."), ("commit", "-qm", "source"), ("tag", "-am", tag, "--", tag)):
        subprocess.run([*git, *step], cwd=checkout, env=env, check=True)


def install_pypi(package: dict[str, Any], source: Path, inputs: Path, target: Path, scratch: Path) -> str:
    name = package["name"]
    run(sys.executable, "-m", "venv", scratch / "tools")
    run(python_of(scratch / "tools"), "-m", "pip", "install", "--no-cache-dir", "--quiet", "uv")
    run(sys.executable, "-m", "venv", "--without-pip", target)
    uv = (python_of(scratch / "tools"), "-m", "uv", "--cache-dir", scratch / "cache")
    if source.suffix != ".whl" or source.is_dir():
        # A workspace's other members aren't here, so they come from the registry.
        build = (*uv, "build", "--wheel", "--no-sources", "--python", python_of(target), "--out-dir", scratch / "dist")
        must("it didn't build; build a wheel yourself and pass that", *build, source)
        source = next((scratch / "dist").glob("*.whl"))
    built, version = source.name.split("-")[:2]
    if canonical(built) != canonical(name):
        sys.exit(f"{BAD_SOURCE} it builds {built}, not {name}")
    install = (
        *uv,
        "pip",
        "install",
        "--compile-bytecode",
        "--link-mode",
        "copy",
        "--python",
        python_of(target),
        source,
    )
    # What is released together with the harness should match it, but this version may not be released yet.
    *preferred, last_resort = (
        (*constraint, *(each.replace("{version}", companion) for each in package["also"]))
        for companion in dict.fromkeys((version, package["version"]))
        for constraint in (pinned_dependencies(inputs, name, scratch), ())
    )
    if not any(succeeds(*install, *options) for options in preferred):
        must("it, or a dependency of it, can't be installed", *install, *last_resort)
    return run(python_of(target), "-c", "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))", name)


def pinned_dependencies(inputs: Path, name: str, scratch: Path) -> tuple[str | Path, ...]:
    """Where the source accepts the locked dependencies, it is all that differs from the pinned release."""
    if not (lock := inputs / "requirements.lock").exists():
        return ()
    lines = lock.read_text(encoding="utf-8-sig").splitlines()
    kept = [line for line in lines if canonical(line.partition("==")[0]) != canonical(name)]
    (scratch / "constraints.txt").write_text("\n".join(kept), encoding="utf-8")
    return "--constraint", scratch / "constraints.txt"


def install_npm(package: dict[str, Any], source: Path, inputs: Path, target: Path, scratch: Path) -> str:
    npm = (
        shutil.which("npm") or sys.exit("npm is not installed"),
        "--no-audit",
        "--no-fund",
        "--cache",
        scratch / "cache",
    )
    also = [each.replace("{version}", package["version"]) for each in package["also"]]
    if source.is_dir():
        problem = "it didn't build; run `npm pack` yourself and pass the tarball"
        scripts = json.loads((source / "package.json").read_text(encoding="utf-8-sig")).get("scripts") or {}
        if {"build", "prepare", "prepack"} & set(scripts):
            must(problem, *npm, "install", "--include=dev", *also, cwd=source)
            must(problem, *npm, "run", "build", "--if-present", cwd=source)
        (scratch / "dist").mkdir()
        must(problem, *npm, "pack", "--pack-destination", scratch / "dist", cwd=source)
        source = next((scratch / "dist").glob("*.tgz"))
    target.mkdir(parents=True, exist_ok=True)
    (target / "package.json").write_text(json.dumps({"name": "harness", "private": True}))
    if (inputs / "package-lock.json").exists():
        shutil.copy(inputs / "package-lock.json", target)
    must("it, or a dependency of it, can't be installed", *npm, "install", source, *also, cwd=target)
    manifest = target / "node_modules" / package["name"] / "package.json"
    return str(json.loads(manifest.read_text(encoding="utf-8-sig"))["version"])


def main() -> None:
    inputs, target = (Path(argument).absolute() for argument in sys.argv[1:])
    package = json.loads((inputs / "package.json").read_text())
    source = inputs / "source" / package["source"]["path"]
    if source.is_dir():
        commit_and_tag(inputs / "source", package["source"]["tag"] or f"v{package['version']}")
    install = install_pypi if package["registry"] == "pypi" else install_npm
    with tempfile.TemporaryDirectory() as scratch:
        (target / "VERSION").write_text(install(package, source, inputs, target, Path(scratch)))


if __name__ == "__main__":
    main()
