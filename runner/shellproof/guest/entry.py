"""Starts a guest program by name. It edits `sys.path`, because a harness would inherit PYTHONPATH."""

import os
import sys

PROGRAMS = {
    "supervisor": "fixture.supervisor",
    "worker": "fixture.worker",
    "observer": "observer",
    "command_runner": "grading.command_runner",
    "task_supervisor": "task.supervisor",
}

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    __import__(f"shellproof.guest.{PROGRAMS[sys.argv[1]]}", fromlist=["main"]).main()
