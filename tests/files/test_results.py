import pytest

from shellproof.errors import InputError
from shellproof.files.results import find_results, require_results


@pytest.mark.parametrize(
    ("pattern", "depth", "expected"),
    [
        ("run.json", None, ["a/9/run.json", "a/10/run.json", "b/run.json"]),
        ("run.json", 1, ["b/run.json", "link/run.json"]),
        ("*.gz", None, [".hidden/x.gz", "b/x.gz", "x.gz"]),
        ("*.gz", 0, ["x.gz"]),
    ],
)
def test_what_is_found(tmp_path, pattern, depth, expected):
    runs = [f"{folder}/run.json" for folder in ("a/10", "a/9", "b", "b/workspace", ".hidden")]
    for name in (*runs, "x.gz", "b/x.gz", ".hidden/x.gz", "folder.gz/other"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "link").symlink_to(tmp_path / "b")
    assert find_results(tmp_path, pattern, depth) == [tmp_path / name for name in expected]


def test_an_empty_folder_and_a_missing_one_are_told_apart(tmp_path):
    with pytest.raises(InputError, match="nothing here"):
        require_results(tmp_path, "*", "nothing here")
    with pytest.raises(InputError, match="no such file or folder"):
        require_results(tmp_path / "gone", "*", "nothing here")
