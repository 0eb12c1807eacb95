import os
import re
import subprocess
import sys

import pytest

from helpers.lab import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def test_every_box_in_the_architecture_pictures_is_a_file_or_a_folder():
    pictures = re.findall(r"```text\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    assert len(pictures) >= 3
    for picture in pictures:
        boxes = re.findall(r"\[(.+?)\]", picture.replace("NAME", "reference"))
        missing = [box for box in boxes if not any((top / box).exists() for top in (ROOT, ROOT / "runner/shellproof"))]
        assert boxes and not missing


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    assert [each for each in targets if not each[0].exists() or (each[1] and each[1] not in anchors(each[0]))] == []


def test_the_index_links_to_every_page():
    linked = set(re.findall(r"\]\(([\w-]+\.md)", (ROOT / "docs/README.md").read_text()))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")} - {"README.md"}


def test_every_page_that_the_source_names_exists():
    sources = [path for folder in ("runner", "scripts", "bench") for path in (ROOT / folder).rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"(?<![\w/])docs/[\w/-]+\.md", path.read_text())}
    assert named and [name for name in sorted(named) if not (ROOT / name).exists()] == []


def steady(text):
    """Without what differs from run to run: times, process ids and the width of columns."""
    return re.sub(r" +", " ", re.sub(r"\d+\.\d s|process \d+", "N", text))


def test_the_tutorial_shows_what_its_commands_print(engine, tmp_path):
    blocks = re.findall(r"(?s)```console\n\$ (.*?)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text())
    assert len(blocks) == 2
    env = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    for command, shown in blocks:
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)
        for part in shown.split("...\n"):
            assert steady(part) in steady(done.stdout), done.stderr
