"""The `{{name}}` that a fixture may write, and what each stands for in a run."""

import re
from collections.abc import Mapping

PLACEHOLDER = re.compile(r"\{\{([a-z][a-z0-9_:-]*)\}\}")


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replaces each `{{name}}`. The loader has made sure that every name is known."""
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def run_values(nonce: str, workdir: str, ports: Mapping[str, int]) -> dict[str, str]:
    """What the placeholders stand for in one run, but for the workload programs."""
    values = {"nonce": nonce, "workdir": workdir, "model-key": f"dummy-key-{nonce}"}
    return values | {f"port:{name}": str(port) for name, port in ports.items()}


def tag(workload: str, nonce: str) -> str:
    """The argument that marks a process as this workload of this run."""
    return f"{workload}-{nonce}"
