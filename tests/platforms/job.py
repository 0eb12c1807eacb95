"""What every platform runs: the core level, a task and a grading. Run in an empty folder, it writes outcome.json."""

import contextlib
import csv
import json
import os
import secrets
import sys
import threading
from pathlib import Path

from helpers.lab import ROOT
from helpers.tasks import KEYED, MockApi, record_in, text_in, write_task
from shellproof.cli.app import main
from shellproof.load.adapters import load_adapter
from shellproof.sandbox.choice import Installer
from shellproof.sandbox.container import read_image_file
from shellproof.sandbox.engine import Engine
from shellproof.sandbox.images import Recipe, base_recipe, ensure_image, harness_recipe


def shellproof(*arguments):
    """Runs the command in this process, and returns its exit status."""
    sys.argv = ["shellproof", *map(str, arguments)]
    try:
        main()
    except SystemExit as end:
        return end.code or 0
    return 0


def core_level():
    shellproof("run", "-a", "reference", "--sandbox", "docker", "--jobs", "2", "--out", "core")
    with open("core.json", "w") as file, contextlib.redirect_stdout(file):
        shellproof("report", "core", "--format", "json")
    return json.loads(Path("core.json").read_text())["results"]


def task():
    """The model is on the client's loopback, which most of these engines can't reach."""
    os.environ.update(KEYED)
    with MockApi() as api:
        threading.Thread(target=api.serve_forever, daemon=True).start()
        prompt = "ask /whole | grep -o last-event > answer.txt"
        status = shellproof("task", "run", write_task(Path.cwd(), api.url), "--prompt", prompt, "--out", "task")
    record = record_in(Path("task"))
    answered = "+last-event" in text_in(Path("task/changes.diff"))
    return {"status": status, "outcome": record["outcome"], "asked": list(api.seen), "answered": answered}


def grading():
    patch = ROOT / "fixtures/cases/slugs/hidden/gold.diff"
    status = shellproof("tests", "evaluate", "--case", "slugs", "--patch", patch, "--group", "g", "--run-id", "one")
    shellproof("tests", "compare", "--output", "grades.csv")
    [row] = csv.DictReader(Path("grades.csv").read_text().splitlines())
    return {"status": status, **{name: value for name, value in row.items() if name.startswith("gate_")}}


def builds():
    """The network devices that a build sees when it may download, and when it is offline."""
    engine, seen = Engine(), []
    for network in (True, False):
        steps = f"ARG BASE\nFROM ${{BASE}}\nRUN echo {secrets.token_hex()} && ls /sys/class/net >/networks\n"
        image = ensure_image(engine, Recipe("networks", steps.encode(), base_recipe(), network=network), print)
        seen.append(read_image_file(engine, image, "/networks", 1000).decode().split())
        engine.api.remove_image(image)
    return seen


def run():
    # The other engines have no network. They get the images that the first run finds or builds.
    images, look_up = set(), Engine.image
    Engine.image = lambda engine, name: images.add(name) or look_up(engine, name)
    results = core_level()
    verdicts = {"core": {each["fixture"]: each["verdict"] for each in results}, "task": task(), "grading": grading()}
    needed = [
        name for name in images if name.startswith("shellproof/") and not name.startswith("shellproof/reference:")
    ]
    return {
        "verdicts": verdicts,
        "clean": all(each["lab_clean"] for each in results),
        "images": [
            name
            for name in {*needed, base_recipe().tag, harness_recipe(load_adapter("reference")).tag}
            if look_up(Engine(), name)
        ],
        "networks": builds(),
        "engine": Engine().title(),
        "observer": observer(),
    }


def observer():
    sandbox = Installer("docker", print).install(load_adapter("reference")).open()
    sandbox.destroy()
    return sandbox.observer


if __name__ == "__main__":
    Path("outcome.json").write_text(json.dumps(run()))
