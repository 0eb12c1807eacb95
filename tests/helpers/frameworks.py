import importlib.util
import re
import subprocess
from pathlib import Path

from helpers.lab import ROOT
from shellproof.sandbox.engine.ownership import container_labels
from shellproof.shell.results.bundle import read_bundle

LEFTOVERS = """
for program in cc gcc g++ clang rustc uv; do command -v $program; done
find /build /root/.cache /root/.npm /var/lib/apt/lists /tmp -type f -size +0 2>/dev/null
find /var/cache/apt -name '*.deb' 2>/dev/null
echo looked
"""


def answers_of(adapter):
    """An adapter's parsing, which imports nothing of the harness."""
    spec = importlib.util.spec_from_file_location(f"answers_{adapter}", ROOT / "images" / adapter / "answers.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def files_in_docs(heading, page="docs/adapters.md"):
    """The files that a section of a page spells out."""
    section = (ROOT / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^`([\w.]+)`:\n\n```\w+\n(.*?)^```", section, re.DOTALL | re.MULTILINE))


def commit(folder, tag=None):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "code"], *([["tag", tag]] if tag else [])):
        subprocess.run([*git, *step], cwd=folder, check=True)


def leftovers(engine, bundle):
    """Compilers, caches and build inputs in the image that a bundle's run used."""
    image = read_bundle(Path(bundle)).manifest.setup.image
    host = engine.api.create_host_config(network_mode="none")
    container = engine.api.create_container(image, ["sh", "-c", LEFTOVERS], labels=container_labels(), host_config=host)
    try:
        engine.api.start(container)
        engine.api.wait(container, timeout=300)
        *found, last = engine.api.logs(container).decode().splitlines()
    finally:
        engine.api.remove_container(container, force=True)
    assert last == "looked"
    return found
