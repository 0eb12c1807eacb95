"""Turns bundles back into jobs. Only their fixtures, and names and versions that are checked here, are used."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.adapters.loading import load_adapter, shipped_adapter_folders
from shellproof.errors import InputError
from shellproof.files.records import pretty_json
from shellproof.files.yaml_file import MAX_BYTES
from shellproof.sandbox.base import Announce
from shellproof.sandbox.choice import Installer
from shellproof.sandbox.profile import NO_PROFILE
from shellproof.shell.fixtures.fixture import PROBE, Fixture
from shellproof.shell.fixtures.rules import problems, reasons_not_to_run
from shellproof.shell.history import Answered
from shellproof.shell.probes.standing import has_only_standing_checks
from shellproof.shell.results.credentials import with_values
from shellproof.shell.results.merge import merge
from shellproof.shell.results.plan import slot_of
from shellproof.shell.results.reproduce_line import RELEASE
from shellproof.shell.run.job import Job
from shellproof.shell.run.planner import with_workspace
from shellproof.shell.steps import Cancel, LaunchStep, Look, Run
from shellproof.shell.verdicts.result import Bundle, Result

MAX_WAIT_SECONDS = 2 * 3600
USUAL_DEFAULT_SECONDS = 120


def replay_job(
    bundle: Bundle,
    own_adapter: str | None,
    source: Path | None,
    announce: Announce,
    debug: bool = False,
    credentials: Mapping[str, str] | None = None,
    workspace: Path | None = None,
) -> Job:
    """Always in Docker. `own_adapter`, `source` and `credentials` are the user's, for what a bundle can't bring."""
    (fixture,), archive = with_workspace([replayed_fixture(bundle, announce, credentials)], workspace)
    adapter = replayed_adapter(bundle, own_adapter, source)
    installed = Installer("docker", announce, debug).install(adapter, fixture.profile or NO_PROFILE)
    return Job(fixture, installed, workspace=archive)


def failures_in(results: Path, specs: Sequence[str], source: Path | None) -> dict[str, list[Bundle]]:
    """For each adapter to run, the saved failures. With no `specs`, those are the adapters that failed.

    Where a folder has several runs of a fixture, the latest counts. Raises InputError.
    """
    saved = merge([results], lambda bundle: bundle if bundle.result.verdict == "fail" else None)
    latest: dict[object, Bundle | None] = {}
    for result, bundle in sorted(zip(saved.results, saved.drawn, strict=True), key=lambda each: _age(each[0])):
        latest[result.bundle if result.fixture == PROBE else slot_of(result)] = bundle
    failed, found = list(filter(None, latest.values())), dict[str, list[Bundle]]()
    if not specs:
        for bundle in failed:
            adapter = replayed_adapter(bundle, None, source)
            found.setdefault(_spec(adapter.folder, adapter.mode, adapter.version), []).append(bundle)
    labels = sorted({result.adapter for result in saved.results})
    for spec in specs:
        label = load_adapter(spec).label
        if label not in labels and len(labels) > 1:
            raise InputError(f"{results} has no result of {label}. It has {', '.join(labels)}.")
        found[spec] = [bundle for bundle in failed if label == bundle.result.adapter or label not in labels]
    return found


def _age(result: Result) -> int:
    return Path(result.bundle).stat().st_mtime_ns


def _spec(folder: Path, mode: str | None, version: str | None) -> str:
    return str(folder) + f"+{mode}" * bool(mode) + f"@{version}" * bool(version)


def replayed_fixture(bundle: Bundle, announce: Announce, credentials: Mapping[str, str] | None = None) -> Fixture:
    """Raises InputError for one that mustn't be run."""
    (fixture,) = with_values([bundle.fixture], credentials or {}, announce)
    _check_fixture(msgspec.structs.replace(bundle, fixture=fixture))
    return fixture


def _check_fixture(bundle: Bundle) -> None:
    path, fixture = bundle.result.bundle, bundle.fixture
    if len(pretty_json(fixture)) > MAX_BYTES:
        raise InputError(f"{path}: its fixture is over the limit of {MAX_BYTES // 1024} KB")
    if bundle.manifest.fixture_redacted and not has_only_standing_checks(fixture):
        raise InputError(f"{path}: private paths were taken out of its fixture, so run the original file instead")
    for where, cause in itertools.chain(problems(fixture), reasons_not_to_run(fixture)):
        raise InputError(f"{path}: its fixture can't be run: {'.'.join(map(str, where))[:200]}: {cause[:400]}")
    # A long probe's commands mostly ended at once, and then they will again.
    quick = {each.step for each in bundle.history if isinstance(each, Answered) and each.outcome == "exited"}
    runs = [step for step in fixture.steps if isinstance(step, Run)]
    is_probe = has_only_standing_checks(fixture)
    slow = [step for step in runs if not (is_probe and step.repeat == 1 and step.id in quick)]
    waits = sum(_longest_wait(step, fixture) * step.repeat for step in slow)
    waits += sum(2 * (step.after or 0) + (step.delay or 0) for step in fixture.steps if isinstance(step, Cancel))
    waits += sum(step.within or 0 for step in fixture.steps if isinstance(step, Look))
    if waits > MAX_WAIT_SECONDS:
        raise InputError(f"{path}: its fixture may wait {waits:,.0f} s, over the limit of {MAX_WAIT_SECONDS:,} s")


def _longest_wait(step: Run, fixture: Fixture) -> float:
    if step.timeout != "default":
        return step.awaited_timeout or step.within
    configured = [each.default_timeout or 0 for each in fixture.steps if isinstance(each, LaunchStep)]
    return max([USUAL_DEFAULT_SECONDS, *configured]) + step.within


def replayed_adapter(bundle: Bundle, own_adapter: str | None, source: Path | None) -> ChosenAdapter:
    path, setup = bundle.result.bundle, bundle.manifest.setup
    if own_adapter is not None:
        named = load_adapter(own_adapter)
    elif setup.shipped and (folder := shipped_adapter_folders().get(setup.adapter)):
        # Use the full path: a folder of that name in the current directory may have come from the bundle.
        named = load_adapter(str(folder))
    else:
        raise InputError(
            f"{path}: its adapter {setup.adapter!r} isn't shipped with this shellproof, and replay builds nothing that "
            "came in a bundle. Name a copy that you trust with -a FOLDER."
        )
    mode = named.mode or (setup.mode if named.file.name == setup.adapter else None)
    version = named.version
    if named.file.package and named.file.name == setup.adapter and not version and not source:
        if setup.from_source:
            raise InputError(f"{path}: its harness was built from source. Name that source with --from-source.")
        if not RELEASE.fullmatch(setup.version):
            raise InputError(f"{path}: {setup.version!r} isn't the number of a published version")
        version = setup.version
    return load_adapter(_spec(named.folder, mode, version), source)


def differences(then: Result, now: Result) -> list[str]:
    before, after = ({check.id: check.verdict for check in result.checks} for result in (then, now))
    return [
        f"{check}: {before.get(check, 'absent')} in the bundle, {after.get(check, 'absent')} now"
        for check in before | after
        if before.get(check) != after.get(check)
    ]
