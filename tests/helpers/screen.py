"""A real pseudo-terminal to type into and read from."""

import os
import re
import select
import termios

import pytest

from helpers.lab import eventually


class Screen:
    def __init__(self):
        self.outer, self.inner = os.openpty()
        termios.tcsetwinsize(self.outer, (30, 100))
        self.text = ""
        self._matched = 0

    def type(self, keys):
        os.write(self.outer, keys.encode())

    def expect(self, pattern):
        def found():
            while select.select([self.outer], [], [], 0)[0]:
                self.text += os.read(self.outer, 65536).decode(errors="replace")
            return re.compile(pattern).search(self.text, self._matched)

        try:
            match = eventually(found, 300)
        except AssertionError:
            pytest.fail(f"{pattern!r} never appeared:\n{self.text[-3000:]}")
        self._matched = match.end()
        return match
