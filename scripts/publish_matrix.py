"""Writes each shipped adapter's baseline.yaml, and docs/matrix.md, from folders of saved results. Runs nothing."""

import argparse
import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict, replace

from shellproof.adapters.declaration import ChosenAdapter, split_modes
from shellproof.adapters.loading import shipped_adapters
from shellproof.cli.progress import show_gaps
from shellproof.cli.terminal import announce, complain
from shellproof.errors import InputError, ShellproofError
from shellproof.files.access import write_output
from shellproof.shell.checks import RESPONSIVE
from shellproof.shell.fixtures.loading import added_since, shipped_fixtures
from shellproof.shell.fixtures.support import unsupported_checks, unsupported_reason
from shellproof.shell.report.environment import templates
from shellproof.shell.report.matrix import SIGNS, matrix_of
from shellproof.shell.results.baselines import OWN_BASELINE, own_baseline, write_baseline
from shellproof.shell.results.merge import merge
from shellproof.shell.results.upstream import Upstream, upstream_of
from shellproof.shell.setup import Setup
from shellproof.shell.verdicts.baseline import Known
from shellproof.shell.verdicts.explain import explain
from shellproof.shell.verdicts.judge import judge
from shellproof.shell.verdicts.result import Bundle, CheckResult, Result
from shellproof.shell.verdicts.surprises import updated

ROOT = Path(__file__).resolve().parent.parent
# A wider table scrolls sideways on GitHub.
COLUMNS_PER_TABLE = 7


@dataclass(frozen=True)
class Run:
    result: Result
    setup: Setup
    upstream: Upstream


def with_todays_choices(bundle: Bundle, adapter: ChosenAdapter) -> Result:
    """A failure is often found to be by design only after its run. That changes no verdict."""
    setup = replace(bundle.manifest.setup, by_design=adapter.by_design(bundle.manifest.setup.version))
    run = (bundle.fixture, setup, bundle.history)
    return replace(bundle.result, **asdict(explain(judge(*run), *run)))


def current_runs(folders: list[Path], adapters: dict[str, ChosenAdapter]) -> list[Run]:
    """Those of today's fixtures, on shipped adapters at their pinned versions, in Docker."""
    fixtures = {fixture.name: fixture for fixture in shipped_fixtures()}

    def keep(bundle: Bundle) -> Run | str:
        setup, adapter = bundle.manifest.setup, adapters.get(bundle.manifest.setup.adapter)
        known_modes = adapter and adapter.file.modes.keys() >= set(split_modes(setup.mode))
        if not adapter or not setup.shipped or setup.from_source or not known_modes:
            return f"{setup.label}, which isn't a shipped adapter with a published package"
        if setup.version != (adapter.wanted_version or adapter.unpackaged_version) or setup.sandbox != "docker":
            return f"{setup.label} {setup.version} in the {setup.sandbox} sandbox, not the pinned version in Docker"
        if fixtures.get(bundle.fixture.name) != bundle.fixture:
            return f"{bundle.fixture.name}, in a form that isn't the shipped one"
        adapter = replace(adapter, mode=setup.mode)
        return Run(with_todays_choices(bundle, adapter), setup, upstream_of(bundle, adapter))

    merged = merge(folders, keep)
    show_gaps(merged.gaps, sys.stderr)
    for reason in sorted({each for each in merged.drawn if isinstance(each, str)}):
        announce(f"left out: {reason}")
    if not (runs := [each for each in merged.drawn if isinstance(each, Run)]):
        raise InputError("None of these results is of a shipped fixture on a pinned adapter.")
    return runs


def folder_of(adapter: ChosenAdapter, root: Path) -> Path:
    return root / "images" / adapter.folder.name


def read_baselines(adapters: dict[str, ChosenAdapter], root: Path) -> dict[str, Known]:
    return {label: known for each in adapters.values() for label, known in own_baseline(folder_of(each, root)).items()}


