from hypothesis import given, settings
from hypothesis import strategies as st

from shellproof.tasks.run.artifacts import plain_name


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.sampled_from("./\\:a-é \n\0\x1b"), max_size=300))
def test_any_plan_gets_one_plain_name(name):
    plain = plain_name(name)
    assert 0 < len(plain.encode()) < 255
    assert plain[0] not in ".-" and not set(plain) & set("/\\:\n\0\x1b")
