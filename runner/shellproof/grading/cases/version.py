"""An agent version: a `.github` folder, and the context that it adds to each case."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from shellproof.errors import InputError, suggestion
from shellproof.files.types import Strict
from shellproof.files.yaml_file import YamlFile, read_text
from shellproof.grading.records import VersionPrice
from shellproof.grading.trees import Files, fingerprint, read_files
from shellproof.resources import FIXTURES

VERSIONS = FIXTURES / "agent-versions"
SETTINGS = "version.yaml"


class VersionFile(Strict, frozen=True, kw_only=True):
    """The contents of version.yaml, which a version needn't have."""

    format: Literal[1] = 1
    name: str = ""
    description: str = ""
    # Goes into the task file, ahead of the case's prompt.
    instructions: str = ""
    # The version whose amount of context this one matches, without its structure.
    control_for: str = ""
    price: VersionPrice | None = None
    # How code is found for the task file, and how many bytes of it there may be.
    retrieval: Literal["graph", "vector", "hybrid", "arbitrary"] | None = None
    context_budget: Annotated[int, Meta(ge=100, le=10_000_000)] = 8000
    # The name of a model on Hugging Face, or a folder.
    embedding_model: Annotated[str, Meta(min_length=1)] = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Version:
    name: str
    folder: Path
    file: VersionFile
    # Under `.github/`.
    files: Files

    @property
    def fingerprint(self) -> str:
        file = self.file
        search = [repr((file.retrieval, file.context_budget, file.embedding_model))] if file.retrieval else []
        return fingerprint(self.files, file.instructions, *search)

    @property
    def embedding_model(self) -> str:
        """A folder's absolute path, or else a model's name."""
        folder = self.folder / Path(self.file.embedding_model).expanduser()
        return str(folder) if folder.is_dir() else self.file.embedding_model

    def context_for(self, case: str) -> str:
        path = self.folder / "context" / f"{case}.md"
        return read_text(path) if path.is_file() else ""


def load_version(spec: str | Path) -> Version:
    """A folder, or the name of a shipped version."""
    folder = next((each for each in (Path(spec), VERSIONS / spec) if each.is_dir()), None)
    if folder is None:
        known = (path.name for path in VERSIONS.iterdir())
        raise InputError(f"{spec}: no such agent version.{suggestion(str(spec), known)}")
    folder = folder.resolve().parent if folder.resolve().name == ".github" else folder.resolve()
    if not _is_version(folder):
        raise InputError(f"{spec}: an agent version is a folder with .github or {SETTINGS} in it")
    file = YamlFile(folder / SETTINGS).load(VersionFile) if (folder / SETTINGS).is_file() else VersionFile()
    files = {f".github/{name}": each for name, each in read_files(folder / ".github").items()}
    return Version(file.name or folder.name, folder, file, files)


def load_versions(specs: list[str]) -> list[Version]:
    """A folder of versions stands for all of them."""
    versions: list[Version] = []
    for spec in specs:
        within = [] if _is_version(Path(spec)) else sorted(filter(_is_version, Path(spec).glob("*")))
        versions += map(load_version, within) if within else [load_version(spec)]
    return list({version.folder: version for version in versions}.values())


def _is_version(folder: Path) -> bool:
    return (folder / ".github").is_dir() or (folder / SETTINGS).is_file()
