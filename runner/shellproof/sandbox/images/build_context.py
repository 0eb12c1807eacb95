"""Reads a folder as `docker build` would, for Dockerfiles that come from users."""

from pathlib import Path

from docker.utils.build import exclude_paths

from shellproof.errors import InputError
from shellproof.sandbox.images.staging import Tree

MAX_CONTEXT_BYTES = 1024**3


def read_build_context(folder: Path) -> Tree:
    """The folder's files, hidden ones too, less those that its .dockerignore names.

    Raises:
        InputError: A file can't be read or is a link, or the folder is too large.
    """
    ignore = folder / ".dockerignore"
    rules = ignore.read_text("utf-8-sig", "replace").splitlines() if ignore.is_file() else []
    patterns = [rule.strip() for rule in rules if rule.strip()[:1] not in ("", "#")]
    tree, room = {}, MAX_CONTEXT_BYTES
    try:
        for name in exclude_paths(str(folder), patterns):
            path = folder / name
            if path.is_symlink():
                raise InputError(f"{path}: a symbolic link in a build's folder isn't supported")
            if path.is_file():
                if (room := room - path.stat().st_size) < 0:
                    raise InputError(f"{folder}: the folder is over the limit of {MAX_CONTEXT_BYTES >> 30} GB")
                tree[Path(name).as_posix()] = path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.filename}: can't read it: {error.strerror}") from None
    return tree
