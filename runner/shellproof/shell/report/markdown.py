"""The Markdown report, drawn from a bundle alone and ready to paste into an issue."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from shellproof.errors import InputError
from shellproof.files.escape import md_text, one_line
from shellproof.shell.history import Answered, Asked, LabFailed, Noted, ScreenShown
from shellproof.shell.report.environment import templates
from shellproof.shell.report.timeline import timeline
from shellproof.shell.results.plan import Gaps
from shellproof.shell.verdicts.result import Bundle

if TYPE_CHECKING:
    from shellproof.shell.script.render import Script

TEMPLATE = "report.md.j2"
MAX_EXCHANGES = 10


@dataclass(frozen=True)
class Exchange:
    asked: Asked
    answer: Answered | None


def exchanges(bundle: Bundle) -> list[Exchange]:
    """What was asked and answered. A repeated command, or a repeated poll with the same answer, stands once."""
    answers = {event.request: event for event in bundle.history if isinstance(event, Answered)}
    distinct = {}
    for asked in bundle.history:
        if isinstance(asked, Asked) and asked.action in ("run", "start", "poll", "stop"):
            answer = answers.get(asked.request)
            distinct[asked.step, asked.action, asked.command or (answer and answer.raw)] = Exchange(asked, answer)
    return list(distinct.values())


def render_markdown(bundle: Bundle, script: "Script | InputError | None" = None) -> str:
    """The full report. `script` is the standalone script of a failure, or the reason that there is none."""
    moments = [f"{each.t:6.2f} s  {each.who:<7}  {one_line(each.what, 160)}" for each in timeline(bundle)]
    everything = exchanges(bundle)
    return (
        templates()
        .get_template(TEMPLATE)
        .render(
            manifest=bundle.manifest,
            setup=bundle.manifest.setup,
            fixture=bundle.fixture,
            result=bundle.result,
            exchanges=everything[:MAX_EXCHANGES],
            more_exchanges=max(0, len(everything) - MAX_EXCHANGES),
            script=None if isinstance(script, InputError) else script,
            no_script=str(script) if isinstance(script, InputError) else "",
            timeline=moments,
            screen=next((event.text for event in bundle.history if isinstance(event, ScreenShown)), ""),
            notes=list(dict.fromkeys(event.text for event in bundle.history if isinstance(event, Noted))),
            lab_failures=[event.message for event in bundle.history if isinstance(event, LabFailed)],
        )
    )


def render_gaps(gaps: Gaps) -> str:
    """A heading for a merged report; empty when the run is whole."""
    lines = [f"- Missing: {md_text(each)}\n" for each in gaps.missing]
    lines += [f"- Doubled: {md_text(each)}\n" for each in gaps.doubled]
    return f"# Missing or doubled results\n\n{''.join(lines)}\n" if lines else ""
