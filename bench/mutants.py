"""Mutates the reference runner with mutmut's operators, and uses the fixtures as its tests.

The mutants that were read and found to change nothing that a caller can see are listed, with the reasons, in
mutants_unseen.yaml. Those are not run. Every other survivor is printed.
"""

import difflib
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import libcst
import yaml
from mutmut.mutation.mutators import mutation_operators

from bench.figures import Figure
from bench.runner_variants import reference_sources, variant_jobs, write_variants
from shellproof.api import Lab
from shellproof.load.fixtures import shipped_fixtures

UNSEEN = Path(__file__).with_name("mutants_unseen.yaml")
MOST_MISSED_PERCENT = 5
PARALLEL = 12
# These catch most mutants, so the other fixtures run only on the few that are left.
FIRST = (
    "output-before-exit", "output-after-kill", "cwd-isolation", "pty-detection", "job-status", "live-output",
    "timeout-process-tree", "signal-exit-status", "live-end-reason", "output-whole", "cancel-running",
)  # fmt: skip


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


def survivors(chosen: dict[str, tuple[str, str]], fixtures: list[str]) -> list[str]:
    """The mutants that pass every one of the fixtures. A mutant that ends in an `error` isn't let through either."""
    modes = {f"m{number}": description for number, description in enumerate(chosen)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "adapter")
        write_variants(folder, {mode: dict([chosen[description]]) for mode, description in modes.items()})
        # Only in Docker: a mutant may signal every process that it can see.
        lab, alive = Lab(out=Path(scratch, "results"), sandbox="docker"), list(modes)
        for fixture in fixtures:
            results = lab.run_jobs(variant_jobs(lab, folder, [(mode, fixture) for mode in alive]), PARALLEL)
            alive = [mode for mode, result in zip(alive, results, strict=True) if result.verdict == "pass"]
            print(f"    {len(alive)} left after {fixture}", flush=True)
    return [modes[mode] for mode in alive]


def measure() -> Iterator[Figure]:
    everything = mutants()
    unseen = {each for group in yaml.safe_load(UNSEEN.read_text(encoding="utf-8")).values() for each in group}
    visible = {description: mutant for description, mutant in everything.items() if description not in unseen}
    others = [each.name for each in shipped_fixtures() if each.platform == "posix" and each.name not in FIRST]
    missed = survivors(visible, [*FIRST, *others])
    for description in missed:
        print(f"    survived: {description}")
    yield Figure("mutants", len(everything), "")
    yield Figure("of those, mutants that change what a caller can see", len(visible), "")
    yield Figure("of those, missed", 100 * len(missed) / len(visible), "%", MOST_MISSED_PERCENT)
    yield Figure("entries of mutants_unseen.yaml that name no mutant", len(unseen - everything.keys()), "", 0)
