"""Installs a harness package: `install.py INPUTS TARGET`. Images and the local sandbox both use it.

INPUTS holds package.json (what to install), and a lock file when the version is the adapter's pinned one.
TARGET/VERSION receives the version that was really installed.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

# The lab looks for this line to tell a user's wrong version from a failed build.
NO_SUCH_VERSION = "shellproof: no such version"


def run(*argv: str | Path, missing: tuple[str, ...] = (), cwd: Path | None = None) -> str:
    done = subprocess.run(
        [str(part) for part in argv], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", cwd=cwd
    )
    if done.returncode:
        print(done.stdout)
        said = " ".join(done.stdout.split()).lower()
        sys.exit(NO_SUCH_VERSION if any(sign.lower() in said for sign in missing) else f"{Path(argv[0]).name} failed")
    return done.stdout.strip()


def python_of(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def succeeds(*argv: str | Path) -> bool:
    return subprocess.run([str(part) for part in argv], capture_output=True).returncode == 0


def day_after_release(uv: tuple[str | Path, ...], wanted: str, target: Path, scratch: Path) -> str | None:
    """None where the index gives no upload times. The extra day lets in packages that were released together."""
    (scratch / "wanted.in").write_text(wanted)
    lock = scratch / "pylock.toml"
    if not succeeds(*uv, "compile", "--no-deps", "--python", python_of(target), "-o", lock, scratch / "wanted.in"):
        return None
    uploads = re.findall(r"upload-time = (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)", lock.read_text(encoding="utf-8"))
    return f"{(datetime.fromisoformat(min(uploads)) + timedelta(days=1)).isoformat()}Z" if uploads else None


def newest_release(uv: tuple[str | Path, ...], name: str, target: Path, scratch: Path) -> str:
    (scratch / "newest.in").write_text(name)
    options = ("--quiet", "--no-deps", "--no-header", "--no-annotate", "--python", python_of(target))
    run(*uv, "compile", *options, "-o", scratch / "newest.txt", scratch / "newest.in", missing=("was not found in",))
    return (scratch / "newest.txt").read_text().partition("==")[2].strip()


def install_pypi(package: dict[str, Any], inputs: Path, target: Path, scratch: Path) -> str:
    name, version = package["name"], package["version"]
    run(sys.executable, "-m", "venv", scratch / "tools")
    run(python_of(scratch / "tools"), "-m", "pip", "install", "--no-cache-dir", "--quiet", "uv")
    run(sys.executable, "-m", "venv", "--without-pip", target)
    uv = (python_of(scratch / "tools"), "-m", "uv", "--cache-dir", scratch / "cache", "pip")
    # Left to itself, the resolver may go back to an older release, or mix releases that belong together.
    exact = newest_release(uv, name, target, scratch) if version == "latest" else version
    wanted = f"{name}=={exact}"
    install = (*uv, "install", "--compile-bytecode", "--link-mode", "copy", "--python", python_of(target))
    requirements = (wanted, *(each.replace("{version}", exact) for each in package["also"]))
    locked = (inputs / "requirements.lock").exists()
    cutoff = None if locked or version == "latest" else day_after_release(uv, wanted, target, scratch)
    # An old release gets the dependencies of its day: today's may break it, or hide what its users saw.
    if not (cutoff and succeeds(*install, "--exclude-newer", cutoff, *requirements)):
        run(
            *(*install, *(("--constraint", inputs / "requirements.lock") if locked else ()), *requirements),
            missing=(f"no version of {wanted}", f"{name} was not found in the package registry", "Failed to parse"),
        )
    return run(python_of(target), "-c", "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))", name)


def install_npm(package: dict[str, Any], inputs: Path, target: Path, scratch: Path) -> str:
    name, version = package["name"], package["version"]
    npm = shutil.which("npm") or sys.exit("npm is not installed")
    target.mkdir(parents=True, exist_ok=True)
    (target / "package.json").write_text(json.dumps({"name": "harness", "private": True}))
    if (inputs / "package-lock.json").exists():
        shutil.copy(inputs / "package-lock.json", target)
    run(
        *(npm, "install", "--no-audit", "--no-fund", "--save-exact", "--cache", scratch / "cache"),
        *(f"{name}@{version}", *(each.replace("{version}", version) for each in package["also"])),
        missing=(f"No matching version found for {name}@", f"'{name}@{version}' is not in this registry"),
        cwd=target,
    )
    return str(json.loads((target / "node_modules" / name / "package.json").read_text(encoding="utf-8"))["version"])


def main() -> None:
    inputs, target = map(Path, sys.argv[1:])
    package = json.loads((inputs / "package.json").read_text())
    install = install_pypi if package["registry"] == "pypi" else install_npm
    with tempfile.TemporaryDirectory() as scratch:
        (target / "VERSION").write_text(install(package, inputs, target, Path(scratch)))


if __name__ == "__main__":
    main()
