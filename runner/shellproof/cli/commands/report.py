import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from shellproof.cli.terminal import announce
from shellproof.model.errors import InputError, LabError

if TYPE_CHECKING:
    from shellproof.model.plan import Gaps

app = typer.Typer()

Format = Literal["md", "issue", "html", "junit", "summary", "json"]


@app.command()
def report(
    paths: Annotated[list[Path], typer.Argument(help="Bundles, or folders of them. Several are merged.")],
    format: Annotated[Format, typer.Option(help="summary is for a GitHub job summary.")] = "md",
    output: Annotated[
        Path | None, typer.Option("--output", "--out", "-o", help="The file to write. Default: stdout.")
    ] = None,
    complete: Annotated[bool, typer.Option("--complete", help="Exit 3 if a result is missing or doubled.")] = False,
    baseline: Annotated[Path | None, typer.Option(help="Mark known failures, in junit, summary and json.")] = None,
    last_good: Annotated[str | None, typer.Option(help="For an issue: the last version known to pass.")] = None,
) -> None:
    """Draw a report from saved bundles, without Docker."""
    from shellproof.cli.progress import show_gaps
    from shellproof.store.files import check_writable_file, write_output

    if baseline and format not in ("junit", "summary", "json"):
        raise InputError("--baseline goes with the formats junit, summary and json.")
    if last_good and format != "issue":
        raise InputError("--last-good goes with --format issue.")
    if output:
        check_writable_file(output)
    text, gaps = _issue(paths, last_good) if format == "issue" else _draw(paths, format, baseline)
    if output:
        write_output(output, text)
        announce(f"Wrote {output}")
    else:
        # Every format is UTF-8, whatever the terminal's locale.
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    show_gaps(gaps, sys.stderr)
    if complete and (gaps.missing or gaps.doubled):
        raise LabError(f"The run isn't complete: {len(gaps.missing)} missing, {len(gaps.doubled)} doubled.")


def _draw(paths: Sequence[Path], format: Format, baseline: Path | None) -> "tuple[str, Gaps]":
    from shellproof.judge.baseline import compare
    from shellproof.report import documents, junit, markdown, page, summary
    from shellproof.suite.baselines import read_baseline
    from shellproof.suite.merge import merge, merge_results

    if format == "md":
        reports = merge(paths, markdown.render_markdown)
        return markdown.render_gaps(reports.gaps) + "\n".join(reports.drawn), reports.gaps
    if format == "html":
        merged = merge(paths, page.entry_of)
        return page.render_page(merged.results, merged.drawn, merged.gaps), merged.gaps
    known = read_baseline(baseline) if baseline else None
    run = merge_results(paths)
    comparison = None if known is None else compare(run.results, known)
    if format == "json":
        text = documents.run_document(run.results, comparison, missing=run.gaps.missing, doubled=run.gaps.doubled)
        return text + "\n", run.gaps
    render = junit.render_junit if format == "junit" else summary.render_summary
    return render(run.results, comparison, run.gaps), run.gaps


def _issue(paths: Sequence[Path], last_good: str | None) -> "tuple[str, Gaps]":
    from shellproof.report.issue import choose_subject, render_issue
    from shellproof.suite.merge import merge_results
    from shellproof.suite.verify import examine

    run = merge_results(paths)
    subject = choose_subject(run.results)
    if subject.others:
        announce(f"An issue is about one failure, here {subject.result.bundle}")
        announce(f"For the other {subject.others}, name each one's bundle.")
    return examine(Path(subject.result.bundle), lambda bundle: render_issue(bundle, subject, last_good)), run.gaps
