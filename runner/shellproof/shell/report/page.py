"""The comparison page: one HTML file that needs nothing else."""

import base64
import collections
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from shellproof import __version__
from shellproof.files.escape import one_line, shorten, visible
from shellproof.shell.history import Noted
from shellproof.shell.report.causes import group_by_cause
from shellproof.shell.report.environment import templates
from shellproof.shell.report.matrix import SIGNS, matrix_of
from shellproof.shell.report.processes import leak_summary
from shellproof.shell.report.timeline_data import timeline_data_of
from shellproof.shell.results.plan import Gaps
from shellproof.shell.verdicts.cell import STATES
from shellproof.shell.verdicts.result import Bundle, Result

_ASSETS = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Entry:
    """All that the page keeps of a bundle."""

    contract: str
    created: str
    # JSON, which the page parses only when the cell is opened.
    details: bytes


def entry_of(bundle: Bundle) -> Entry:
    setup, result = bundle.manifest.setup, bundle.result
    notes = [*setup.notes, *(event.text for event in bundle.history if isinstance(event, Noted))]
    facts = {
        "Harness": f"{setup.package or setup.adapter} {setup.version}" + ", built from source" * setup.from_source,
        "Declared timeout": setup.capabilities.timeout,
        "Sandbox": setup.engine or "Docker" if setup.sandbox == "docker" else "local, unisolated",
        "Platform": setup.platform,
        "Lab": f"shellproof {setup.lab_version}, {bundle.manifest.created}",
        "Lab clean-up": result.lab_cleanup if result.lab_clean else f"FAILED: {result.lab_cleanup}",
        "Bundle": Path(result.bundle).name,
    }
    details = {
        "verdict": result.verdict,
        "reason": visible(shorten(result.reason, 1500)),
        "byDesign": result.by_design,
        "causes": [(each.id, one_line(each.text, 600), each.page) for each in result.causes[:5]],
        "choices": [
            (one_line(each.id), one_line(each.why, 1000), one_line(each.source)) for each in result.choices[:5]
        ],
        "left": leak_summary(result),
        "reproduce": bundle.manifest.reproduce,
        "checks": [
            (
                one_line(check.id),
                "design" if check.by_design else check.verdict,
                check.reached,
                one_line(check.expected),
                one_line(check.detail),
            )
            for check in result.checks
        ],
        "facts": [(name, one_line(text)) for name, text in facts.items()]
        + ([("Profile", one_line(profile.summary(), 600))] if (profile := bundle.fixture.profile) else [])
        + [("Note", one_line(note, 600)) for note in list(dict.fromkeys(notes))[:20]],
        "chart": timeline_data_of(bundle),
    }
    contract = one_line(bundle.fixture.contract, 1200)
    return Entry(contract, one_line(bundle.manifest.created[:10]), msgspec.json.encode(details))


def render_page(results: Sequence[Result], entries: Sequence[Entry], gaps: Gaps) -> str:
    matrix = matrix_of(results)
    entry = {id(result): each for result, each in zip(results, entries, strict=True)}
    # One line of JSON for each cell. With no `<` in it, nothing in it can end the script element.
    lines = (b"[" + b",".join(entry[id(each)].details for each in cell.results) + b"]" for cell in matrix.cells)
    data = b"\n".join(lines).replace(b"<", b"\\u003c").decode()
    style, script = ((_ASSETS / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    dates = sorted({each.created for each in entries})
    return (
        templates()
        .get_template("page.html.j2")
        .render(
            matrix=matrix,
            lines={(cell.fixture, cell.adapter, cell.version): line for line, cell in enumerate(matrix.cells)},
            contracts={result.fixture: each.contract for result, each in zip(results, entries, strict=True)},
            totals=collections.Counter("design" if cell.by_design else cell.state for cell in matrix.cells),
            groups=group_by_cause(matrix.cells),
            runs=len(results),
            dates=list(dict.fromkeys(dates[:1] + dates[-1:])),
            gaps=gaps,
            states=STATES,
            signs=SIGNS,
            lab_version=__version__,
            data=data,
            style=style,
            script=script,
            style_hash=_hash(style),
            script_hash=_hash(script),
        )
    )


def _hash(text: str) -> str:
    """The page's policy lets only its own style and script through."""
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
