"""Kept bundles of real harnesses' failures, one for each kind of cause."""

import yaml
from msgspec.structs import replace

from helpers.bundles import variant
from helpers.lab import ROOT
from shellproof.shell.results.bundle import read_bundle

FOLDER = ROOT / "tests" / "data" / "causes"
TRUE_CAUSES = yaml.safe_load((ROOT / "tests" / "runners" / "causes.yaml").read_text())


def sample(start):
    [path] = FOLDER.glob(f"{start}*.tar.gz")
    return path


def wrong_causes(fault, result):
    """The causes in a broken runner's result that aren't true of it."""
    return {check.cause.id for check in result.checks if check.cause} - set(TRUE_CAUSES.get(fault, ()))


def pass_in_part(folder, **changes):
    """cwd-deleted on a harness that has only a sticky directory, so that the half which crashes isn't judged."""
    declared = replace(read_bundle(sample("cwd-deleted")).manifest.setup.capabilities, cwd=("sticky",))

    def first_half(history):
        return [each for each in history if getattr(each, "step", "") not in ("isolated", "remove-workdir")]

    return variant(sample("cwd-deleted"), folder, history=first_half, capabilities=declared, **changes)
