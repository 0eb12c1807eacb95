"""Takes credentials out of a run before it is saved, and puts values back into a saved fixture before it is run."""

import collections
import json
import re
from collections.abc import Mapping, Sequence

import msgspec

from shellproof.errors import InputError, suggestion
from shellproof.files.secrets import MARKER, Secrets, names_in, stand_in
from shellproof.resources import workload_names
from shellproof.sandbox.base import Announce
from shellproof.sandbox.profile import NO_PROFILE
from shellproof.shell.fixtures.fixture import Fixture
from shellproof.shell.history import Event, LiveEvent
from shellproof.shell.setup import Setup
from shellproof.shell.steps import CommandStep, LaunchStep

# The keys whose values are the lab's own words, which no user or harness chooses freely.
_OWN_WORDS = {"event", "step", "action", "outcome", "kind", "label", "state", "nonce", "where", "image", "helpers"}


def secrets_of(fixture: Fixture, setup: Setup) -> Secrets:
    """Knows the credentials that the user gave to a run."""
    profile = fixture.profile or NO_PROFILE
    plain = msgspec.to_builtins(fixture)
    outline = [{key: step[key] for key in step.keys() - {"command", "env", "harness_env"}} for step in plain["steps"]]
    names = [fixture.name, fixture.level, *fixture.all_needs, *workload_names(), *setup.helpers]
    secrets = Secrets(public=[*names, str(outline), str(plain.get("checks")), str(setup), str(profile.image_part)])
    secrets.learn_variables(profile.env)
    for text in profile.home.values():
        secrets.learn(text)
    for text in fixture.files.values():
        secrets.learn(text, settings_file=False)
    for step in fixture.steps:
        if isinstance(step, LaunchStep):
            secrets.learn_variables(step.harness_env | (step.env or {}))
        elif isinstance(step, CommandStep):
            secrets.learn(step.command, settings_file=False)
    return secrets


def without_secrets(
    fixture: Fixture, setup: Setup, history: Sequence[Event] = (), files: Mapping[str, str] | None = None
) -> tuple[Fixture, Setup, tuple[Event, ...], dict[str, str]]:
    """The parts of a bundle, as they may be saved. Checks go by counts that were taken before, so no verdict moves."""
    secrets = secrets_of(fixture, setup)
    parts = msgspec.to_builtins((fixture, setup, _with_live_output_hidden(history, secrets), dict(files or {})))
    hidden = secrets.hide_data(parts, keep=_OWN_WORDS)
    return msgspec.convert(hidden, tuple[Fixture, Setup, tuple[Event, ...], dict[str, str]])


def _with_live_output_hidden(history: Sequence[Event], secrets: Secrets) -> list[Event]:
    """A credential may arrive in many events, none of which holds enough of it to be known."""
    events = list(history)
    streams: dict[tuple[str, str], dict[int, LiveEvent]] = collections.defaultdict(dict)
    for place, event in enumerate(events):
        if isinstance(event, LiveEvent) and event.kind == "output":
            streams[event.step, event.stream][place] = event
    for stream in streams.values():
        texts = secrets.hide_pieces([event.text for event in stream.values()])
        for (place, event), text in zip(stream.items(), texts, strict=True):
            events[place] = msgspec.structs.replace(event, text=text)
    return events


def with_values(fixtures: Sequence[Fixture], values: Mapping[str, str], announce: Announce) -> list[Fixture]:
    """The fixtures with a value for each credential that was taken out. Those that get a stand-in are announced.

    Raises:
        InputError: `values` has a name that no fixture lacks.
    """
    text = msgspec.json.encode(fixtures).decode()
    names = names_in(text)
    for name in values.keys() - names:
        hint = suggestion(name, names) or f" These were: {', '.join(names) or 'none'}."
        raise InputError(f"No value named {name!r} was taken out of this run.{hint}")
    if lacking := [name for name in names if name not in values]:
        announce(f"These credentials weren't saved, so each gets a stand-in: {', '.join(lacking)}")

    def value(marker: re.Match[str]) -> str:
        return json.dumps(values.get(marker[1], stand_in(marker[1])))[1:-1]

    return msgspec.json.decode(MARKER.sub(value, text), type=list[Fixture]) if names else list(fixtures)
