"""JUnit XML: a suite for each harness, and a case for each result."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from shellproof.files.escape import one_line, shorten, visible
from shellproof.shell.results.plan import Gaps
from shellproof.shell.verdicts.baseline import BaselineDiff, Surprise
from shellproof.shell.verdicts.cell import cells_of
from shellproof.shell.verdicts.result import NOTHING_JUDGED, Result, nothing_judged


def render_junit(
    results: Sequence[Result], comparison: BaselineDiff | None = None, gaps: Gaps | None = None, idle_shard: str = ""
) -> str:
    """Against a baseline, a known failure is skipped, and one that is gone is a failure.

    `idle_shard` says why a shard of a sound run judged nothing.
    """
    root = Element("testsuites", name="shellproof")
    suites: dict[str, Element] = {}

    def case(suite: str, name: str, seconds: float = 0) -> Element:
        if suite not in suites:
            suites[suite] = SubElement(root, "testsuite", name=one_line(suite))
        return SubElement(suites[suite], "testcase", classname=one_line(suite), name=name, time=f"{seconds:.2f}")

    for cell in cells_of(results):
        surprises = comparison.about(cell) if comparison else None
        rate = f"{cell.state}: {cell.rate}\n" if len(cell.results) > 1 else ""
        for number, result in enumerate(cell.results, start=1):
            name = one_line(cell.fixture) + f" [{number}]" * bool(rate)
            element = case(f"{cell.adapter} {cell.version}", name, result.seconds)
            checks = "".join(f"{each.verdict}: {each.id}: {one_line(each.detail)}\n" for each in result.checks)
            if outcome := _outcome(result, surprises):
                tag, message = outcome
                SubElement(element, tag, message=one_line(message)).text = visible(shorten(message, 4000))
            SubElement(element, "system-out").text = visible(f"{rate}{checks}bundle: {result.bundle or 'none'}\n")
    if idle_shard:
        SubElement(case("the run", "something is judged"), "skipped", message=one_line(idle_shard))
    elif nothing_judged(results) and not comparison:
        # Skipped cases alone would show as a green run.
        SubElement(case("the run", "something is judged"), "error", message=NOTHING_JUDGED)
    for line in gaps.missing if gaps else ():
        SubElement(case("missing results", one_line(line)), "error", message="this result is missing")
    if gaps and gaps.doubled:
        # Each of them is a case already.
        suites["doubled"] = SubElement(root, "testsuite", name="doubled results")
        SubElement(suites["doubled"], "system-err").text = "".join(f"{one_line(each, 1000)}\n" for each in gaps.doubled)
    for element in (*suites.values(), root):
        cases = list(element.iter("testcase"))
        element.set("tests", str(len(cases)))
        for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(attribute, str(sum(each.find(tag) is not None for each in cases)))
        element.set("time", f"{sum(float(each.attrib['time']) for each in cases):.2f}")
    indent(root)
    # ASCII is right in whatever encoding stdout has.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="us-ascii").decode()}\n'


def _outcome(result: Result, surprises: list[Surprise] | None) -> tuple[str, str] | None:
    if result.verdict == "error" or not result.lab_clean:
        return "error", result.reason if result.verdict == "error" else result.lab_cleanup
    verdicts = {check.id: check.verdict for check in result.checks}
    # Of a cell's surprises, those that this repeat shows.
    shows = {"new": ("fail",), "added": ("fail",), "stale": ("pass", "unsupported", None), "error": ("error",)}
    own = [
        each
        for each in surprises or ()
        if each.kind not in shows or (each.check and verdicts.get(each.check) in shows[each.kind])
    ]
    if own:
        return "error" if any(each.kind == "error" for each in own) else "failure", "\n".join(map(str, own))
    if result.verdict == "fail":
        reason = "by design: " * result.by_design + "\n".join([result.reason, *(each.text for each in result.causes)])
        return ("failure", reason) if surprises is None else ("skipped", f"known failure: {reason}")
    return ("skipped", f"unsupported: {result.reason}") if result.verdict == "unsupported" else None
