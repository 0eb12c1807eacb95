"""What a user does at an agent's terminal interface: answer its questions, interrupt it, and quit.

The keys come from `settings.tui` in adapter.yaml; docs/harnesses.md explains each.
"""

import contextlib
import os
import re
import threading
import time
from collections.abc import Callable, Iterator

from shellproof.guest.adapter_parts.terminal import POLL_SECONDS, Terminal
from shellproof.guest.api import Launch, Live, UnknownResult

ENTER, CLEAR_LINE = "\r", "\x15"
# Keys that follow each other too fast are read as a paste, in which Enter sends nothing.
PAUSE_SECONDS = 0.3
# Node waits half a second before it takes a lone ESC for the Escape key. A letter before that would be Alt+letter.
ESCAPE_SECONDS = 0.5
DOUBLE_PRESS_SECONDS = 0.15
MOST_CANCELS = 3
# The lab sees a command sooner than any user could, and an agent may treat one that has only just begun differently.
REACTION_SECONDS = 0.5
# How long a user waits for the screen before going on, or before trying again.
PATIENCE_SECONDS = 2
# A menu that asks for the user's consent, with its first choice selected.
ASKS_FOR_CONSENT = re.compile(r"[^\w\s│┃|] +1\. (?:Yes|Allow)\b|Allow once")
# So many looks in a row must show it: a question that the lab can answer may be drawn in parts.
LOOKS_AT_A_QUESTION = 15


class TerminalUser:
    """Opens a terminal for an agent. No method gives up: the lab's watchdog decides when an agent has hung."""

    def __init__(self, launch: Launch) -> None:
        # A fixture may launch twice, and each launch has a worker of its own.
        recording = f"terminal-{os.getpid()}.cast"
        self.terminal = Terminal(lambda text: launch.attach(recording, text), launch.show_screen)
        self._settings = launch.settings["tui"]
        self._keyboard = threading.Lock()

    def answer_questions(self, unknown: Callable[[Exception], None]) -> None:
        """Goes on by itself. An agent that waits at a question for which the lab has no answer hasn't hung."""
        threading.Thread(target=self._answer_questions, args=(unknown,), daemon=True).start()

    def interrupt(self, prompt: str, accepted: Callable[[], bool]) -> None:
        """Presses the keys that cancel the agent's turn, and submits `prompt` until it is `accepted`."""
        time.sleep(REACTION_SECONDS)
        for _ in range(MOST_CANCELS):
            with self._keyboard:
                for key in self._settings["cancel"]:
                    self.terminal.press(key)
                    time.sleep(DOUBLE_PRESS_SECONDS)
                time.sleep(ESCAPE_SECONDS)
            self._wait_until_still()
            # On a busy machine, an agent may take a double press for two single ones.
            if not re.search(self._settings.get("working", "(?!)"), self.terminal.text):
                break
        self._submit(prompt, accepted)

    def quit(self, after: str) -> None:
        """Waits for the text `after`, types the command that ends the agent, and returns when it has ended."""
        wait_for(lambda: after in self.terminal.text)
        before = self.terminal.text
        self._submit(self._settings["quit"], self.terminal.has_ended)
        # Most agents clear the screen as they end.
        self.terminal.freeze(before)

    @contextlib.contextmanager
    def watching(self, live: Live) -> Iterator[None]:
        """Passes on each new row of the screen as live output."""
        with self.terminal.watched_by(lambda row: live.output("merged", row + "\n")):
            yield
            # An agent may tell the model of a result before it has drawn it.
            time.sleep(PATIENCE_SECONDS)
            self._wait_until_still()

    def _submit(self, line: str, accepted: Callable[[], bool]) -> None:
        # An agent that is still busy may drop the Enter, or the whole line.
        while not accepted():
            with self._keyboard:
                self.terminal.press(CLEAR_LINE)
                self.terminal.press(line)
                wait_for(lambda: line in self.terminal.text)
                time.sleep(PAUSE_SECONDS)
            for _ in range(2):
                if not accepted():
                    self.terminal.press(ENTER)
                    wait_for(accepted)

    def _wait_until_still(self) -> None:
        """An agent that shows a spinner is never still, so patience ends the wait."""
        deadline, before = time.monotonic() + PATIENCE_SECONDS, None
        while before != self.terminal.text and time.monotonic() < deadline:
            before = self.terminal.text
            time.sleep(PAUSE_SECONDS)

    def _answer_questions(self, unknown: Callable[[Exception], None]) -> None:
        answers, looks = self._settings.get("answers", {}), 0
        while looks < LOOKS_AT_A_QUESTION:
            time.sleep(PAUSE_SECONDS)
            for question, keys in answers.items():
                with self._keyboard:
                    self._answer(re.compile(question), keys)
            screen = self.terminal.text
            known = any(re.search(question, screen) for question in answers)
            looks = looks + 1 if ASKS_FOR_CONSENT.search(screen) and not known else 0
        unknown(UnknownResult(" ".join(screen.split()), "the agent asks a question that `tui.answers` doesn't answer"))

    def _answer(self, question: re.Pattern[str], keys: str) -> None:
        if question.search(self.terminal.text):
            self.terminal.press(keys)
            wait_for(lambda: not question.search(self.terminal.text))


def wait_for(condition: Callable[[], bool]) -> None:
    """Returns when the condition holds, or when a user would stop waiting for it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