def write_baselines(results: list[Result], adapters: dict[str, ChosenAdapter], root: Path) -> None:
    for name, adapter in adapters.items():
        folder = folder_of(adapter, root)
        path, known = folder / OWN_BASELINE, own_baseline(folder)
        own = [result for result in results if result.adapter.partition("+")[0] == name]
        for label in {result.adapter for result in own}:
            known[label] = updated(known.get(label, Known()), (each for each in own if each.adapter == label))
        if own:
            write_baseline(path, known)
        announce(f"Wrote {path}" if own else f"no results: {name}; its baseline stays as it is")


def earlier_passes(runs: list[Run], baselines: dict[str, Known]) -> Iterator[Result]:
    """What the baselines say of the fixtures that weren't run. Running only the failures must not lower a score."""
    ran = {(run.setup.label, run.result.fixture) for run in runs}
    for setup, fixture in itertools.product({run.setup.label: run.setup for run in runs}.values(), shipped_fixtures()):
        known = baselines.get(setup.label, Known())
        if known.version != setup.version or (setup.label, fixture.name) in ran:
            continue
        is_new = any(added_since(known.suite, fixture.name, check.id) for check in fixture.checks)
        if is_new or fixture.name in known.fails | known.flaky:
            continue
        ruled_out = unsupported_checks(fixture, setup.capabilities)
        checks = [
            CheckResult(id=each, verdict="unsupported" if each in ruled_out else "pass", detail="")
            for each in (RESPONSIVE, *(check.id for check in fixture.checks))
        ]
        yield Result(
            verdict="unsupported" if unsupported_reason(fixture, setup.capabilities) else "pass",
            reason="as its baseline records",
            checks=tuple(checks),
            fixture=fixture.name,
            level=fixture.level,
            adapter=setup.label,
            version=setup.version,
            sandbox=setup.sandbox,
            seconds=0,
        )


def render_matrix(
    runs: list[Run], earlier: list[Result], adapters: dict[str, ChosenAdapter], baselines: dict[str, Known]
) -> str:
    setups = {run.setup.label: run.setup for run in runs}
    # Measuring a few columns must not hide the known failures of the others.
    others = {label: known for label, known in sorted(baselines.items()) if label not in setups}
    matrix = matrix_of([*(run.result for run in runs), *earlier], baselines)
    tables = -(-len(matrix.columns) // COLUMNS_PER_TABLE)
    upstream = {id(run.result): run.upstream for run in runs}
    return (
        templates()
        .get_template("matrix.md.j2")
        .render(
            matrix=matrix,
            width=-(-len(matrix.columns) // tables),
            signs=SIGNS,
            setups=setups,
            upstream_of=lambda cell: upstream[id(cell.telling)],
            adapters=adapters,
            machines=sorted({f"{run.setup.engine} on {run.setup.platform}" for run in runs}),
            repeats=sorted({len(cell.results) for cell in matrix.cells}),
            recorded=sum(each.verdict == "pass" for each in earlier),
            others=others,
            absent=sorted(adapters.keys() - {run.setup.adapter for run in runs} - others.keys()),
        )
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--root", type=Path, default=ROOT, help="write images/ and docs/ below this folder instead")
    arguments = parser.parse_args()
    try:
        adapters = {adapter.file.name: adapter for adapter in shipped_adapters()}
        runs = current_runs(arguments.folders, adapters)
        earlier = list(earlier_passes(runs, read_baselines(adapters, arguments.root)))
        write_baselines([*(run.result for run in runs), *earlier], adapters, arguments.root)
        text = render_matrix(runs, earlier, adapters, read_baselines(adapters, arguments.root))
        write_output(page := arguments.root / "docs" / "matrix.md", text)
    except ShellproofError as error:
        complain(str(error))
        return error.exit_status
    announce(f"Wrote {page}")
    for run in runs:
        if run.result.verdict == "error":
            announce(f"error, which no baseline excuses: {run.result.bundle}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
