"""What a run's record and folder get from its model traffic."""

from collections.abc import Iterator

from shellproof.errors import InputError
from shellproof.files.records import pretty_json
from shellproof.files.secrets import names_in
from shellproof.tasks.record import START_FILES, TRAJECTORY, TaskRecord
from shellproof.tasks.run.artifacts import Artifacts
from shellproof.tasks.start import StartingTree
from shellproof.tasks.traffic.atif import as_atif
from shellproof.tasks.traffic.flows import HttpExchange, exchanges_in
from shellproof.tasks.traffic.outage import provider_error
from shellproof.tasks.traffic.prices import run_cost
from shellproof.tasks.traffic.reader import turns_of
from shellproof.tasks.traffic.records import ModelTurn, count_turns, main_model
from shellproof.tasks.traffic.shell_calls import stalled_calls


def read_conversation(record: TaskRecord, artifacts: Artifacts, ended: float) -> list[ModelTurn]:
    """Reads the flows, and notes in the record the model, the cost and what went wrong. The agent `ended` then."""

    def exchanges() -> Iterator[HttpExchange]:
        return exchanges_in(artifacts.real(record.traffic.flow_file), record.traffic.flow_file)

    try:
        turns = turns_of(exchanges(), live=record.answers == "live")
    except InputError:
        record.notes.append("The flow file can't be read, so there is no transcript.")
        return []
    record.model, record.turns, record.cost = main_model(turns), count_turns(turns), run_cost(turns, record.prices)
    record.stalled_calls = stalled_calls(turns, record.shell_tool, None if record.outcome == "exited" else ended)
    if record.traffic.failed:
        record.traffic.provider_error = provider_error(exchanges(), agent_failed=record.exit_code != 0)
    if record.answers == "replay":
        record.lacking = names_in(repr([call.arguments for turn in turns for call in turn.calls]))
        record.departures += [
            f"the recording lacks the value of {name}, which a tool call needs" for name in record.lacking
        ]
    return turns


def save_conversation(record: TaskRecord, artifacts: Artifacts, turns: list[ModelTurn], tree: StartingTree) -> None:
    """Saves the trajectory, and the starting files that `probe --from-run` needs to repeat its commands."""
    if turns:
        artifacts.append(TRAJECTORY, as_atif(record, turns))
    if any(turn.calls for turn in turns) and (texts := tree.texts()) is not None:
        artifacts.append(START_FILES, pretty_json(texts))
