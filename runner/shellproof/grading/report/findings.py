"""What a comparison may say in words, and what it must warn of."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import mean
from typing import Literal

from shellproof.compare.pairs import some_names
from shellproof.compare.records import Pair
from shellproof.compare.tally import Tally
from shellproof.grading.records import Grade, RunRecord
from shellproof.grading.report.tables import Control, GradeRow

# How far a control's context may be from that of the group which it matches.
CONTEXT_TOLERANCE = 0.2

Tallies = Mapping[str, Tally[GradeRow]]


def control_finding(control: str, of: str, baseline: str, groups: Tallies, pairs: Sequence[Pair]) -> Control:
    def beats(one: str, other: str) -> bool:
        return any(pair.winner == one and {pair.group, pair.against} == {one, other} for pair in pairs)

    own, other = ({r.case: r.context_bytes for r in groups[name].judged if r.context_bytes} for name in (control, of))
    shared = own.keys() & other.keys()
    ratio = mean(own[case] for case in shared) / mean(other[case] for case in shared) if shared else None
    explanation: Literal["structure", "volume", "unknown", "unmatched"]
    if ratio is None:
        explanation, finding = "unmatched", f"The context sizes of {control} and {of} are unknown, so it is no control."
    elif abs(ratio - 1) > CONTEXT_TOLERANCE:
        explanation = "unmatched"
        finding = f"{control} has {ratio:.0%} of the context of {of}, so it can't tell structure from volume."
    elif beats(of, control):
        explanation, finding = "structure", f"{of} beats {control}, which has as much context: it isn't only volume."
    elif beats(control, baseline):
        explanation = "volume"
        finding = f"Volume alone helps: {control} beats {baseline}, and {of} isn't shown to beat {control}."
    else:
        explanation = "unknown"
        finding = f"{control} has the context of {of} ({ratio:.0%}), yet these runs can't tell structure from volume."
    return Control(control=control, of=of, context_ratio=ratio, explanation=explanation, finding=finding)


def find_mismatches(runs: Sequence[tuple[RunRecord, Grade | None]], groups: Tallies) -> tuple[list[str], set[str]]:
    """The warnings, and the cases whose runs aren't alike enough to be paired."""
    variants: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    traits: dict[tuple[str, str], set[object]] = defaultdict(set)
    rules: dict[int, list[str]] = defaultdict(list)
    for run, grade in runs:
        if grade and grade.is_charged:
            # The agent saw the prompt as it was prepared, and was measured by the commands as they were at grading.
            commands = {key: value for key, value in grade.fingerprints.items() if key == "commands"}
            for key, value in (run.fingerprints | commands).items():
                variants[run.case, key][value].append(run.id)
            variants[run.case, "grading rules"][str(grade.rules)].append(run.id)
            rules[grade.rules].append(run.id)
            traits[run.group, "more than one state of its agent version"].add(run.version_fingerprint)
            traits[run.group, "more than one agent or model"].add(run.agent)
            traits[run.group, "demonstration runs among real ones"].add(run.demonstration)
    warnings, unlike = [], set()
    for (case, key), by_value in variants.items():
        if len(by_value) > 1:
            unlike.add(case)
            sides = " against ".join(some_names(ids) for ids in by_value.values())
            warnings.append(f"Runs of {case} differ in their {key} ({sides}). It is left out of the paired tests.")
    if len(rules) > 1:
        older = [run_id for edition, ids in sorted(rules.items())[:-1] for run_id in ids]
        warnings.append(
            f"The grades were made by different rules: {some_names(older)} by older ones than the rest. "
            "Grade those anew with `shellproof tests evaluate --again`."
        )
    warnings += [f"{group} holds {what}." for (group, what), values in traits.items() if len(values) > 1]
    for group in dict.fromkeys(run.group for run, _ in runs):
        if missing := groups[group].lacks(groups):
            warnings.append(f"{group} has no graded run of {some_names(missing)}, so its rate is over other cases.")
    if apart := sum(not (grade and grade.is_charged) for _, grade in runs):
        warnings.append(f"Runs reported apart, and in no rate: {apart} of {len(runs)}.")
    return warnings, unlike
