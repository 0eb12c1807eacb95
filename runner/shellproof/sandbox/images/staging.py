"""The files that go into an image or a local environment, as trees in memory that can be hashed."""

import datetime
import hashlib
import importlib.util
import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.errors import InputError, LabError, ShellproofError
from shellproof.resources import IMAGES, PACKAGE, WORKLOADS, cache_dir
from shellproof.sandbox.images.own_output import is_own_output
from shellproof.sandbox.logs import brief_lines, last_lines, telling_lines

if TYPE_CHECKING:
    from shellproof.sandbox.images.source import PackageSource

Tree = dict[str, bytes]

LOCK_FILES = ("requirements.lock", "package-lock.json")
MAX_FOLDER_BYTES = 50 * 1024 * 1024
_DATA_FILES = ("adapter.yaml", "baseline.yaml", "session-log.yaml", "task.yaml")
_NOT_CODE = ("Dockerfile", "offline.Dockerfile", *_DATA_FILES, *LOCK_FILES)
# The adapter.py of a folder that has none.
_DESCRIBED = PACKAGE / "guest" / "described_agent.py"
_SKIPPED_FOLDERS = ("__pycache__", "node_modules", "results")
_NO_SUCH_VERSION = "shellproof: no such version"
_BAD_SOURCE = "shellproof: bad source: "
_SOURCE_INSTALLER = "from_source.py"


def read_tree(folder: Path, prefix: str) -> Tree:
    """A folder's files, named below `prefix`. Generated files are left out, and hidden ones, which may be secrets."""
    tree, room = {}, MAX_FOLDER_BYTES
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            try:
                if is_own_output(path):
                    continue
                if (room := room - path.stat().st_size) < 0:
                    raise InputError(f"{folder}: the folder is over the limit of {MAX_FOLDER_BYTES >> 20} MB")
                tree[f"{prefix}/{path.relative_to(folder).as_posix()}"] = path.read_bytes()
            except OSError as error:
                raise InputError(f"{path}: can't read it: {error.strerror}") from None
    return tree


def digest(tree: Mapping[str, bytes], *parts: str) -> str:
    """A short hash of a tree's names and contents, and of `parts`."""
    content = hashlib.sha256("\0".join(parts).encode())
    for name in sorted(tree):
        content.update(os.fsencode(f"\0{name}\0{len(tree[name])}\0"))
        content.update(tree[name])
    return content.hexdigest()[:16]


def guest_tree() -> Tree:
    """The part of this package that runs inside a sandbox, under `lab/`."""
    top = {"lab/shellproof/__init__.py": (PACKAGE / "__init__.py").read_bytes()}
    return top | read_tree(PACKAGE / "guest", "lab/shellproof/guest")


def adapter_code(folder: Path) -> Tree:
    """The files that an adapter can use while it runs, by their paths in its folder."""
    tree = {name.removeprefix("./"): data for name, data in read_tree(folder, ".").items()}
    if "adapter.py" not in tree:
        tree["adapter.py"] = _DESCRIBED.read_bytes()
    return {name: data for name, data in tree.items() if name not in _NOT_CODE}


def lab_tree(adapter: ChosenAdapter) -> Tree:
    """The guest, the workloads and the adapter's code, under `lab/`."""
    return {
        **guest_tree(),
        **(terminal_emulator_tree() if adapter.capabilities(adapter.wanted_version or "").tui else {}),
        **read_tree(WORKLOADS, "lab/workloads"),
        **{f"lab/adapter/{name}": data for name, data in adapter_code(adapter.folder).items()},
    }


def terminal_emulator_tree() -> Tree:
    """pyte and what it imports, copied from this installation, so that no harness's image has to install them.

    They go beside the adapter, which is on the import path. Compiled parts stay out: they are optional, and were built
    for the host.
    """
    tree: Tree = {}
    for name in ("pyte", "wcwidth"):
        spec = importlib.util.find_spec(name)
        if not spec or not spec.origin:
            raise LabError(f"A terminal interface needs the Python package {name}. Install shellproof again.")
        tree |= read_tree(Path(spec.origin).parent, f"lab/adapter/{name}")
    return {name: data for name, data in tree.items() if name.endswith(".py")}


