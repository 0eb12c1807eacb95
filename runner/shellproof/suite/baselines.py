"""Baseline files: which one serves an adapter, and reading and rewriting them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
import yaml

from shellproof.judge.baseline import compare, updated
from shellproof.load.fixtures import added_since
from shellproof.load.yaml_file import YamlFile
from shellproof.model.adapter import ChosenAdapter
from shellproof.model.baseline import SUITE, BaselineDiff, BaselineFile, Known
from shellproof.model.errors import InputError
from shellproof.model.result import Result
from shellproof.store.files import check_writable_file, write_output

OWN_BASELINE = "baseline.yaml"
HEADER = "# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.\n"


def read_baseline(path: Path) -> dict[str, Known]:
    """The known failures by adapter. Raises InputError if the file is missing or bad."""
    if not path.exists():
        raise InputError(f"{path}: no such baseline. Add --update-baseline to write it from this run.")
    return YamlFile(path).load(BaselineFile).adapters


def write_baseline(path: Path, adapters: Mapping[str, Known]) -> None:
    class Dumper(yaml.SafeDumper):
        pass

    # One line to a fixture keeps a change easy to review.
    Dumper.add_representer(list, lambda dumper, ids: dumper.represent_sequence("tag:yaml.org,2002:seq", ids, True))
    plain = msgspec.json.decode(msgspec.json.encode(BaselineFile(format=1, adapters=dict(sorted(adapters.items())))))
    write_output(path, HEADER + yaml.dump(plain, Dumper=Dumper, sort_keys=False, width=120))


class Baselines:
    """The one file at `path`; with none, each adapter's own. A bad file is refused here, before anything runs."""

    def __init__(self, path: Path | None, adapters: Sequence[ChosenAdapter], updating: bool = False) -> None:
        self._paths = {adapter.label: path or adapter.folder / OWN_BASELINE for adapter in adapters}
        if updating and len({(each.label, each.wanted_version) for each in adapters}) > len(self._paths):
            raise InputError("A baseline holds one version of each adapter, so --update-baseline can't take two.")
        self.known: dict[str, Known] = {}
        for label, file in self._paths.items():
            if updating:
                check_writable_file(file)
            if file.exists() or not updating:
                self.known[label] = read_baseline(file).get(label, Known(suite=SUITE))

    def compare(self, results: Iterable[Result]) -> BaselineDiff:
        return compare(results, self.known, added_since)

    def update(self, results: Sequence[Result]) -> list[Path]:
        for label, file in self._paths.items():
            # Read again: the file may hold other adapters, and the run may have been long.
            adapters = read_baseline(file) if file.exists() else {}
            own = (result for result in results if result.adapter == label)
            self.known[label] = updated(adapters.get(label, Known()), own)
            write_baseline(file, adapters | {label: self.known[label]})
        return list(dict.fromkeys(self._paths.values()))
