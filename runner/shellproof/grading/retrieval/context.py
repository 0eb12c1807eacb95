"""Builds an agent version's context for a case, and measures how much of the fix's code is in it."""

import difflib
import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shellproof.files.escape import md_block
from shellproof.files.patterns import matches_in_case
from shellproof.grading.cases.case import BUG_REPORT_WORDING, Case
from shellproof.grading.cases.version import Version
from shellproof.grading.retrieval.graph import CodeGraph
from shellproof.grading.retrieval.passages import Passage, passages_of
from shellproof.grading.trees import Files, fingerprint, text_of

# The usual constant of reciprocal rank fusion. It keeps one list's first place from outweighing all else.
_FUSION = 60


@dataclass(frozen=True)
class Retrieved:
    passages: tuple[Passage, ...] = ()
    text: str = ""


# A batch asks for the same context for every repeat.
_known: dict[str, Retrieved] = {}


def retrieve(case: Case, version: Version) -> Retrieved:
    """The passages for a version's task. Nothing that is hidden from the agent is read, and nor are the targets."""
    if not (method := version.file.retrieval):
        return Retrieved()
    prompt = case.file.prompt
    for wording in BUG_REPORT_WORDING:
        prompt = prompt.replace(wording, "")
    inputs = (case.file.allowed_paths, prompt, method, version.file.context_budget, version.embedding_model)
    if (key := fingerprint(case.snapshot, repr(inputs))) not in _known:
        _known[key] = _retrieve(case.snapshot, *inputs)
    return _known[key]


def _retrieve(snapshot: Files, tests: Sequence[str], prompt: str, method: str, budget: int, model: str) -> Retrieved:
    passages = passages_of(snapshot, tests)
    rankings, graph = [], CodeGraph(passages)
    if method != "vector":
        rankings.append(graph.rank(prompt))
    if method in ("vector", "hybrid"):
        # Only these versions need the `embedding` extra.
        from shellproof.grading.retrieval.vectors import rank_by_vectors

        rankings.append(rank_by_vectors(passages, prompt, model))
    scores: dict[Passage, float] = defaultdict(float)
    for ranking in rankings:
        for place, passage in enumerate(ranking, 1):
            scores[passage] += 1 / (_FUSION + place)
    ranked = sorted(passages, key=lambda each: -scores[each])
    found = _fill(ranked, budget, None if method == "vector" else graph.describe)
    if method != "arbitrary":
        return found
    # A control has as much text as the graph gives, even in a project that is too small to fill the budget.
    ranked.sort(key=lambda each: hashlib.sha256(f"{prompt}{each.path}{each.first}".encode()).digest())
    return _fill(ranked * 2, len(found.text.encode()), None)


def _fill(ranked: Sequence[Passage], budget: int, describe: Callable[[Passage], str] | None) -> Retrieved:
    """Takes each passage that still fits."""
    chosen, texts = [], []
    for passage in ranked:
        heading = f"### {passage.path}:{passage.first}-{passage.last} {passage.name}".rstrip()
        parts = (heading, describe(passage) if describe else "", md_block(passage.text, "").rstrip())
        text = "".join(f"{part}\n\n" for part in parts if part)
        if (size := len(text.encode())) <= budget:
            budget -= size
            chosen.append(passage)
            texts.append(text)
    return Retrieved(tuple(chosen), "".join(texts))


def share_of_fix(case: Case, retrieved: Retrieved) -> float | None:
    """The share of the fix's lines that the context quotes. None for a case with no bug.

    The fix's lines are those of the snapshot's targets that it changes or deletes, or the one above what it inserts.
    """
    touched: set[tuple[str, int]] = set()
    for path in case.file.targets if case.buggy is not None else ():
        shown = case.snapshot[path]
        other = case.fixed.get(path) or (case.buggy or {}).get(path, shown)
        old, new = text_of(shown).split("\n"), text_of(other).split("\n")
        for kind, start, end, *_ in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if kind != "equal":
                rows = [row for row in range(start, end) if old[row].strip()]
                above = next((row for row in reversed(range(start)) if old[row].strip()), 0)
                touched |= {(path, row + 1) for row in rows or [above]}
    quoted = {(each.path, line) for each in retrieved.passages for line in range(each.first, each.last + 1)}
    found = [each for each in touched if each in quoted or matches_in_case(each[0], case.file.context)]
    return len(found) / len(touched) if touched else None
