"""What is known of a failure outside the lab: reports in the project's own tracker, and how it was confirmed."""

import re
from dataclasses import dataclass

from shellproof.adapters.causes import REPORT_PATTERN
from shellproof.adapters.declaration import ChosenAdapter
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
    return Upstream(
        reports={name: f"https://github.com/{name.replace('#', '/issues/')}" for name in names[:MAX_REPORTS]},
        # That one fixture was confirmed says nothing of another that fails for the same cause.
        confirmed=[each.confirmed for each in known if each.confirmed and result.fixture in each.fixtures],
        tracker=f"https://github.com/{project[1]}/issues" if project else "",
    )
