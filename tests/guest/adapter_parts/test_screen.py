"""The screen and the recording of a terminal."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shellproof.guest.adapter_parts import asciicast
from shellproof.guest.adapter_parts.screen import Screen

# What today's agents write, and pyte alone would print or raise on.
INVISIBLE = [
    "\x1b[38:2::1:2:3m", "\x1b[>4;2m", "\x1b[?u", "\x1b[<u", "\x1b[=1;1u", "\x1b[>0q", "\x1b[?2026$p", "\x1b[2 q",
    "\x1b[?996n", "\x1b]8;;https://example.org\x1b\\", "\x1b]11;?\x07", "\x1bP+q4d73\x1b\\", "\x1b_Gi=1;AAAA\x1b\\",
    "\x1b[?2026h", "\x1b[1;2;3;4A",
]  # fmt: skip
AWKWARD_CHARACTERS = "09;?HJKLMP@STrnhl²日\u0301\r\n\0\x9b"


def screen_of(*pieces, rows=4):
    screen = Screen(20, rows, lambda reply: None)
    return screen, [row for piece in pieces for row in screen.feed(piece)]


@pytest.mark.parametrize("sequence", INVISIBLE)
def test_a_sequence_that_draws_nothing_leaves_no_text_wherever_a_read_ends(sequence):
    output = f"a{sequence}b"
    assert {screen_of(output[:cut], output[cut:])[0].text for cut in range(len(output))} == {"ab"}


def test_rows_that_scroll_away_within_one_read_are_still_reported():
    screen, rows = screen_of("1\r\n2\r\n3\r\n4", rows=2)
    assert (screen.text, rows) == ("3\n4", ["1", "2", "3", "4"])


def test_a_row_that_is_redrawn_in_part_is_reported_whole():
    assert screen_of("took 1 s 日本", "\x1b[6G2")[1] == ["took 1 s 日本", "took 2 s 日本"]


def test_a_region_scrolls_and_a_second_screen_starts_empty():
    assert screen_of("a\r\nb\r\nc\r\nd\x1b[2;3r\x1b[S")[0].text == "a\nc\n\nd"
    assert screen_of("a\r\nb\r\nc\r\nd\x1b[2;3r\x1b[T")[0].text == "a\n\nb\nd"
    assert screen_of("old text\x1b[?1049hnew")[0].text == "new"


def test_queries_are_answered():
    replies = []
    Screen(20, 4, replies.append).feed("ab\x1b[6n\x1b[c")
    assert replies == ["\x1b[1;3R", "\x1b[?6c"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*INVISIBLE, "\x1b[", "\x1b[?", "\x1b"]) | st.text(AWKWARD_CHARACTERS)))
def test_no_output_breaks_the_screen(pieces):
    screen, _ = screen_of(*pieces)
    screen.feed("\x07\x18\x1bc\x1bcwell")
    assert screen.text == "well"


def test_a_recording_that_reaches_its_limit_stays_valid(monkeypatch):
    monkeypatch.setattr(asciicast, "MAX_CHARACTERS", 100)
    written = []
    cast = asciicast.Asciicast(80, 24, "xterm", written.append)
    for _ in range(50):
        cast.add("o", "\x1b[1mtext\r\n")
    header, first, *_, last = map(json.loads, written)
    assert (header["width"], first[1:], last[1]) == (80, ["o", "\x1b[1mtext\r\n"], "m")
    assert len(written) < 10
