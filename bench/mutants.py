"""Mutates the reference runner with mutmut's operators, and uses the fixtures and `explore` as its tests.

The mutants that were read and found to change nothing that a caller can see are listed, with the reasons, in
mutants_unseen.yaml. Those are not run. Every other survivor is printed. SAMPLE=N draws N mutants with seed 1.
"""

import difflib
import functools
import itertools
import os
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import libcst
import yaml
from mutmut.mutation.mutators import mutation_operators

from bench.exploring import is_found
from bench.figures import Figure
from bench.runner_variants import jobs_of, reference_sources, run_all, variant_job, write_variants
from shellproof.api import Lab
from shellproof.shell.fixtures.loading import shipped_fixtures

UNSEEN = Path(__file__).with_name("mutants_unseen.yaml")
# The aim is 3. docs/benchmarks.md says which mutants are missed, and why.
MOST_MISSED_PERCENT = 8
PARALLEL = 12
EXPLORE_MINUTES = 0.5
# Each mutant meets every fixture until one catches it. To save time, it first meets those whose pattern it matches.
LIKELY = {
    "mcp-server-exit-cleanup": r"mcp_server",
    "hook-leaves-process": r"launch\.hook",
    "pager": r"PAGER",
    "model-key-hidden": r"(?i)api_key",
    "env-boundary": r"launch\.env",
    "timeout-default": r"default_timeout",
    "cwd-deleted": r"makedirs|can_enter|os.path.isdir|self.cwd = None \(4",
    "cwd-isolation": r"BARE_CD|note|at_exit|result =|\.cwd [=!]|\"cwd\"|cwd ?= ?(None|cwd)|without cwd|script, None",
    "job-status": r"(?i)returncode|jobs\[job|still-running|job=command|stopped",
    "pty-detection": r"pty|env, None|data = (None \(2|b)",
    "live-output": r"killed|None\)$|_live|Capture\(|\.stream|watch\(|\.live",
    "live-end-reason": r"killed",
    "live-faulty-sink": r"job.py: with contextlib",
    "output-whole": r"_head|_tail|_length|omitted|room",
    "output-invalid-utf8": r"errors=",
    "output-split-utf8": r"final=|stderr=",
    "signal-exit-status": r"killer",
    "timeout-daemon": r"(?i)subreaper|prctl|linux|proc|parents|tree|os\.kill\(|os\.read\(|timed-out|Thread",
    "timeout-term-ignored": r"SIGKILL|SECONDS_AFTER|sleep|while False|signal_tree",
    "broken-pipe": r"posix_spawn",
    "kill-own-group": r"posix_spawn",
    "stdin-eof": r"stdin=",
    "timeout-then-next": r"noting_cwd",
    "cancel-running": r"stopped",
    "closed-terminal": r"start_new_session|job.py: \)",
    "output-tail-kept": r"_tail",
    "ampersand-returns": r"set_blocking|still_open|if self.stopped|bool\(",
    "graceful-term": r"stopped|sleep|tree =",
    "output-both-pipes": r"still_open|bool\(",
    "no-descriptor-leak": r"os\.close|lifeline",
    "timeout-changing-tree": r"suppress|partition",
    "no-leak-after-kill": r"suppress|platform|sleep",
    "output-before-exit": r"",
    "output-after-kill": r"",
    "exit-status": r"",
}


class _Nodes(libcst.CSTVisitor):
    """Collects the nodes that may be mutated: all but annotations, imports and docstrings."""

    def __init__(self) -> None:
        self.found: list[libcst.CSTNode] = []

    def on_visit(self, node: libcst.CSTNode) -> bool:
        is_docstring = isinstance(node, libcst.Expr) and isinstance(node.value, libcst.SimpleString)
        if is_docstring or isinstance(node, libcst.Annotation | libcst.Import | libcst.ImportFrom):
            return False
        self.found.append(node)
        return True


def mutants() -> dict[str, tuple[str, str]]:
    """Each mutant's file and new text, by a description that stays the same when other lines move."""
    found: dict[str, tuple[str, str]] = {}
    for name, source in reference_sources().items():
        module, nodes, seen = libcst.parse_module(source), _Nodes(), Counter[str]()
        module.visit(nodes)
        for node in nodes.found:
            for kind, _, operator in mutation_operators:
                for changed in operator(node) if isinstance(node, kind) else ():
                    text = module.code_for_node(module.deep_replace(node, changed))
                    description = f"{name}: {_change(source, text)}"
                    seen[description] += 1
                    found[description + f" ({seen[description]})" * (seen[description] > 1)] = name, text
    return found


def _change(source: str, mutated: str) -> str:
    lines = list(difflib.unified_diff(source.splitlines(), mutated.splitlines(), n=0))[3:]
    added = [line[1:].partition("  #")[0].strip() for line in lines if line.startswith("+")]
    return " ".join(added) or f"without {lines[0][1:].strip()}"


def fixtures_for(description: str) -> list[str]:
    """Every fixture for Linux, with those first that are likely to catch the mutant."""
    likely = [name for name, pattern in LIKELY.items() if re.search(pattern, description)]
    return [*likely, *(name for name in _linux_fixtures() if name not in likely)]


@functools.cache
def _linux_fixtures() -> list[str]:
    return [each.name for each in shipped_fixtures() if each.platform == "posix"]


def survivors(chosen: dict[str, tuple[str, str]]) -> list[str]:
    """The mutants that no fixture and no short exploration objects to. An `error` is an objection too."""
    modes = {f"m{number}": description for number, description in enumerate(chosen)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "adapter")
        write_variants(folder, {mode: dict([chosen[description]]) for mode, description in modes.items()})
        # Only in Docker: a mutant may signal every process that it can see.
        lab = Lab(out=Path(scratch, "results"), sandbox="docker")
        installed = jobs_of("output-before-exit", folder)[0].installed

        def survives(mode: str) -> bool:
            jobs = (variant_job(installed, mode, name) for name in fixtures_for(modes[mode]))
            return all(run_all([job], lab.out)[0].verdict in ("pass", "unsupported") for job in jobs)

        with ThreadPoolExecutor(PARALLEL) as threads:
            left = list(itertools.compress(modes, threads.map(survives, modes)))
        print(f"    {len(left)} of {len(modes)} pass every fixture", flush=True)
        return [modes[mode] for mode in left if not is_found(lab, f"{folder}+{mode}", EXPLORE_MINUTES)]


def measure() -> Iterator[Figure]:
    everything = mutants()
    unseen = {each for group in yaml.safe_load(UNSEEN.read_text(encoding="utf-8")).values() for each in group}
    visible = {description: mutant for description, mutant in everything.items() if description not in unseen}
    tried = dict(random.Random(1).sample(sorted(visible.items()), int(os.environ.get("SAMPLE", len(visible)))))
    missed = survivors(tried)
    for description in missed:
        print(f"    survived: {description}")
    yield Figure("mutants", len(everything), "")
    yield Figure("of those, mutants that change what a caller can see", len(visible), "")
    yield Figure(f"of {len(tried)} of those, missed", 100 * len(missed) / len(tried), "%", MOST_MISSED_PERCENT)
    yield Figure("entries of mutants_unseen.yaml that name no mutant", len(unseen - everything.keys()), "", 0)
