"""Baseline files: which one serves an adapter, and reading and rewriting them."""

import contextlib
import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
import yaml

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.adapters.loading import shipped_adapter_folders
from shellproof.errors import InputError, suggestion
from shellproof.files.access import check_writable_file, write_output
from shellproof.files.yaml_comments import with_comments_of
from shellproof.files.yaml_file import YamlFile, read_text
from shellproof.shell.checks import RESPONSIVE
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.fixtures.loading import added_since, select_fixtures, shipped_fixture_paths
from shellproof.shell.verdicts.baseline import SUITE, BaselineDiff, BaselineFile, Known
from shellproof.shell.verdicts.cell import Cell, cells_of
from shellproof.shell.verdicts.result import Result
from shellproof.shell.verdicts.surprises import compare, updated

OWN_BASELINE = "baseline.yaml"
HEADER = "# Known failures, check by check. `shellproof run --update-baseline` rewrites this file.\n"


# The ids of each fixture's checks. None accepts any.
CheckIds = Mapping[str, Collection[str] | None]


def read_baseline(path: Path, labels: Collection[str] = (), in_run: CheckIds | None = None) -> dict[str, Known]:
    """The known failures by adapter.

    Raises:
        InputError: The file is missing or bad, or its entry for one of `labels` names a fixture or a check that is
            neither shipped, nor `in_run`, nor declared as the user's own.
    """
    if not path.exists():
        raise InputError(f"{path}: no such baseline. Add --update-baseline to write it from this run.")
    file = YamlFile(path)
    adapters = file.load(BaselineFile).adapters
    for label in sorted(adapters.keys() & labels):
        _check_names(file, label, adapters[label], in_run or {})
    return adapters


def own_baseline(folder: Path) -> dict[str, Known]:
    """The baseline in an adapter's folder. It is empty where there is none."""
    return read_baseline(folder / OWN_BASELINE) if (folder / OWN_BASELINE).exists() else {}


def _check_names(file: YamlFile, label: str, known: Known, in_run: CheckIds) -> None:
    shipped = shipped_fixture_paths()
    for key, listed in (("fails", known.fails), ("flaky", known.flaky), ("unsupported", known.unsupported or {})):
        for name, ids in listed.items():
            where = ("adapters", label, key, name)
            if name not in in_run and name in known.own_fixtures:
                continue
            if name not in in_run and name not in shipped:
                hint = suggestion(name, [*shipped, *in_run])
                advice = "If it is a fixture of your own, list it under `own_fixtures`."
                raise file.error(where, f"there is no fixture {name!r}.{hint} {advice}")
            if ids == "all":
                continue
            real = in_run[name] if name in in_run else _check_ids(select_fixtures([name])[0])
            for index, check in enumerate(ids):
                if real is not None and check not in real:
                    raise file.error((*where, index), f"{name} has no check {check!r}.{suggestion(check, real)}")


def _check_ids(fixture: Fixture) -> set[str]:
    return {RESPONSIVE, *(check.id for check in fixture.checks)}


def hold_against(path: Path, results: Sequence[Result]) -> BaselineDiff:
    """Compares finished results with the file. Raises InputError as `read_baseline` does."""
    # Saved results may be of an older edition of a fixture, so a check that they lack is only a surprise.
    known = read_baseline(path, {each.adapter for each in results}, dict.fromkeys(each.fixture for each in results))
    return compare(results, known, added_since)


def cells_with_flaky(results: Iterable[Result], baseline: Mapping[str, Known] | None = None) -> list[Cell]:
    """Cells that know which of their checks are listed as flaky.

    Without `baseline`, a shipped adapter's own serves, but only for the version that it was recorded on.
    """
    cells = cells_of(results)
    listed = _shipped_baselines({cell.adapter for cell in cells}) if baseline is None else baseline

    def flaky(cell: Cell) -> frozenset[str]:
        known = listed.get(cell.adapter)
        applies = known and (baseline is not None or known.version == cell.version)
        return frozenset(known.flaky.get(cell.fixture, ()) if known and applies else ())

    return [dataclasses.replace(cell, listed_flaky=flaky(cell)) for cell in cells]


def _shipped_baselines(labels: Collection[str]) -> dict[str, Known]:
    names = {label.partition("+")[0] for label in labels}
    folders = (folder for name, folder in shipped_adapter_folders().items() if name in names)
    return {label: known for folder in folders for label, known in own_baseline(folder).items()}


def write_baseline(path: Path, adapters: Mapping[str, Known]) -> None:
    class Dumper(yaml.SafeDumper):
        pass

    # One line to a fixture keeps a change easy to review.
    Dumper.add_representer(list, lambda dumper, ids: dumper.represent_sequence("tag:yaml.org,2002:seq", ids, True))
    plain = msgspec.json.decode(msgspec.json.encode(BaselineFile(format=1, adapters=dict(sorted(adapters.items())))))
    text = HEADER + yaml.dump(plain, Dumper=Dumper, sort_keys=False, width=120)
    # A file in another encoding than UTF-8 can be read as a baseline, and only its comments are lost.
    with contextlib.suppress(InputError, yaml.YAMLError):
        text = with_comments_of(read_text(path), text)
    write_output(path, text)


class Baselines:
    """The one file at `path`; with none, each adapter's own. A bad file is refused here, before anything runs."""

    def __init__(
        self,
        path: Path | None,
        adapters: Sequence[ChosenAdapter],
        updating: bool = False,
        fixtures: Sequence[Fixture] = (),
    ) -> None:
        # An update replaces the entries of the fixtures that run, so their checks may have been renamed.
        in_run = {each.name: None if updating else _check_ids(each) for each in fixtures}
        self._paths = {adapter.label: path or adapter.folder / OWN_BASELINE for adapter in adapters}
        if updating and len({(each.label, each.wanted_version) for each in adapters}) > len(self._paths):
            raise InputError("A baseline holds one version of each adapter, so --update-baseline can't take two.")
        self.known: dict[str, Known] = {}
        for label, file in self._paths.items():
            if updating:
                check_writable_file(file)
            if file.exists() or not updating:
                self.known[label] = read_baseline(file, [label], in_run).get(label, Known(suite=SUITE))

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(self._paths.values()))

    def compare(self, results: Iterable[Result], judged_elsewhere: bool = False) -> BaselineDiff:
        return compare(results, self.known, added_since, judged_elsewhere)

    def update(self, results: Sequence[Result]) -> list[Path]:
        for label, file in self._paths.items():
            # Read again: the file may hold other adapters, and the run may have been long.
            adapters = read_baseline(file) if file.exists() else {}
            own = (result for result in results if result.adapter == label)
            known = updated(adapters.get(label, Known()), own)
            named = {*known.fails, *known.flaky, *(known.unsupported or ())}
            own_fixtures = tuple(sorted(named - shipped_fixture_paths().keys()))
            self.known[label] = msgspec.structs.replace(known, own_fixtures=own_fixtures)
            write_baseline(file, adapters | {label: self.known[label]})
        return self.files
