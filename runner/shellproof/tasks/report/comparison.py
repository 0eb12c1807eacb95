"""Turns saved task runs into a comparison of agents."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from shellproof.compare import inference
from shellproof.compare.pairs import compare_pairs, some_names
from shellproof.compare.repeats import pass_at_k
from shellproof.compare.tally import Tally, total
from shellproof.tasks.report.loading import SavedRun
from shellproof.tasks.report.tables import AgentGroup, Figures, TaskComparison, TaskRow, TaskScore
from shellproof.tasks.traffic.prices import has_price_list, run_cost, turn_cost
from shellproof.tasks.traffic.records import ModelTurn, count_turns, main_model, total_tokens


def compare_runs(runs: Sequence[SavedRun]) -> TaskComparison:
    """Compares task runs.

    Args:
        runs: At least one run. Those without a verdict add to the figures, but to no rate.

    Returns:
        The comparison. Its `runs` are in the order of the argument, and its groups have the best rate first.
    """
    top = Path(os.path.commonpath([run.folder.resolve().parent for run in runs]))
    names = _group_names(runs)
    rows = [_row(run, name, top) for run, name in zip(runs, names, strict=True)]
    tallies = {name: Tally(row for row in rows if row.group == name) for name in dict.fromkeys(names)}
    groups = sorted(
        (_group(name, tally) for name, tally in tallies.items()),
        key=lambda group: (group.rate is None, -(group.rate or 0), group.name),
    )
    unlike = _tasks_that_differ(runs)
    return TaskComparison(
        demonstration=any(row.answers != "live" for row in rows),
        groups=groups,
        scores=[score for group in groups for score in _scores(tallies[group.name].runs)],
        pairs=compare_pairs({group.name: tallies[group.name] for group in groups if group.judged}, unlike, "task"),
        warnings=list(_warnings(runs, rows, tallies, unlike)),
        runs=rows,
        rules=_editions(runs),
    )


def _group_names(runs: Sequence[SavedRun]) -> list[str]:
    """The agent's name, with whatever else tells its runs apart: the chosen model, and scripted or live answers."""
    traits = [
        (run.record.chosen_model or "its default model", "live" if run.record.answers == "live" else "demonstration")
        for run in runs
    ]
    seen: dict[tuple[str, int], set[str]] = defaultdict(set)
    for run, own in zip(runs, traits, strict=True):
        for index, trait in enumerate(own):
            seen[run.record.agent, index].add(trait)
    names = []
    for run, own in zip(runs, traits, strict=True):
        telling = [trait for index, trait in enumerate(own) if len(seen[run.record.agent, index]) > 1]
        names.append(run.record.agent + (f" ({', '.join(telling)})" if telling else ""))
    return names


def _row(run: SavedRun, group: str, top: Path) -> TaskRow:
    record, traffic, changes, left = run.record, run.record.traffic, run.record.changes, run.record.leftovers
    tokens, verification = total_tokens(run.turns), record.verification
    # Without a transcript, the proxy's own sums are all there is.
    sums = not run.turns
    return TaskRow(
        run=run.folder.resolve().relative_to(top).as_posix(),
        task=record.test_id,
        group=group,
        agent=record.agent,
        version=record.version,
        model=record.model or main_model(run.turns),
        answers=record.answers,
        started=record.started,
        outcome=record.outcome,
        exit_code=record.exit_code,
        solved=record.solved,
        reason=verification.reason if verification else "",
        reward=verification.reward if verification else None,
        requests=traffic.requests,
        failed_requests=traffic.failed,
        rules=record.rules,
        stalled_calls=None if record.stalled_calls is None else len(record.stalled_calls),
        seconds_lost=record.seconds_lost,
        seconds=record.seconds,
        turns=None if run.problem else count_turns(run.turns),
        input_tokens=tokens.input if tokens else traffic.input_tokens if sums else None,
        cache_read_tokens=tokens.cache_read if tokens else traffic.cached_tokens if sums else None,
        cache_write_tokens=tokens.cache_write if tokens else None,
        output_tokens=tokens.output if tokens else traffic.output_tokens if sums else None,
        reasoning_tokens=tokens.reasoning if tokens else None,
        cost=run_cost(run.turns, record.prices) if record.cost is None else record.cost,
        files_changed=changes.files if changes.saved else None,
        insertions=changes.insertions if changes.saved else None,
        deletions=changes.deletions if changes.saved else None,
        processes_left=len(left.processes) if left else None,
        ports_left=len({each.port for each in left.listeners}) if left else None,
    )


