"""Variants of the example in Harbor's format, and a run of the stand-in agent on one."""

import shutil

from helpers.lab import ROOT
from helpers.tasks import write_files, write_task
from shellproof.tasks.load.loading import load_task
from shellproof.tasks.load.setup import Options, make_setup
from shellproof.tasks.run.task_run import TaskRun

HARBOR = ROOT / "fixtures/tasks/word-counts"
REWARD = "/logs/verifier/reward"


def changed(tmp_path, files):
    folder = shutil.copytree(HARBOR, tmp_path / "task", ignore=shutil.ignore_patterns("results"))
    for name in [name for name, text in files.items() if text is None]:
        (folder / name).unlink()
    return write_files(folder, {name: text for name, text in files.items() if text is not None})


def rewarding(condition):
    """A test.sh that gives 1 if each of the commands in `condition` succeeds."""
    return f"#!/bin/bash\n(set -ex; {condition})\necho $((! $?)) >{REWARD}.txt\n"


def run_stand_in(tmp_path, task, prompt, **options):
    write_task(tmp_path)
    options = Options(agent=str(tmp_path / "standin"), prompt=prompt, out=tmp_path / "out", **options)
    return TaskRun(make_setup(load_task(task), options), print).perform()
