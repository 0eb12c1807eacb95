"""Reads a folder as `docker build` would, for Dockerfiles that come from users."""

from pathlib import Path

from docker.utils.build import exclude_paths


def context_paths(folder: Path, dockerignore: bool) -> list[str]:
    """The files, links and folders that `docker build` would take from a folder, by their paths in it."""
    ignore = folder / ".dockerignore"
    rules = ignore.read_text("utf-8-sig", "replace").splitlines() if dockerignore and ignore.is_file() else []
    return sorted(exclude_paths(str(folder), [rule.strip() for rule in rules if rule.strip()[:1] not in ("", "#")]))