def _group(name: str, tally: Tally[TaskRow]) -> AgentGroup:
    # A run that was cut short has no verdict, and its small figures would flatter the group.
    measured = [row for row in tally.runs if row.solved is not None or not row.reason] or tally.runs
    return AgentGroup(
        name=name,
        runs=len(tally.runs),
        tasks=len(tally.rates),
        judged=len(tally.judged),
        solved=tally.successes,
        rate=tally.rate,
        # Repeats of a task aren't independent samples of all tasks. With one task, that task is all we ask about.
        interval=tally.interval(len(tally.rates) if len(tally.rates) > 1 else len(tally.judged)),
        total_cost=total([row for row in tally.runs if row.turns != 0], "cost"),
        cost_per_solved=tally.per_success("cost"),
        repeats=pass_at_k([(each.solved, each.judged) for each in _scores(tally.runs) if each.judged]),
        **{field: total(measured, field, per=len(measured)) for field in Figures.__struct_fields__},
    )


def _scores(rows: Sequence[TaskRow]) -> Iterator[TaskScore]:
    for task in sorted({row.task for row in rows}):
        tally = Tally(row for row in rows if row.task == task)
        yield TaskScore(
            task=task,
            group=rows[0].group,
            runs=len(tally.runs),
            judged=len(tally.judged),
            solved=tally.successes,
            rate=tally.rate,
            interval=tally.interval(len(tally.judged)),
        )


def _editions(runs: Sequence[SavedRun]) -> list[int]:
    return sorted({run.record.rules for run in runs if run.record.solved is not None})


def _tasks_that_differ(runs: Sequence[SavedRun]) -> set[str]:
    """The tasks whose judged runs had different starting trees, prompts, verifiers or rules under one name."""
    states: dict[str, set[object]] = defaultdict(set)
    for record in (run.record for run in runs if run.record.solved is not None):
        states[record.test_id].add((record.task_fingerprint, record.commit, record.rules))
    return {task for task, own in states.items() if len(own) > 1}


def _warnings(
    runs: Sequence[SavedRun], rows: Sequence[TaskRow], tallies: dict[str, Tally[TaskRow]], unlike: set[str]
) -> Iterator[str]:
    if len(editions := _editions(runs)) > 1:
        yield (
            f"These verdicts were made by different rules: editions {' and '.join(map(str, editions))}. "
            "`shellproof task rejudge` judges the runs again by today's."
        )
    for task in sorted(unlike):
        mixed = len(_editions([run for run in runs if run.record.test_id == task])) > 1
        what = "the rules that judged them" if mixed else "their starting tree, prompt or verifier"
        yield f"Runs of {task} differ in {what}. It is left out of the paired tests."
    for name, tally in tallies.items():
        if tally.judged and (lacking := tally.lacks(tallies)):
            yield f"{name} has no verdict on {some_names(lacking)}, so its rate is over other tasks."
        if len(versions := sorted({row.version for row in tally.runs})) > 1:
            yield f"{name} holds more than one version of the agent: {some_names(versions)}."
    set_ups: dict[tuple[str, str], set[str]] = defaultdict(set)
    for run, row in zip(runs, rows, strict=True):
        set_ups[row.group, row.task] |= {run.record.agent_fingerprint} - {""}
    for name in sorted({group for (group, _), own in set_ups.items() if len(own) > 1}):
        yield (
            f"{name} mixes runs with different settings, providers, scripts or limits. "
            "To compare those, give each its own name under `agents`."
        )
    if unjudged := sum(row.solved is None for row in rows):
        yield f"Runs with no verdict, and in no rate: {unjudged} of {len(rows)}."
    yield from (run.problem for run in runs if run.problem and run.record.traffic.flow_file)
    unpriced = {turn.model for run in runs for turn in run.turns if turn.tokens and _is_unpriced(run, turn)}
    if unpriced and has_price_list():
        yield f"No price is known for {some_names(sorted(unpriced))}. A task file can give one under `prices`."
    elif unpriced:
        yield f"Costs are unknown, because the price list isn't installed. {inference.INSTALL_HINT}"
    if unjudged < len(rows) and not inference.has_statistics():
        yield inference.NO_STATISTICS


def _is_unpriced(run: SavedRun, turn: ModelTurn) -> bool:
    return run.record.cost is None and turn_cost(turn, run.record.prices) is None
