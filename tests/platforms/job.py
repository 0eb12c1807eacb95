"""What every platform runs: the core level, a task and a grading. Run in an empty folder, it writes outcome.json."""

import contextlib
import csv
import json
import os
import secrets
import subprocess
import sys
import threading
import traceback
from pathlib import Path

from helpers.lab import ROOT, eventually
from helpers.tasks import KEYED, MockApi, containers_of, record_in, text_in, write_task
from shellproof.api import Lab
from shellproof.cli.app import main
from shellproof.sandbox.container import read_image_file
from shellproof.sandbox.doctor.diagnosis import diagnose
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.chain import Recipe, base_recipe, ensure_image, present_root_image

HOLD_A_SANDBOX = """
import time
from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.choice import Installer
sandbox = Installer("docker", lambda news: None).install(load_adapter("reference")).open()
print(sandbox.observer, flush=True)
time.sleep(600)
"""


def shellproof(*arguments):
    """Runs the command in this process, and returns its exit status."""
    sys.argv = ["shellproof", *map(str, arguments)]
    try:
        main()
    except SystemExit as end:
        return end.code or 0
    return 0


def core():
    shellproof("run", "-a", "reference", "--sandbox", "docker", "--out", "core")
    with open("core.json", "w") as file, contextlib.redirect_stdout(file):
        shellproof("report", "core", "--format", "json")
    results = json.loads(Path("core.json").read_text())["results"]
    return {each["fixture"]: each["verdict"] if each["lab_clean"] else "not cleaned up" for each in results}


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


def inside():
    """What a command finds in a fixture's container."""
    commands = {
        "localhost": "python3 -c \"import socket; print(socket.gethostbyname('localhost'))\"",
        "outside": "grep -c 'outside\\|eth' /proc/net/dev",
        "variables": "env | grep -ci proxy",
    }
    probe = Lab(out="probe", sandbox="docker").probe(list(commands.values()), "reference")
    return {name: step.output.strip() for name, step in zip(commands, probe.steps, strict=True)}


def killed():
    """The observer of a sandbox whose lab is then killed. The container must go by itself."""
    engine = Engine()
    with subprocess.Popen([sys.executable, "-c", HOLD_A_SANDBOX], stdout=subprocess.PIPE, text=True) as lab:
        try:
            observer = lab.stdout.readline().strip()
            assert containers_of(engine, lab.pid)
        finally:
            lab.kill()
    eventually(lambda: not containers_of(engine, lab.pid), 20)
    return observer


def builds():
    """Whether a build sees the network device of the engine's machine: when it may download, and when it is offline."""
    engine, seen = Engine(), []
    for network in (True, False):
        steps = f"ARG BASE\nFROM ${{BASE}}\nRUN echo {secrets.token_hex()} && cat /proc/net/dev >/networks\n"
        image = ensure_image(engine, Recipe("networks", steps.encode(), base_recipe(), network=network), print)
        devices = read_image_file(engine, image, "/networks", 10_000)
        engine.api.remove_image(image)
        assert b"lo:" in devices
        seen.append(b"outside:" in devices)
    return seen


def doctor():
    """Its findings up to the downloads, for which these engines have no network."""
    found = {}
    for finding in diagnose():
        found[finding.what] = finding.found if finding.good else f"PROBLEM: {finding.found}"
        if finding.what == "disk, images":
            break
    return found


def run():
    looked_up, look_up = set(), Engine.image
    Engine.image = lambda engine, name: looked_up.add(name) or look_up(engine, name)
    outcome = {}
    for part in (core, task, grading, inside, killed, builds, doctor):
        # An engine takes long to set up, so one run shows all that is wrong with it.
        try:
            outcome[part.__name__] = part()
        except Exception:
            outcome[part.__name__] = traceback.format_exc()
    # The other engines get Debian and the images that need downloads. They build the base and `reference` themselves.
    engine = Engine()
    downloaded = {name for name in looked_up if not name.startswith(("shellproof/base:", "shellproof/reference"))}
    outcome["images"] = sorted(name for name in {*downloaded, present_root_image(engine)} if look_up(engine, name))
    return outcome


if __name__ == "__main__":
    Path("outcome.json").write_text(json.dumps(run()))
