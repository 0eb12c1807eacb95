import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from shellproof.cli.progress import show_gaps
from shellproof.cli.terminal import announce
from shellproof.errors import InputError
from shellproof.files.access import check_not_overwriting, check_writable_file, write_output
from shellproof.shell.fixtures.loading import is_shipped
from shellproof.shell.report import documents, junit, markdown, page, summary
from shellproof.shell.report.issue import choose_subject, render_issue
from shellproof.shell.results.baselines import hold_against
from shellproof.shell.results.merge import Merged, merge, merge_results
from shellproof.shell.results.upstream import upstream_of
from shellproof.shell.results.verify import examine
from shellproof.shell.script.from_bundle import adapter_of, regression_test_of, script_of, script_or_reason
from shellproof.shell.script.regression import is_for_node
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.verdicts.result import Bundle

app = typer.Typer()

Format = Literal["md", "issue", "script", "pytest", "html", "junit", "summary", "json"]


@app.command()
def report(
    paths: Annotated[list[Path], typer.Argument(help="Bundles, or folders of them. Several are merged.")],
    format: Annotated[
        Format, typer.Option(help="script and pytest need no shellproof; summary is for a GitHub job.")
    ] = "md",
    output: Annotated[
        Path | None, typer.Option("--output", "--out", "-o", help="The file to write. Default: stdout.")
    ] = None,
    complete: Annotated[bool, typer.Option("--complete", help="Fail unless the run is whole and judged.")] = False,
    baseline: Annotated[
        Path | None, typer.Option(help="Mark known failures, in junit, summary, json and html.")
    ] = None,
    last_good: Annotated[str | None, typer.Option(help="For an issue: the last version known to pass.")] = None,
    adapter: Annotated[
        str | None, typer.Option("--adapter", "-a", help="For a script: the folder of an adapter that isn't shipped.")
    ] = None,
) -> None:
    """Draw a report from saved bundles, without Docker."""
    if baseline and format not in ("junit", "summary", "json", "html"):
        raise InputError("--baseline goes with the formats junit, summary, json and html.")
    if last_good and format != "issue":
        raise InputError("--last-good goes with --format issue.")
    if adapter and format not in ("md", "issue", "script", "pytest"):
        raise InputError("--adapter goes with the formats md, issue, script and pytest.")
    if output:
        adapter_files = Path(adapter).glob("*") if adapter else ()
        check_not_overwriting(output, [*paths, *filter(None, [baseline]), *adapter_files])
        check_writable_file(output)
    if format in ("issue", "script", "pytest"):
        text, run = _about_one_failure(paths, format, last_good, adapter, output)
    else:
        text, run = _draw(paths, format, baseline, adapter)
    if output:
        write_output(output, text)
        announce(f"Wrote {output}")
    else:
        # Every format is UTF-8, whatever the terminal's locale.
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    show_gaps(run.gaps, sys.stderr)
    if complete:
        run.require_complete(hold_against(baseline, run.results) if baseline else None)


def _draw(paths: Sequence[Path], format: Format, baseline: Path | None, adapter: str | None) -> tuple[str, Merged[Any]]:

    if format == "md":

        def with_script(bundle: Bundle) -> str:
            return markdown.render_markdown(bundle, script_or_reason(bundle, adapter_of(bundle, adapter)))

        reports = merge(paths, with_script)
        return markdown.render_gaps(reports.gaps) + "\n".join(reports.drawn), reports
    if format == "html":
        merged = merge(paths, page.entry_of)
        known = hold_against(baseline, merged.results).baseline if baseline else None
        return page.render_page(merged.results, merged.drawn, merged.gaps, known), merged
    run = merge_results(paths)
    comparison = hold_against(baseline, run.results) if baseline else None
    if format == "json":
        text = documents.run_document(run.results, comparison, missing=run.gaps.missing, doubled=run.gaps.doubled)
        return text + "\n", run
    render = junit.render_junit if format == "junit" else summary.render_summary
    return render(run.results, comparison, run.gaps), run


def _about_one_failure(
    paths: Sequence[Path], format: Format, last_good: str | None, own_adapter: str | None, output: Path | None
) -> tuple[str, Merged[Any]]:

    def draw(bundle: Bundle) -> str:
        adapter = adapter_of(bundle, own_adapter)
        if format == "issue":
            upstream = upstream_of(bundle, adapter)
            for address in upstream.reports.values():
                announce(f"Before you file, read {address}")
            if upstream.tracker:
                announce(f"Search for other reports at {upstream.tracker}")
            return render_issue(bundle, subject, last_good, script_or_reason(bundle, adapter), adapter)
        try:
            text = (
                regression_test_of(bundle, adapter, output) if format == "pytest" else script_of(bundle, adapter).text
            )
        except NoScript as reason:
            raise InputError(f"No script for {bundle.result.bundle}: {reason}.") from None
        if format == "pytest" and adapter and is_for_node(adapter, output):
            announce(
                "This harness is on npm, so the test is for `node --test`."
                + " Save it as NAME.test.mjs." * (not output)
            )
        if not is_shipped(bundle.fixture):
            announce("The script runs the bundle's own commands, with no sandbox. Read it before you run it.")
        return text

    run = merge_results(paths)
    subject = choose_subject(run.results)
    if subject.others:
        announce(
            f"{'An issue' if format == 'issue' else 'A script'} is about one failure, here {subject.result.bundle}"
        )
        announce(f"For the other {subject.others}, name each one's bundle.")
    return examine(Path(subject.result.bundle), draw), run
