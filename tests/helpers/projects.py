"""Small git repositories with a bug-fix commit, for the tests of grading."""

import os
import subprocess

BUGGY = 'def years(text):\n    if not text.isdigit():\n        raise ValueError("bad age")\n    return int(text)\n'
FIXED = BUGGY.replace("text.isdigit", "text.strip().isdigit")
OLD_TEST = 'from ages import years\n\n\ndef test_number():\n    assert years("7") == 7\n'
NEW_TEST = '\n\ndef test_spaces():\n    assert years(" 7 ") == 7\n'
BEFORE = {"ages.py": BUGGY, "tests/test_ages.py": OLD_TEST}
AFTER = {"ages.py": FIXED, "tests/test_ages.py": OLD_TEST + NEW_TEST}


def git(folder, *arguments, day="2026-01-01"):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    env = os.environ | {"GIT_COMMITTER_DATE": f"{day}T12:00:00Z"}
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, check=True, capture_output=True)
    return done.stdout.decode()


def repository(folder, *commits, day="2026-01-01"):
    """Each commit maps paths to their text, or to None to delete them."""
    folder.mkdir(parents=True)
    git(folder, "init")
    for files in commits:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).unlink() if text is None else (folder / name).write_text(text)
        git(folder, "add", "--all")
        git(folder, "commit", "--message=Allow spaces: a #1 wish\n\nSigned-off-by: test", day=day)
    return folder
