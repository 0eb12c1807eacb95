"""Reads the JSON records that the lab stores. Each has a `format` number, which is checked before anything else."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from shellproof.errors import InputError
from shellproof.files.access import read_bytes

MAX_RECORD_BYTES = 100 * 1024 * 1024

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    # A record's own type says whether the number may be left out.
    format: int = 1


def pretty_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def read_record(path: Path, record: type[T], newest: int = 1) -> T:
    """Reads a file with `decode_record`. A file that can't be read, or is too large, raises InputError too."""
    return decode_record(read_bytes(path, MAX_RECORD_BYTES), str(path), record, newest)


def decode_record(data: bytes, name: str, record: type[T], newest: int = 1) -> T:
    """Returns the JSON in `data` as a `record`, whose format may be from 1 to `newest`.

    Raises InputError, which starts with `name`, for another format and for JSON that doesn't fit the type.
    """
    try:
        # `json` reads every encoding that editors save JSON in. msgspec takes only UTF-8, and checks more strictly.
        text = msgspec.json.encode(json.loads(data))
        check_format(name, msgspec.json.decode(text, type=_Versioned).format, newest)
        return msgspec.json.decode(text, type=record)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        hint = "; it may be from a newer shellproof" if "unknown field" in str(error) else ""
        raise InputError(f"{name}: can't read it: {str(error)[:300]}{hint}") from None


def check_format(name: str, found: int, newest: int) -> None:
    """Raises InputError unless the format is from 1 to `newest`."""
    if not 1 <= found <= newest:
        raise InputError(f"{name}: format {found} isn't one that this shellproof reads; it may be newer")
