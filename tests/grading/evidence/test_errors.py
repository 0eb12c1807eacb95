import pytest

from shellproof.grading.evidence.errors import explain_setup, telling_line, with_advice

PYTEST = """ERROR: usage: __main__.py [options] [file_or_dir] [file_or_dir] [...]
__main__.py: error: unrecognized arguments: --reruns=2
  inifile: /workspace/pytest.ini
  rootdir: /workspace
"""
PIP = """Step 5/6 : RUN bash -e /case/setup.sh
  error: subprocess-exited-with-error
      LookupError: setuptools-scm was unable to detect version for /workspace.
      [end of output]
error: subprocess-exited-with-error
ERROR: Failed to build 'file:///workspace' when getting requirements to build editable
The command '/bin/sh -c bash -e /case/setup.sh' returned a non-zero code: 1
"""


def test_the_line_that_explains_is_quoted_with_what_to_change():
    assert with_advice(telling_line(PYTEST)) == (
        "__main__.py: error: unrecognized arguments: --reruns=2. "
        "The project's pytest settings need a plugin: install it in commands.setup."
    )


@pytest.mark.parametrize(
    ("log", "start", "advice"),
    [
        (PIP, "LookupError: setuptools-scm was unable", "`version_tag`"),
        ("ERROR: No matching distribution found for x\n[notice] update pip", "ERROR: No matching", "commands.setup"),
        ("The command '/bin/sh -c x' returned a non-zero code: 7", "it exited with status 7", "commands.setup"),
    ],
)
def test_a_failed_setup_is_explained(log, start, advice):
    assert explain_setup(log).startswith(start) and advice in explain_setup(log)


def test_maven_is_quoted_where_it_names_what_is_missing():
    missing = "[ERROR] Plugin a:b:1 or one of its dependencies could not be resolved:"
    output = f"{missing}\n[ERROR] -> [Help 1]\n[ERROR] [Help 1] PluginResolutionException\n"
    advice = "Fetch Maven's plugins and dependencies in commands.setup."
    assert with_advice(telling_line(output)) == f"{missing[:-1]}. {advice}"
