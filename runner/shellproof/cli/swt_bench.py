"""`tests swt-bench`: grades each prediction, and prints SWT-bench's measure beside ours."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from shellproof.cli.grades import EXIT_STATUS, verdict
from shellproof.cli.terminal import announce, say, table
from shellproof.errors import InputError
from shellproof.files.escape import one_line
from shellproof.grading.measures.grader import Grader
from shellproof.grading.records import Grade
from shellproof.grading.run import swt_bench


def grade_predictions(
    instances_file: Path, predictions: Sequence[Path], repos: Path, runs_dir: Path, as_json: bool
) -> int:
    """Returns the exit status: 0 when every instance with a clone was graded, else that of the worst fault."""
    instances, models = swt_bench.read_instances(instances_file), swt_bench.read_predictions(predictions)
    predicted = {instance for patches in models.values() for instance in patches}
    clones = {key: clone for key, each in instances.items() if (clone := swt_bench.find_clone(repos, each.repo))}
    if not predicted & instances.keys():
        raise InputError(f"No prediction is for an instance of {instances_file}; the first is for {min(predicted)}.")
    if not predicted & clones.keys():
        lacking = instances[min(predicted & instances.keys())].repo
        raise InputError(f"{repos} has no clone of any predicted instance's repository, such as {lacking}.")
    grades: dict[str, dict[str, Grade]] = {model: {} for model in models}
    left_out = {key: f"{repos} has no clone of {each.repo}" for key, each in instances.items() if key not in clones}
    status = 0
    with Grader(announce) as grader:
        for number, (key, clone) in enumerate(clones.items(), 1):
            try:
                case = swt_bench.case_of_instance(instances[key], clone, runs_dir)
            except InputError as error:
                left_out[key], status = str(error), max(status, EXIT_STATUS["broken-case"])
                announce(f"[{number}/{len(clones)}] {one_line(key)}: left out: {error}")
                continue
            for model, patches in models.items():
                # As in SWT-bench, an instance with no prediction counts against the model.
                patch = patches.get(key, "").encode()
                grade = grades[model][key] = swt_bench.grade_prediction(case, key, model, patch, runs_dir, grader)
                if not grade.is_charged:
                    left_out[key], status = grade.decided_by, max(status, EXIT_STATUS[grade.outcome])
                measure = {True: "fail-to-pass; ", False: "not fail-to-pass; ", None: ""}[grade.fail_to_pass]
                announce(f"[{number}/{len(clones)}] {one_line(f'{key}, {model}')}: {measure}{verdict(grade)}")
    scores = [swt_bench.score(model, each) for model, each in grades.items()]
    unknown = sorted(predicted - instances.keys())
    if as_json:
        document = {"format": 1, "models": scores, "left_out": left_out, "unknown_instances": unknown}
        print(msgspec.json.encode(document).decode())
        return status
    rows = [
        (
            each.model,
            str(each.instances),
            *(_share(n, each.instances) for n in (each.applied, each.fail_to_pass, each.effective)),
        )
        for each in scores
    ]
    table([("MODEL", "INSTANCES", "APPLIES", "FAIL-TO-PASS (SWT-BENCH)", "VALID AND EFFECTIVE"), *rows])
    if left_out:
        key, reason = next(iter(left_out.items()))
        example = one_line(f"{key}: {reason}", 600)
        say(f"warning: {len(left_out)} of {len(instances)} instances are in no rate, such as {example}")
    if unknown:
        say(f"warning: predictions for {len(unknown)} unknown instances were ignored, such as {one_line(unknown[0])}")
    say(f"The runs are in {runs_dir}, and their cases in {runs_dir / swt_bench.CASES_FOLDER}")
    return status


def _share(count: int, total: int) -> str:
    return f"{count} ({count / total:.1%})" if total else "-"
