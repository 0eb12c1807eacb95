"""Finds which members of an npm workspace a package needs."""

import fnmatch
from pathlib import Path, PurePosixPath

import msgspec


def workspace_members(path: Path, names: list[PurePosixPath], own: PurePosixPath) -> tuple[str, ...]:
    """The package's folder, after those of the members that it depends on. Empty where it is in no npm workspace."""
    folders = [name.parent for name in names if name.name == "package.json"]
    manifests = {folder: _npm_manifest(path / folder) for folder in folders}
    listed = manifests.get(PurePosixPath(), _NpmManifest()).workspaces
    patterns = [
        str(PurePosixPath(each)) for each in (listed if isinstance(listed, list) else listed.get("packages", []))
    ]
    members = {
        manifest.name: folder
        for folder, manifest in manifests.items()
        if folder.parts and any(fnmatch.fnmatchcase(str(folder), pattern) for pattern in patterns)
    }
    ordered: list[str] = []

    def add(folder: PurePosixPath, seen: set[PurePosixPath]) -> None:
        if folder not in seen:
            seen.add(folder)
            for name in sorted(members.keys() & manifests[folder].dependencies):
                add(members[name], seen)
            ordered.append(str(folder))

    if own in members.values():
        add(own, set())
    # npm can't install what only pnpm, Yarn and Bun can name, so such a package is built alone.
    others = any(
        wanted.startswith(("workspace:", "catalog:"))
        for each in (".", *ordered)
        for wanted in manifests.get(PurePosixPath(each), _NpmManifest()).all_dependencies.values()
    )
    return () if others else tuple(ordered)


class _NpmManifest(msgspec.Struct, frozen=True, rename="camel"):
    name: str = ""
    workspaces: list[str] | dict[str, list[str]] = []
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}

    @property
    def all_dependencies(self) -> dict[str, str]:
        return self.dependencies | self.dev_dependencies


def _npm_manifest(folder: Path) -> _NpmManifest:
    """One that can't be read is most likely test data. npm itself complains if it isn't."""
    try:
        return msgspec.json.decode((folder / "package.json").read_text(encoding="utf-8-sig"), type=_NpmManifest)
    except (ValueError, RecursionError):
        return _NpmManifest()
