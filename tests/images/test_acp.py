import json
import shutil

import pytest

from helpers.lab import ROOT, failed_checks, verdicts
from shellproof.api import Lab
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
    ("offer", "verdict", "words"),
    [
        ({"protocolVersion": 2, "capabilities": {}}, "error", "ACP version 2, and the lab speaks only version 1"),
        ({"protocolVersion": 1, "clientCapabilities": {}}, "error", "the client offers no terminals"),
        ({"protocolVersion": 2, "clientCapabilities": {"terminal": True}}, "pass", ""),
    ],
)
def test_a_client_must_offer_the_terminals_of_the_first_version(tmp_path, offer, verdict, words):
    result = run_toy_client(tmp_path, f"offer: {json.dumps(offer)}")
    assert (result.verdict, words in result.reason) == (verdict, True), result.reason


@pytest.mark.parametrize(
    ("call", "verdict", "words"), [("create", "error", "Not allowed here"), ("release", "pass", "")]
)
def test_a_refusal_keeps_the_clients_words_and_undoes_no_result(tmp_path, call, verdict, words):
    result = run_toy_client(tmp_path, f"refuses: terminal/{call}")
    assert (result.verdict, words in result.reason) == (verdict, True), result.reason


def run_toy_client(tmp_path, setting):
    folder = shutil.copytree(ROOT / "tests/runners/acp_client", tmp_path / "client")
    declared = folder / "adapter.yaml"
    declared.write_text(declared.read_text().replace("terminal: true", f"terminal: true, {setting}"))
    [result] = Lab(out=tmp_path / "out", sandbox="local").run("output-before-exit", folder)
    return result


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
