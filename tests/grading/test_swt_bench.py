import json

import pytest

from helpers.projects import AFTER, BEFORE, git, repository
from shellproof.errors import InputError
from shellproof.grading.run import swt_bench

PREDICTION = '{"instance_id": "a", "model_name_or_path": "m", "model_patch": null, "full_output": "\u2028"}'


@pytest.mark.parametrize("text", [PREDICTION, f"\ufeff{PREDICTION}\r\n\r\n", f" [\n{PREDICTION}\n]"])
def test_predictions_as_people_save_them(text, tmp_path):
    (tmp_path / "p").write_bytes(text.encode())
    assert swt_bench.read_predictions([tmp_path / "p"]) == {"m": {"a": ""}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "p: it holds no prediction"),
        (f"{PREDICTION}\n{PREDICTION}", "p:2: m has two predictions for a"),
        (f'{PREDICTION}\n\n{{"instance_id": "b"}}', "p:3: .*model_name_or_path"),
        (f"{PREDICTION}\n{PREDICTION[:20]}", "p:2: .*truncated"),
        (f"[{PREDICTION}, 1]", "p, entry 2: "),
    ],
)
def test_a_bad_prediction_names_its_line(text, message, tmp_path):
    (tmp_path / "p").write_text(text)
    with pytest.raises(InputError, match=message):
        swt_bench.read_predictions([tmp_path / "p"])


@pytest.mark.heavy
def test_both_measures_side_by_side(cli, engine, tmp_path):
    repo = repository(tmp_path / "clones/acme__ages", BEFORE, AFTER)
    fix, tests = (git(repo, "diff", "HEAD~", "--", path) for path in ("ages.py", "tests"))
    base = git(repo, "rev-parse", "HEAD~").strip()
    instance = {"instance_id": "acme__ages-1", "repo": "acme/ages", "base_commit": base, "test_patch": tests}
    instance |= {"patch": f"<patch>\n{fix}\n</patch>", "problem_statement": "Spaces are refused."}
    patches = {
        "org/gold": tests,
        "silent": None,
        # SWT-bench doesn't mind a stray file. We do.
        "untidy": tests + "--- /dev/null\n+++ b/notes.txt\n@@ -0,0 +1 @@\n+x\n",
        "wrong": tests.replace('" 7 ") == 7', '" 7 ") == 8'),
    }
    predictions = [
        {"instance_id": "acme__ages-1", "model_name_or_path": m, "model_patch": p} for m, p in patches.items()
    ]
    (tmp_path / "i.jsonl").write_text(
        "\n".join(map(json.dumps, [instance, instance | {"instance_id": "b", "repo": "a/b"}]))
    )
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, predictions)))
    command = ("tests", "swt-bench", "--instances", "i.jsonl", "--predictions", "p.jsonl", "--repos", "clones")

    report = json.loads(cli(*command, "--json").stdout)

    scores = {each["model"]: (each["applied"], each["fail_to_pass"], each["effective"]) for each in report["models"]}
    assert scores == {"org/gold": (1, 1, 1), "silent": (0, 0, 0), "untidy": (1, 1, 0), "wrong": (1, 0, 0)}
    assert list(report["left_out"]) == ["b"]
    again = cli(*command)
    assert again.returncode == 0 and "1 of 2 instances are in no rate" in again.stdout
    assert "org/gold" in cli("tests", "compare").stdout