def trust_tree() -> Tree:
    """The script that makes a build trust the user's certificates, under `build/`."""
    return {"build/trust.sh": (IMAGES / "base" / "build" / "trust.sh").read_bytes()}


def source_of(adapter: ChosenAdapter) -> "PackageSource | None":
    """What `--from-source` names, as it is now."""
    if not adapter.source or not adapter.file.package:
        return None
    # Imported late: few runs have a source, and every run pays for start-up.
    from shellproof.sandbox.images.source import read_source

    return read_source(adapter.source, adapter.file.package)


def source_title(source: "PackageSource | None") -> str:
    """Tells this state of a source from every other."""
    if source is None:
        return ""
    return f"files {digest(source.files)}" + f", in a checkout of commit {source.commit}" * bool(source.commit)


def install_tree(adapter: ChosenAdapter, source: "PackageSource | None" = None) -> Tree:
    """The installer and its inputs, under `build/`. `source` is the adapter's, where it has been read already."""
    tree = read_tree(IMAGES / "base" / "build", "build")
    if adapter.source is None:
        del tree[f"build/{_SOURCE_INSTALLER}"]
    if package := adapter.file.package:
        version = adapter.version or package.version
        also = [*package.also, *(() if package.install_scripts else ("--ignore-scripts",))]
        wanted: dict[str, object] = {
            "registry": package.registry,
            "name": package.name,
            "version": version,
            # The installer fills in `{version}`, which for a source or for `latest` only it can know.
            "also": also,
        }
        if version == "latest":
            # The date changes the image's hash, so `latest` is looked up again once a day.
            wanted["asked_on"] = datetime.date.today().isoformat()
        if source := source or source_of(adapter):
            wanted["source"] = {"path": source.path, "tag": source.tag, "members": source.members}
            tree |= {f"build/source/{name}": data for name, data in source.files.items()}
            tree["build/install.sh"] = tree["build/install.sh"].replace(b"install.py", _SOURCE_INSTALLER.encode())
        tree["build/package.json"] = json.dumps(wanted).encode()
        for name in LOCK_FILES:
            if version == package.version and (adapter.folder / name).is_file():
                tree[f"build/{name}"] = (adapter.folder / name).read_bytes()
    return tree


def installer_name(adapter: ChosenAdapter) -> str:
    """The script in `build/` that installs this adapter's package."""
    return _SOURCE_INSTALLER if adapter.source else "install.py"


def write_tree(tree: Mapping[str, bytes], folder: Path) -> None:
    for name, data in tree.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)


def cached_tree(kind: str, tree: Tree) -> Path:
    """A folder in the cache that holds the tree. It appears in one step, so several processes may ask at once."""
    folder = cache_dir() / kind / digest(tree)
    if not folder.exists():
        with locked(folder), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                write_tree(tree, Path(scratch, "tree"))
                Path(scratch, "tree").rename(folder)
    return folder


def locked(folder: Path) -> AbstractContextManager[object]:
    """A lock on a folder, which holds across processes. The folder needn't exist."""
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{folder}.lock")


def install_failure(adapter: ChosenAdapter, log: str) -> ShellproofError:
    """The error for a failed installation: InputError where the log shows the user's mistake, or else LabError."""
    if adapter.file.package and _NO_SUCH_VERSION in log:
        package = adapter.file.package
        return InputError(
            f"{package.name} has no version {adapter.wanted_version} that can be installed from {package.registry}. "
            f"The pinned version is {package.version}."
        )
    before, found, problem = log.rpartition(_BAD_SOURCE)
    if found:
        details = last_lines(before.rpartition("install.sh\n")[2])
        return InputError(f"{adapter.source}: {problem.splitlines()[0]}.\n{details}".rstrip())
    title = " ".join(filter(None, (adapter.label, adapter.wanted_version)))
    if reach := adapter.reach(adapter.wanted_version or ""):
        return LabError(f"Installing {title} failed. {reach}\n{brief_lines(log)}")
    return LabError(f"Installing {title} failed:\n{telling_lines(log)}")
