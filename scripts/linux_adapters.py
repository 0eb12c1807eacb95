"""Prints `-a NAME` for each column of the matrix: every shipped Linux adapter, and the modes that its baseline has."""

from shellproof.adapters.loading import shipped_adapters
from shellproof.shell.results.baselines import OWN_BASELINE, read_baseline

labels = set()
for adapter in shipped_adapters():
    if adapter.file.capabilities.platform == "posix":
        baseline = adapter.folder / OWN_BASELINE
        labels |= {adapter.file.name, *(read_baseline(baseline) if baseline.exists() else ())}
print(*(f"-a {label}" for label in sorted(labels)))
