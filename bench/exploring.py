"""`explore` with default settings: which defects it finds, how fast it is, and what it finds on correct runners.

PARTS=known,unseen,correct chooses among the three. DEFECTS=A,B takes only those. SEED=N sets the seed. MINUTES=M is the
time for each runner. A search for a defect ends at the first finding whose fixture passes on `reference`.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import yaml

from bench.figures import Figure
from bench.runner_variants import with_defect, write_variants
from shellproof.api import Lab
from shellproof.shell.explore.findings import Discovery
from shellproof.shell.explore.search import Counts

RUNNERS = Path(__file__).resolve().parent.parent / "tests" / "runners"
# These are in defects.yaml. Each passed every fixture when it was written.
KNOWN = (
    "cwd-unquoted", "long-command-cut", "crlf-lines-lost", "temp-files-pile-up", "timeout-overflow",
    "cancel-before-spawn", "stopped-child-spared", "job-id-reused", "silent-cut-huge",
)  # fmt: skip
SEED = int(os.environ.get("SEED", "1"))
MINUTES = float(os.environ["MINUTES"]) if "MINUTES" in os.environ else None


def is_found(lab: Lab, adapter: str, minutes: float | None = MINUTES) -> bool:
    found = []

    def stop_at_first(counts: Counts, finding: Discovery | None) -> None:
        if finding and lab.run(finding.fixture, "reference")[0].verdict == "pass":
            print(f"{counts.seconds:4.0f} s, program {finding.program}: {finding.name}: {str(finding.commands)[:150]}")
            found.append(finding)
            raise KeyboardInterrupt

    if (
        result := lab.explore(adapter, seed=SEED, minutes=minutes, on_progress=stop_at_first)
    ).interrupted and not found:
        raise KeyboardInterrupt
    print(f"MISSED in {result.per_adapter[0].programs} programs\n" * (not found), end="", flush=True)
    return bool(found)


def missed(lab: Lab, defects: Mapping[str, Sequence[Sequence[str]]]) -> Iterator[str]:
    wanted = list(filter(None, os.environ.get("DEFECTS", "").split(","))) or list(defects)
    with tempfile.TemporaryDirectory() as scratch:
        write_variants(
            folder := Path(scratch, "variants"), {name: with_defect(edits) for name, edits in defects.items()}
        )
        for name in filter(wanted.__contains__, defects):
            print(f"  {name}: ", end="", flush=True)
            if not is_found(lab, f"{folder}+{name}"):
                yield name


def measure() -> Iterator[Figure]:
    parts = os.environ.get("PARTS", "known,unseen,correct").split(",")
    with tempfile.TemporaryDirectory() as out:
        lab = Lab(out=os.environ.get("RESULTS", out), sandbox="docker")
        if "known" in parts:
            listed = yaml.safe_load((RUNNERS / "defects.yaml").read_bytes())
            known = {name: listed[name]["edits"] for name in KNOWN}
            yield Figure(f"of {len(known)} known defects, missed", len(list(missed(lab, known))), "", 0)
        if "unseen" in parts:
            unseen = yaml.safe_load((RUNNERS / "unseen_defects.yaml").read_bytes())
            yield Figure(f"of {len(unseen)} unseen defects, missed", len(list(missed(lab, unseen))), "", 2)
        for adapter, minutes in (
            {"reference": 30, "late-kill": 10, "spooling": 10}.items() if "correct" in parts else ()
        ):
            spec = adapter if adapter == "reference" else f"{RUNNERS / 'correct'}+{adapter}"
            (counts,) = lab.explore(spec, seed=SEED, minutes=MINUTES or minutes).per_adapter
            for finding in counts.findings:
                print(f"  {finding.name}: {str(finding.commands)[:200]}: {finding.detail}")
            print("".join(f"  no verdict, {count} times: {why}\n" for why, count in counts.undecided.items()), end="")
            yield Figure(f"{adapter}: findings in {counts.programs} programs", len(counts.findings), "", 0)
            yield Figure(f"{adapter}: commands judged in a minute", 60 * counts.commands / counts.seconds, "")
