"""Carries a Harbor task's `artifacts` from the agent's container to that of a separate verifier."""

import contextlib
import fnmatch
import os
import shutil
import tarfile
from pathlib import Path, PurePosixPath
from typing import IO


def pack(artifacts: list[tuple[str, list[str]]], out: IO[bytes]) -> None:
    """Each artifact is an absolute path, with patterns for what to leave out of it. One that is missing is skipped."""
    with tarfile.open(fileobj=out, mode="w") as archive:
        for number, (source, exclude) in enumerate(artifacts):

            def admit(member: tarfile.TarInfo, exclude: list[str] = exclude) -> tarfile.TarInfo | None:
                # As with tar's --exclude, a pattern may match from any folder on.
                inner = "./" + member.name.partition("/")[2]
                tails = [inner, *(inner.split("/", count)[-1] for count in range(1, inner.count("/") + 1))]
                unwanted = "/" in member.name and any(fnmatch.filter(tails, each.rstrip("/")) for each in exclude)
                return None if unwanted or member.isdev() else member

            with contextlib.suppress(OSError):
                archive.add(os.path.realpath(source), str(number), filter=admit)


def unpack(sources: list[str], archive_path: str) -> None:
    """Puts each artifact where it was. A folder replaces the one that is there. A link that leaves it is dropped."""
    staging = Path(archive_path).with_suffix("")

    def admit(member: tarfile.TarInfo, _: str) -> tarfile.TarInfo | None:
        top = PurePosixPath(member.name).parts[0]
        if member.issym():
            target = os.path.normpath(os.path.join(os.path.dirname(member.name), member.linkname))
            if not PurePosixPath(target).is_relative_to(top):
                return None
        with contextlib.suppress(tarfile.FilterError):
            return tarfile.data_filter(member, str(staging))
        return None

    with tarfile.open(archive_path) as archive:
        archive.extractall(staging, filter=admit)
    for number, source in enumerate(map(Path, sources)):
        if (copy := staging / str(number)).is_dir():
            shutil.rmtree(source, ignore_errors=True)
            shutil.copytree(copy, source, symlinks=True, dirs_exist_ok=True)
            source.chmod(0o777)
        elif copy.is_file():
            source.parent.mkdir(parents=True, exist_ok=True)
            source.parent.chmod(source.parent.stat().st_mode | 0o777)
            shutil.copy2(copy, source)
