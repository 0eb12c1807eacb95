"""Kept bundles of real harnesses' failures, one for each kind of cause."""

import yaml

from helpers.lab import ROOT

FOLDER = ROOT / "tests" / "data" / "causes"
TRUE_CAUSES = yaml.safe_load((ROOT / "tests" / "runners" / "causes.yaml").read_text())


def sample(start):
    [path] = FOLDER.glob(f"{start}*.tar.gz")
    return path


def wrong_causes(fault, result):
    """The causes in a broken runner's result that aren't true of it."""
    return {check.cause.id for check in result.checks if check.cause} - set(TRUE_CAUSES.get(fault, ()))
