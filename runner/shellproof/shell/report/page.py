"""The comparison page: one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from markdown_it import MarkdownIt

from shellproof import __version__
from shellproof.adapters.causes import CAUSES
from shellproof.files.escape import code_parts, one_line, shorten, visible
from shellproof.shell.fixtures.loading import shipped_fixture_paths
from shellproof.shell.history import Noted
from shellproof.shell.report.causes import page_parts
from shellproof.shell.report.environment import templates
from shellproof.shell.report.matrix import SIGNS, matrix_of
from shellproof.shell.report.processes import leak_summary
from shellproof.shell.report.timeline_data import timeline_data_of
from shellproof.shell.results.plan import Gaps
from shellproof.shell.results.upstream import upstream_of
from shellproof.shell.script.from_bundle import adapter_of
from shellproof.shell.verdicts.baseline import Known
from shellproof.shell.verdicts.cell import WORDS, Cell
from shellproof.shell.verdicts.result import Bundle, Result

_ASSETS = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Entry:
    """All that the page keeps of a bundle."""

    fixture: str
    contract: str
    created: str
    is_agent: bool
    # The name and the address of each related report.
    reports: list[tuple[str, str]]
    history: str
    # JSON, which the page parses only when the cell is opened.
    details: bytes


def entry_of(bundle: Bundle) -> Entry:
    setup, result = bundle.manifest.setup, bundle.result
    notes = [*setup.notes, *(event.text for event in bundle.history if isinstance(event, Noted))]
    adapter = adapter_of(bundle, None)
    upstream = upstream_of(bundle, adapter)
    history = one_line(upstream.releases.history) if upstream.releases else ""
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
        "reason": code_parts(visible(shorten(result.reason, 1500))),
        "byDesign": result.by_design,
        "unjudged": _prose(result.unjudged_words, 1000) if result.unjudged else None,
        "symptom": next((check.symptom.text for check in result.failures if check.symptom), ""),
        "causes": [(_prose(each.text, 600), each.page) for each in result.causes[:5]],
        "choices": [(one_line(each.id), _prose(each.why, 1000), _prose(each.source)) for each in result.choices[:5]],
        "reports": list(upstream.reports.items()),
        "confirmed": list(map(_prose, upstream.confirmed)),
        "history": history,
        "left": leak_summary(result),
        "reproduce": bundle.manifest.reproduce,
        "checks": [
            (
                one_line(check.id),
                "design" if check.by_design else check.verdict,
                check.reached,
                _prose(check.expected),
                _prose(check.detail),
            )
            for check in result.checks
        ],
        "facts": [(name, _prose(text)) for name, text in facts.items()]
        + ([("Profile", _prose(profile.summary(), 600))] if (profile := bundle.fixture.profile) else [])
        + [("Note", _prose(note, 600)) for note in list(dict.fromkeys(notes))[:20]],
        "chart": timeline_data_of(bundle),
    }
    return Entry(
        fixture=one_line(result.fixture),
        contract=one_line(bundle.fixture.contract, 1200),
        created=one_line(bundle.manifest.created[:10]),
        is_agent=bool(adapter and adapter.file.kind == "agent"),
        reports=list(upstream.reports.items()),
        history=history,
        details=msgspec.json.encode(details),
    )


def _prose(text: str, length: int = 400) -> list[str]:
    return code_parts(one_line(text, length))


def render_page(
    results: Sequence[Result], entries: Sequence[Entry], gaps: Gaps, baseline: Mapping[str, Known] | None = None
) -> str:
    matrix = matrix_of(results, baseline)
    entry = {id(result): each for result, each in zip(results, entries, strict=True)}
    line = {id(cell): number for number, cell in enumerate(matrix.cells)}
    agents = {result.adapter for result in results if entry[id(result)].is_agent}
    shipped = shipped_fixture_paths()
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
            agents_first=sorted(enumerate(matrix.columns), key=lambda each: each[1].adapter not in agents),
            line_of=lambda cell: line[id(cell)],
            entries_of=lambda cells: [entry[id(cell.telling)] for cell in cells],
            cause_words=_cause_words,
            contracts={result.fixture: each.contract for result, each in zip(results, entries, strict=True)},
            topics={each.fixture: shipped[each.fixture].parent.name for each in results if each.fixture in shipped},
            fixes=_fixes(results),
            runs=len(results),
            dates=list(dict.fromkeys(dates[:1] + dates[-1:])),
            gaps=gaps,
            words=WORDS,
            signs=SIGNS,
            lab_version=__version__,
            data=data,
            style=style,
            script=script,
            style_hash=_hash(style),
            script_hash=_hash(script),
        )
    )


def _cause_words(cell: Cell) -> str:
    """What a search finds a cell by, beside its fixture."""
    failures = [check for result in cell.results for check in result.failures]
    symptoms = [check.symptom.text for check in failures if check.symptom]
    causes = [f"{check.cause.id} {check.cause.title} {check.cause.symptom}" for check in failures if check.cause]
    return " ".join(dict.fromkeys(symptoms + causes))


def _fixes(results: Sequence[Result]) -> dict[str, tuple[str, str, str]]:
    """For each page of advice that is needed, its title, and its introduction and examples as HTML."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    # The links lead to other files of the manual, which the page doesn't have.
    for rule in ("link_open", "link_close"):
        markdown.add_render_rule(rule, lambda *_: "")
    pages = {cause.page: page_parts(CAUSES[cause.id].page) for result in results for cause in result.causes}
    return {page: (title, markdown.render(text), markdown.render(code)) for page, (title, text, code) in pages.items()}


def _hash(text: str) -> str:
    """The page's policy lets only its own style and script through."""
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
