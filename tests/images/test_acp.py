import pytest

from helpers.lab import failed_checks, verdicts
from shellproof.guest.adapter_parts.acp_terminal import unseen

LONG = "".join(f"{number}\n" for number in range(5000))


def test_core_suite_with_cancel_and_polling(lab):
    cancel, live = lab.run(["cancel-running", "live-output"], "acp")
    # acpx signals the shell after its children, so now and then the shell gets to the rest of its line.
    assert cancel.verdict in ("pass", "fail")
    assert failed_checks(cancel) <= {"rest-never-ran"}
    found = verdicts([live, *lab.run(adapters="acp")])
    assert found.pop("windows-tree-termination") == found.pop("env-boundary") == "unsupported"
    assert found == dict.fromkeys(found, "pass")


@pytest.mark.parametrize(
    ("before", "now", "truncated", "news"),
    [
        pytest.param("a\n", "a\na\n", False, "a\n", id="grown"),
        pytest.param(LONG[:9000], LONG[:9000], True, "", id="unchanged"),
        pytest.param(LONG[:9000], LONG[500:9500], True, LONG[9000:9500], id="slid"),
        pytest.param(LONG[:9000], LONG[8990:18000], True, LONG[9000:18000], id="small-overlap"),
        pytest.param("old", "new", True, "new", id="gap"),
    ],
)
def test_polling_passes_on_only_what_is_new(before, now, truncated, news):
    assert unseen(before, now, truncated) == news
