"""What is known of a failure outside the lab: reports in the project's own tracker, its releases, its confirmation."""

import re
from dataclasses import dataclass

from shellproof.adapters.causes import REPORT_PATTERN, KnownFault
from shellproof.adapters.declaration import ChosenAdapter
from shellproof.shell.verdicts.cell import version_order
from shellproof.shell.verdicts.result import Bundle

MAX_REPORTS = 3
_PROJECT = re.compile(r"https://github\.com/([\w.-]{1,100}/[\w.-]{1,100})/?", re.ASCII)


@dataclass(frozen=True)
class Upstream:
    # The address of each report, by a name such as `owner/project#12`.
    reports: dict[str, str]
    confirmed: list[str]
    # The address of the project's issues, or empty.
    tracker: str
    # The entry whose range of releases holds the tested one.
    releases: KnownFault | None = None


def upstream_of(bundle: Bundle, adapter: ChosenAdapter | None) -> Upstream:
    """The fixture's own models count where they are in the same project. A bundle can't link anywhere but to GitHub."""
    setup, result = bundle.manifest.setup, bundle.result
    if result.verdict != "fail":
        return Upstream({}, [], "")
    project = _PROJECT.fullmatch(adapter.file.upstream if adapter else setup.upstream)
    causes = {cause.id for cause in result.causes}
    declared = adapter.known_faults(setup.version) if adapter else ()
    known = [each for each in declared if result.fixture in each.fixtures or each.cause in causes]
    models = [name for name in bundle.fixture.modelled_on if project and name.startswith(f"{project[1]}#")]
    names = [name for name in (*(each.report for each in known), *models) if name and re.match(REPORT_PATTERN, name)]
    # What was shown of one fixture says nothing of another that fails for the same cause.
    own = [each for each in known if result.fixture in each.fixtures]
    return Upstream(
        reports={name: f"https://github.com/{name.replace('#', '/issues/')}" for name in names[:MAX_REPORTS]},
        confirmed=[each.confirmed for each in own if each.confirmed],
        tracker=f"https://github.com/{project[1]}/issues" if project else "",
        releases=None if setup.from_source else next((each for each in own if _spans(each, setup.version)), None),
    )


def _spans(fault: KnownFault, version: str) -> bool:
    if not fault.first_seen or version_order(version) < version_order(fault.first_seen):
        return False
    return not fault.fixed_in or version_order(version) < version_order(fault.fixed_in)
