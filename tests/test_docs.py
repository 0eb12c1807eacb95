import re

from helpers.lab import ROOT


def test_every_box_in_the_architecture_pictures_is_a_file_or_a_folder():
    pictures = re.findall(r"```text\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    assert len(pictures) >= 3
    for picture in pictures:
        boxes = re.findall(r"\[(.+?)\]", picture.replace("NAME", "reference"))
        missing = [box for box in boxes if not any((top / box).exists() for top in (ROOT, ROOT / "runner/shellproof"))]
        assert boxes and not missing
