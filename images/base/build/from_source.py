"""Installs a maintainer's own code in place of the published package: `from_source.py INPUTS TARGET`.

It stands in for install.py, and is staged only with a source, so that a change here reinstalls no published harness.
INPUTS/source holds an archive or a checkout, and `source` in INPUTS/package.json describes it.

With `keep` there, that folder keeps the checkout and its build tools. A later call then brings only the files that have
changed, and finds the dependencies in place.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from install import python_of, run, succeeds

# The lab looks for this to tell a source that can't be used from a failure of its own.
BAD_SOURCE = "shellproof: bad source:"
# Where the files of a built package are installed, by their paths in it. Empty where a build may have made them.
Copies = dict[str, Path]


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
    add = ("add", "--force", ".", ":(exclude,glob)**/node_modules/**")
    for step in (("init", "-q"), add, ("commit", "-qm", "source"), ("tag", "-am", tag, "--", tag)):
        subprocess.run([*git, *step], cwd=checkout, env=env, check=True)


def install_pypi(
    package: dict[str, Any], source: Path, inputs: Path, target: Path, scratch: Path
) -> tuple[str, Copies]:
    name, tools = package["name"], Path(package.get("keep", scratch), "tools")
    if not tools.exists():
        run(sys.executable, "-m", "venv", tools)
        run(python_of(tools), "-m", "pip", "install", "--no-cache-dir", "--quiet", "uv")
        run(sys.executable, "-m", "venv", "--without-pip", target)
    uv = (python_of(tools), "-m", "uv", "--cache-dir", scratch / "cache")
    if source.suffix != ".whl" or source.is_dir():
        # A workspace's other members aren't here, so they come from the registry.
        build = (*uv, "build", "--wheel", "--no-sources", "--python", python_of(target), "--out-dir", scratch / "dist")
        must("it didn't build; build a wheel yourself and pass that", *build, source)
        source = next((scratch / "dist").glob("*.whl"))
    built, version = source.name.split("-")[:2]
    if canonical(built) != canonical(name):
        sys.exit(f"{BAD_SOURCE} it builds {built}, not {name}")
    install = (*uv, "pip", "install", "--compile-bytecode", "--link-mode", "copy", "--python", python_of(target))
    wanted = ("--reinstall-package", name, source)
    # What is released together with the harness should match it, but this version may not be released yet.
    *preferred, last_resort = (
        (*wanted, *constraint, *(each.replace("{version}", companion) for each in package["also"]))
        for companion in dict.fromkeys((version, package["version"]))
        for constraint in (pinned_dependencies(inputs, name, scratch), ())
    )
    if not any(succeeds(*install, *options) for options in preferred):
        must("it, or a dependency of it, can't be installed", *install, *last_resort)
    site = Path(run(python_of(target), "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"))
    with zipfile.ZipFile(source) as wheel:
        members = [each for each in wheel.namelist() if ".dist-info/" not in each and not each.endswith("/")]
    return version, {member: site / member for member in members}


def pinned_dependencies(inputs: Path, name: str, scratch: Path) -> tuple[str | Path, ...]:
    """Where the source accepts the locked dependencies, it is all that differs from the pinned release."""
    if not (lock := inputs / "requirements.lock").exists():
        return ()
    lines = lock.read_text(encoding="utf-8-sig").splitlines()
    kept = [line for line in lines if canonical(line.partition("==")[0]) != canonical(name)]
    (scratch / "constraints.txt").write_text("\n".join(kept), encoding="utf-8")
    return "--constraint", scratch / "constraints.txt"


def manifest_of(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "package.json").read_text(encoding="utf-8-sig")))


def has_script(folder: Path, *names: str) -> bool:
    return not set(names).isdisjoint(manifest_of(folder).get("scripts") or ())


def install_npm(package: dict[str, Any], source: Path, inputs: Path, target: Path, scratch: Path) -> tuple[str, Copies]:
    program = shutil.which("npm") or sys.exit("npm is not installed")
    npm = (program, "--no-audit", "--no-fund", "--cache", scratch / "cache")
    also = [each.replace("{version}", package["version"]) for each in package["also"]]
    tarballs, only_copied = [source], False
    if source.is_dir():
        problem = "it didn't build; run `npm pack` yourself and pass the tarball"
        # In a workspace, these are the members that the package needs, each after those that it needs itself.
        members = [source / each for each in package["source"]["members"]]
        folders = members or [source]
        if builds := any(has_script(each, "build", "prepare", "prepack") for each in folders):
            chosen = [f"--workspace={each}" for each in members] + ["--include-workspace-root"] * bool(members)
            must(problem, *npm, "install", "--include=dev", *chosen, *also, cwd=source)
        for folder in folders:
            if builds:
                must(problem, *npm, "run", "build", "--if-present", cwd=folder)
            destination = Path(tempfile.mkdtemp(dir=scratch))
            must(problem, *npm, "pack", "--pack-destination", destination, cwd=folder)
            tarballs += destination.glob("*.tgz")
        del tarballs[0]
        only_copied = not (builds or members or has_script(source, "install", "preinstall", "postinstall"))
    installed = target / "node_modules" / package["name"]
    if not installed.exists():
        target.mkdir(parents=True, exist_ok=True)
        (target / "package.json").write_text(json.dumps({"name": "harness", "private": True}))
        if (inputs / "package-lock.json").exists():
            shutil.copy(inputs / "package-lock.json", target)
    must("it, or a dependency of it, can't be installed", *npm, "install", *tarballs, *also, cwd=target)
    with tarfile.open(tarballs[-1]) as tarball:
        names = [each.name.partition("/")[2] for each in tarball if only_copied and each.isfile()]
    return str(manifest_of(installed)["version"]), {name: installed / name for name in names}


def fresh_copy(inputs: Path, keep: Path, removed: list[str]) -> Path:
    """Brings the kept checkout up to date. The copy to build in has nothing of the last build but its dependencies."""
    checkout, work = keep / "checkout", keep / "work"
    for name in removed:
        (checkout / name).unlink()
    for parent, _, _ in os.walk(checkout, topdown=False):
        if not os.listdir(parent):
            os.rmdir(parent)
    if (inputs / "source").exists():
        shutil.copytree(inputs / "source", checkout, dirs_exist_ok=True)
    if work.exists():
        shutil.rmtree(work / ".git")
        run("git", "init", "-q", cwd=work)
        run("git", "clean", "-ffdxq", "--exclude=node_modules", cwd=work)
    return Path(shutil.copytree(checkout, work, dirs_exist_ok=True))


def write_record(keep: Path, version: str, copies: Copies) -> None:
    """Tells the lab which files it was built from, and which of them it may replace without a build."""
    checkout = keep / "checkout"
    files = {str(path.relative_to(checkout)): path.read_bytes() for path in checkout.rglob("*") if path.is_file()}
    by_content: dict[bytes, list[str]] = {}
    for name, data in files.items():
        by_content.setdefault(data, []).append(name)
    replaceable: dict[str, object] = {}
    for member, path in copies.items():
        alike = by_content.get(path.read_bytes(), []) if path.is_file() else []
        origins = [name for name in alike if f"/{name}".endswith(f"/{member}")]
        if not origins and not re.search(r"(^|/)_*version_*\.py$", member):
            # The build made this file, and any other may have gone into it.
            replaceable.clear()
            break
        if len(origins) == 1:
            has_version = version.encode() in files[origins[0]]
            replaceable[origins[0]] = {"path": str(path), "mode": path.stat().st_mode, "has_version": has_version}
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in sorted(files.items())}
    (keep / "record.json").write_text(json.dumps({"version": version, "files": hashes, "replaceable": replaceable}))


def main() -> None:
    inputs, target = (Path(argument).absolute() for argument in sys.argv[1:])
    package = json.loads((inputs / "package.json").read_text())
    # The files arrive with no time, which a wheel can't hold.
    for path in inputs.rglob("*"):
        os.utime(path)
    keep = Path(package["keep"]) if "keep" in package else None
    top = fresh_copy(inputs, keep, package["removed"]) if keep else inputs / "source"
    source = top / package["source"]["path"]
    if source.is_dir():
        commit_and_tag(top, package["source"]["tag"] or f"v{package['version']}")
    install = install_pypi if package["registry"] == "pypi" else install_npm
    with tempfile.TemporaryDirectory() as scratch:
        version, copies = install(package, source, inputs, target, Path(scratch))
    (target / "VERSION").write_text(version)
    if keep:
        write_record(keep, version, copies)


if __name__ == "__main__":
    main()
