from types import SimpleNamespace

import pytest

from shellproof.guest.adapter_parts.tool_schema import check_call
from shellproof.guest.api import Command, UnknownResult
from shellproof.guest.fixture.worker import run_unless_declined

COMMAND = {"type": "string"}
TIMEOUT = {"type": "number", "description": "In milliseconds."}


def check(properties, required=("command",), **arguments):
    tools = {"sh": {"properties": properties, "required": list(required)}}
    check_call(tools, "sh", arguments or {"command": "true", "timeout": 1000}, {"sh.timeout": "milliseconds"})


@pytest.mark.parametrize(
    "timeout",
    [
        TIMEOUT,
        TIMEOUT | {"type": "INTEGER", "minimum": 1, "maximum": 1000},
        TIMEOUT | {"type": ["integer", "null"]},
        {"anyOf": [TIMEOUT, {"type": "null"}]},
    ],
)
def test_a_call_that_fits_is_let_through(timeout):
    check({"command": COMMAND, "timeout": timeout, "added_later": {"type": "boolean"}})


@pytest.mark.parametrize(
    ("properties", "said"),
    [
        ({"command": COMMAND, "timeout_ms": TIMEOUT}, "there is no `timeout`"),
        ({"command": {"type": "array"}, "timeout": TIMEOUT}, "`command` has the type array"),
        ({"command": COMMAND | {"enum": ["ls"]}, "timeout": TIMEOUT}, '`command` can\'t be "true"'),
        ({"command": COMMAND, "timeout": TIMEOUT | {"maximum": 600}}, "`timeout` can't be as much as 1000"),
        ({"command": COMMAND, "timeout": {"anyOf": [{"type": "string"}]}}, "`timeout` has the type string"),
        ({"command": COMMAND, "timeout": TIMEOUT | {"description": "In seconds."}}, "the unit milliseconds"),
    ],
)
def test_a_change_is_named_and_the_schema_is_shown(properties, said):
    with pytest.raises(UnknownResult) as raised:
        check(properties)
    assert said in str(raised.value)
    assert '"properties"' in str(raised.value)


def test_only_an_unusually_long_timeout_above_the_maximum_is_declined():
    def run(seconds, command):
        adapter = SimpleNamespace(run=lambda _: check({"command": command, "timeout": TIMEOUT | {"maximum": 600}}))
        return run_unless_declined(adapter, Command("1", "true", seconds))

    assert run(700, COMMAND).outcome == "refused"
    for arguments in ((60, COMMAND), (700, {"type": "array"})):
        with pytest.raises(UnknownResult):
            run(*arguments)


def test_a_newly_required_argument_is_named():
    with pytest.raises(UnknownResult, match="`reason` is required"):
        check({"command": COMMAND, "timeout": TIMEOUT}, required=("command", "reason"))


def test_a_renamed_tool_shows_the_tools_that_there_are():
    with pytest.raises(UnknownResult, match=r"no tool `sh`.*shell, read"):
        check_call({"shell": {}, "read": {}}, "sh", {}, {})
