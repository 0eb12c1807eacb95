from types import SimpleNamespace

import pytest

from shellproof.guest.adapter_parts.misreading import check_notice_was_read
from shellproof.guest.api import Command, Result, UnknownResult

LAUNCH = SimpleNamespace(settings={})
COMMAND = Command("1", "timeout 9 sleep 5", 1)


def test_a_late_answer_that_speaks_of_a_deadline_is_no_normal_end():
    with pytest.raises(UnknownResult, match="unknown notice"):
        check_notice_was_read(LAUNCH, COMMAND, Result("exited", "", "The timeout has passed."), 2)


def test_a_quoted_command_is_no_notice():
    answer = Result("exited", "", "Error: kill failed (timeout 9 sleep 5 )")
    assert check_notice_was_read(LAUNCH, COMMAND, answer, 2) is None
