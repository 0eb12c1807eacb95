"""`--workspace`: a copy of a user's project for the working folder. It goes into sandboxes, and never into a bundle."""

import io
import tarfile
from pathlib import Path

from shellproof.errors import InputError
from shellproof.sandbox.images.checkout import Checkout

MAX_BYTES = 200 * 1024 * 1024


def pack_workspace(folder: Path) -> bytes:
    """A gzipped tar archive of the files that git doesn't ignore, without those that usually hold secrets.

    Raises:
        InputError: It is no folder, holds no such file, can't be read, or is over the limit.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    try:
        if not (sizes := {name: (folder / name).stat().st_size for name in Checkout(folder).names()}):
            raise InputError(f"{folder}: it has no file that git wouldn't ignore")
        if sum(sizes.values()) > MAX_BYTES:
            raise InputError(f"{folder}: its files are over the limit of {MAX_BYTES // 1024**2} MB")
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
            for name in sizes:
                data, about = (folder / name).read_bytes(), (folder / name).stat()
                member = tarfile.TarInfo(name.as_posix())
                member.size, member.mtime = len(data), int(about.st_mtime)
                member.mode = 0o755 if about.st_mode & 0o100 else 0o644
                archive.addfile(member, io.BytesIO(data))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    return packed.getvalue()
