"""Hides credentials in the parts of run.json that quote the agent, the provider or the verifier."""

import msgspec

from shellproof.files.secrets import Secrets
from shellproof.tasks.hiding.text import hide_apart
from shellproof.tasks.record import TaskRecord

_QUOTING = (
    "version",
    "model",
    "changes",
    "traffic",
    "leftovers",
    "departures",
    "notes",
    "errors",
    "verification",
    "stalled_calls",
)


def hide_record(secrets: Secrets, record: TaskRecord) -> None:
    fields = msgspec.to_builtins(record)
    for process in (fields["leftovers"] or {}).get("processes", ()):
        # An option and its value are two arguments.
        process["argv"] = hide_apart(secrets, process["argv"], " ")
    fields["changes"]["left_out"] = {secrets.hide(path): why for path, why in record.changes.left_out.items()}
    hidden = msgspec.convert(fields | secrets.hide_data({name: fields[name] for name in _QUOTING}), TaskRecord)
    for name in _QUOTING:
        setattr(record, name, getattr(hidden, name))
