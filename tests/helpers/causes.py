"""Kept bundles of real harnesses' failures, one for each kind of cause."""

from helpers.lab import ROOT

FOLDER = ROOT / "tests" / "data" / "causes"


def sample(start):
    [path] = FOLDER.glob(f"{start}*.tar.gz")
    return path
