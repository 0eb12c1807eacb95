import sys
from pathlib import Path
from typing import Annotated, TextIO

import typer

from shellproof.adapters.loading import load_adapter
from shellproof.api import Lab
from shellproof.cli import options
from shellproof.cli.terminal import announce, paint, say, write
from shellproof.errors import InputError, ProfileError, ShellproofError, suggestion
from shellproof.files.access import check_writable_folder
from shellproof.files.escape import one_line
from shellproof.sandbox.images.releases import published_versions
from shellproof.shell.checks import RESPONSIVE
from shellproof.shell.fixtures.loading import select_fixtures
from shellproof.shell.fixtures.profiles import profile_from_flags
from shellproof.shell.report.documents import to_json
from shellproof.shell.results.bundle import SUFFIX
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.run import bisect as search
from shellproof.shell.run.bisect import Bisection
from shellproof.shell.run.replay import replayed_fixture
from shellproof.shell.script.from_bundle import adapter_of

app = typer.Typer()


@app.command()
def bisect(
    fixture: Annotated[
        str, typer.Argument(metavar="FIXTURE|BUNDLE", help="A name, a YAML file, or a probe's or a run's bundle.")
    ],
    first: Annotated[str, typer.Option("--from", help="The version at one end.")],
    last: Annotated[str, typer.Option("--to", help="The version at the other end, or `latest`.")],
    adapter: Annotated[
        str | None, typer.Option("--adapter", "-a", help="NAME, NAME+MODE or an adapter folder. Default: the bundle's.")
    ] = None,
    check: Annotated[str | None, typer.Option(help="Follow this one check, not the fixture's verdict.")] = None,
    repeat: Annotated[int, typer.Option(min=1, max=1000, help="Runs for each version; one failure is a fail.")] = 1,
    versions: Annotated[str | None, typer.Option(help="Search these, with commas between; ask no registry.")] = None,
    sandbox: options.SandboxOption = "auto",
    out: options.OutOption = None,
    json: options.JsonOption = False,
    profile: options.ProfileOption = None,
    shell: options.ShellOption = None,
    package: options.PackageOption = None,
    env: options.EnvOption = None,
    home: options.HomeOption = None,
    workspace: options.WorkspaceOption = None,
) -> None:
    """Search a harness's published versions for the one where a fixture's or a probe's verdict changes.

    Exit status 0 means that a change was found; 2, that both ends have the same verdict, or all are unsupported.
    """

    machine = profile_from_flags(profile, shell, package, env, home)
    stream = sys.stderr if json else sys.stdout
    if fixture.endswith(SUFFIX):
        # A bundle may be a stranger's, so it runs in a container, and names only a shipped adapter.
        bundle, sandbox = verify_bundle(Path(fixture)), "docker"
        chosen, shipped = [replayed_fixture(bundle, announce)], adapter_of(bundle, None)
        if shipped and not adapter:
            adapter = str(shipped.folder) + f"+{shipped.mode}" * bool(shipped.mode)
    else:
        chosen = select_fixtures([fixture])
    if adapter is None:
        raise InputError("Name an adapter with -a.")
    loaded = load_adapter(adapter)
    if len(chosen) != 1:
        raise InputError(f"{fixture!r} matches {len(chosen)} fixtures, and a search follows one.")
    if check is not None and check not in (ids := [RESPONSIVE, *(each.id for each in chosen[0].checks)]):
        hint = suggestion(check, ids) or f" Its checks: {', '.join(ids)}."
        raise InputError(f"{chosen[0].name} has no check {check!r}.{hint}")
    if loaded.file.package is None:
        raise InputError(f"{loaded.label} installs no package, so it has no versions to search.")
    if loaded.version is not None:
        raise InputError("Name the adapter without a version; --from and --to give the range.")
    lab = Lab(out=out, sandbox=sandbox, announce=announce)
    check_writable_folder(lab.out)
    named = (versions or "").replace(",", " ").split()
    candidates = search.versions_between(named or published_versions(loaded.file.package), first, last)
    specs = {version: f"{adapter.rstrip('/')}@{version}" for version in candidates}
    for spec in specs.values():
        load_adapter(spec)
    steps = 2 + (len(candidates) - 2).bit_length()
    say(f"{len(candidates)} versions of {loaded.file.package.name}: about {steps} to install and run", stream)

    def attempt(version: str) -> search.Trial:
        try:
            results = lab.run(chosen, specs[version], repeat=repeat, profile=machine, workspace=workspace)
            trial = search.trial_of(version, results, check)
        except ShellproofError as error:
            if not _is_about_the_version(error):
                raise
            trial = search.Trial(version, "skipped", f"doesn't install: {' '.join(str(error).split())}")
        word = paint(f"{trial.verdict.upper():<7}", trial.verdict.replace("skipped", "unsupported"), stream)
        write(f"{word} {one_line(version)}: {one_line(trial.reason, 300)}", stream)
        return trial

    found = search.bisect(candidates, attempt)
    _conclude(found, stream)
    if json:
        sides = {"before": found.before, "after": found.after, "undecided": found.undecided, "trials": found.trials}
        print(to_json(fixture=chosen[0].name, adapter=loaded.label, change=found.change, **sides))
    if found.change == "none":
        raise InputError("There is no change between these ends to search for. Widen the range.")


def _is_about_the_version(error: ShellproofError) -> bool:
    """A lost engine, a full disk or a bad profile would skip every version, and must end the search."""
    return (isinstance(error, InputError) and not isinstance(error, ProfileError)) or str(error).startswith(
        "Installing "
    )


def _conclude(found: Bisection, stream: TextIO) -> None:
    before, after = found.before, found.after
    if found.change == "none":
        say(f"\nBoth {before.version} and {after.version} {before.verdict}.", stream)
        return
    verb = "Fixed" if found.change == "fixed" else "Broke"
    says = {"pass": "passes", "fail": "fails"}
    sides = f"{before.version} {says[before.verdict]}, {after.version} {says[after.verdict]}"
    if found.undecided:
        say(f"\n{verb} after {before.version}, and in {after.version} at the latest: {sides}.", stream)
        say(f"These lie between, and gave no verdict: {', '.join(found.undecided)}.", stream)
    else:
        say(f"\n{verb} in {after.version}: {sides}, and no listed release lies between them.", stream)
    for side in (before, after):
        say(f"    {side.verdict}: {side.bundle}", stream)
