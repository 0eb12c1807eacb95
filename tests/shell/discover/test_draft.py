"""Writing a discovery into adapter.yaml changes its keys and nothing else."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from shellproof.shell.discover.draft import with_key
from shellproof.shell.discover.trials import Seen

LAYOUTS = [
    "name: x\n",
    "capabilities:\nname: x\n",
    "capabilities: {}\nname: x\n",
    "capabilities: {stop: true, cwd: [isolated]}  # Mine.\nname: x\n",
    "capabilities:\n    cwd:\n    - isolated\n\n    # Mine.\n    stop: true\nname: x\n",
    "name: x\ncapabilities:\n  cwd: [\n    isolated,\n  ]\n  stop: true\n# Mine.\n",
    "---\ncapabilities: {\n  stop: true,\n}\nname: x\n",
]


@pytest.mark.parametrize("text", LAYOUTS)
def test_a_key_is_set_and_removed_in_any_layout(text):
    before = yaml.safe_load(text)
    others = {key: value for key, value in (before.get("capabilities") or {}).items() if key != "cwd"}
    written = with_key(text, ("capabilities", "cwd"), Seen(("sticky",), "it said\nthis: \x1b"))
    assert yaml.safe_load(written) == before | {"capabilities": others | {"cwd": ["sticky"]}}
    assert ("# Mine." in written) == ("# Mine." in text)
    removed = with_key(written, ("capabilities", "cwd"), None)
    assert (yaml.safe_load(removed)["capabilities"] or {}, "said" in removed) == (others, False)


VALUES = st.recursive(
    st.text(max_size=60) | st.booleans() | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=9), inner, max_size=3),
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES)
def test_whatever_a_harness_says_reads_back_the_same(value):
    written = with_key("settings:\n  a: 1\nname: x\n", ("settings", "tool", "key"), Seen(value, str(value)))
    assert yaml.safe_load(written) == {"settings": {"a": 1, "tool": {"key": value}}, "name": "x"}
