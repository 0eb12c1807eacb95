"""Runs pytest under coverage.py, and reports the lines and branches of $TARGETS, imported or not, in $REPORTS."""

import glob
import os
import sys

import coverage  # type: ignore[import-not-found]


def main() -> int:
    targets, reports = os.environ["TARGETS"].split("\n"), os.environ["REPORTS"]
    # The project's own settings could leave out a target, or fail the run for a low percentage.
    meter = coverage.Coverage(data_file=None, config_file=False, branch=True, include=list(map(glob.escape, targets)))
    meter.start()
    import pytest

    status = pytest.main(["-q", "--rootdir=.", f"--junitxml={reports}/junit.xml", *sys.argv[1:]])
    meter.stop()
    meter.get_data().add_arcs({os.path.abspath(target): [] for target in targets})
    meter.xml_report(targets, outfile=f"{reports}/coverage.xml")
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
