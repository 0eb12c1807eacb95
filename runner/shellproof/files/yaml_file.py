"""Reads a YAML file into a typed record. Every error names the file, the line and the cause."""

import functools
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import inspect as types

from shellproof.errors import InputError, suggestion
from shellproof.files.access import read_bytes

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
# Aliases let a small file stand for a huge one.
MAX_VALUES = 50_000

T = TypeVar("T")
Where = tuple[str | int, ...]

_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_NOT_UTF8 = "the file isn't valid UTF-8; save it as UTF-8"
_ANY = types.AnyType()
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_type_info: Callable[[Any], types.Type] = functools.cache(types.type_info)


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """A UTF-8 file's text, with plain line endings. Raises InputError if it can't be read or is over `limit` bytes."""
    try:
        return re.sub(r"\r\n?", "\n", read_bytes(path, limit).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: {_NOT_UTF8}") from None


class YamlFile:
    """Values are read as the record's types ask, so `version: 1.10` and `command: true` stay text."""

    def __init__(self, name: Path | str, text: str | None = None) -> None:
        self.name = str(name)
        # PyYAML gets bytes, and finds their encoding itself.
        self._data = read_bytes(Path(name), MAX_BYTES) if text is None else text.encode()
        self._lines: dict[Where, int] = {}

    def error(self, where: Where, cause: str) -> InputError:
        while where and where not in self._lines:
            where = where[:-1]
        return InputError(f"{self.name}:{self._lines.get(where, 1)}: {cause}")

    def load(self, record: type[T]) -> T:
        value = self._value(self._compose(), _type_info(record), ())
        try:
            return msgspec.convert(value, record, strict=False)
        except msgspec.ValidationError as error:
            cause, _, path = str(error).partition(" - at `")
            where = tuple(key or int(index) for key, index in re.findall(r"\.([\w-]+)|\[(\d+)\]", path))
            cause = re.sub(
                r"Expected `str` matching regex '\^\[a-z0-9.*", "expected a lower-case name of a-z, 0-9, - and _", cause
            )
            raise self.error(where, f"{_dotted(where)}{cause[0].lower()}{cause[1:]}") from None

    def _compose(self) -> yaml.Node:
        try:
            # The C composer recurses without a limit, so the depth is checked on the flat event stream first.
            depth = 0
            for event in yaml.parse(self._data, _Loader):
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                if depth > MAX_DEPTH and event.start_mark:
                    raise InputError(f"{self.name}:{event.start_mark.line + 1}: nested over {MAX_DEPTH} levels deep")
            documents = [node for node in yaml.compose_all(self._data, _Loader) if node.tag != _NULL]
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except yaml.reader.ReaderError as error:
            line = self._data.count(b"\n", 0, error.position) + 1
            cause = _NOT_UTF8 if "UTF-8" in error.reason else f"bad YAML: {error.reason}"
            raise InputError(f"{self.name}:{line}: {cause}") from None
        if not documents:
            raise InputError(f"{self.name}:1: the file is empty")
        if len(documents) > 1:
            raise InputError(f"{self.name}:{documents[1].start_mark.line + 1}: a second YAML document starts here")
        root: yaml.Node = documents[0]
        return root

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> InputError:
        line = error.problem_mark.line if error.problem_mark else 0
        lines = re.split(r"\r\n?|\n", self._data.decode("utf-8-sig", errors="replace"))
        source = "".join(lines[line : line + 1])
        hint = ""
        if re.match(r" *\t", source):
            hint = " (indent with spaces, not tabs)"
        elif source.startswith("```"):
            hint = " (remove the Markdown fence)"
        elif odd := re.search("[\u00a0\u3000\uff1a]", "\n".join(lines[: line + 1])):
            hint = f" (line {odd.string.count(chr(10), 0, odd.start()) + 1} has {unicodedata.name(odd[0]).lower()})"
        elif re.search(r": +\{\{", source):
            hint = " (put quotes around a value that starts with {{)"
        elif error.context and error.context_mark and error.context_mark.line != line:
            hint = f" ({error.context} that starts on line {error.context_mark.line + 1})"
        return InputError(f"{self.name}:{line + 1}: bad YAML: {error.problem}{hint}")

    def _value(self, node: yaml.Node, wanted: types.Type, where: Where) -> Any:
        self._lines.setdefault(where, node.start_mark.line + 1)
        if len(self._lines) > MAX_VALUES or len(where) > MAX_DEPTH:
            raise self.error(where[:1], f"aliases expand to over {MAX_VALUES} values or {MAX_DEPTH} levels")
        options = _alternatives(wanted)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, options, where)
        if isinstance(node, yaml.SequenceNode):
            item = next((option.item_type for option in options if isinstance(option, types.CollectionType)), _ANY)
            return [self._value(child, item, (*where, index)) for index, child in enumerate(node.value)]
        return self._scalar(node, options, where)

    def _scalar(self, node: yaml.Node, options: list[types.Type], where: Where) -> Any:
        if node.tag == _NULL:
            return None
        words = [value for option in options if isinstance(option, types.LiteralType) for value in option.values]
        if len(options) == 1 and words and where == ("format",) and node.value not in map(str, words):
            raise self.error(where, f"format {node.value} isn't one that this shellproof reads; it may be newer")
        if any(isinstance(option, types.StrType) for option in options):
            return node.value
        if words and any(isinstance(option, types.FloatType) for option in options):
            # A number or a word, as in `timeout: default`.
            try:
                return float(node.value)
            except ValueError:
                if node.value not in words:
                    cause = f"expected `float` or {words[0]!r}, got {node.value[:100]!r}"
                    raise self.error(where, f"{_dotted(where)}{cause}") from None
        if words and isinstance(words[0], str):
            return self._one_of(node.value, [str(word) for word in words], where)
        try:
            return yaml.constructor.SafeConstructor().construct_object(node)
        except (yaml.YAMLError, ValueError, KeyError, AttributeError):
            raise self.error(where, f"{_dotted(where)}can't read the value {node.value!r}") from None

    def _one_of(self, word: str, known: Sequence[str], where: Where) -> str:
        if word not in known:
            hint = suggestion(word, known) or f" Use one of: {', '.join(known)}."
            raise self.error(where, f"{_dotted(where)}unknown value {word!r}.{hint}")
        return word

    def _mapping(self, node: yaml.MappingNode, options: list[types.Type], where: Where) -> dict[str, Any]:
        entries = self._entries(node, where, depth=0)
        records = [option for option in options if isinstance(option, types.StructType)]
        if not records:
            inner = next((option.value_type for option in options if isinstance(option, types.DictType)), _ANY)
            return {key: self._value(child, inner, (*where, key)) for key, child in entries.items()}
        record, values = records[0], {}
        if kind_key := record.tag_field:
            kinds = {str(each.tag): each for each in records}
            if kind_key not in entries:
                raise self.error(where, f"{_dotted(where)}`{kind_key}` is missing. Use one of: {', '.join(kinds)}.")
            values[kind_key] = self._one_of(str(entries.pop(kind_key).value), list(kinds), (*where, kind_key))
            record = kinds[values[kind_key]]
        fields = {field.encode_name: field for field in record.fields}
        # A newer format may have new keys, and its number explains them better than "unknown key" does.
        for key, child in sorted(entries.items(), key=lambda entry: entry[0] != "format"):
            if key not in fields:
                raise self.error((*where, key), f"unknown key {key!r}.{suggestion(key, fields)}")
            if child.tag != _NULL or fields[key].required:
                values[key] = self._value(child, fields[key].type, (*where, key))
        return values

    def _entries(self, node: yaml.Node, where: Where, depth: int) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode) or depth > 4:
            raise self.error(where, "`<<` takes mappings, nested at most four deep")
        entries: dict[str, yaml.Node] = {}
        merged: dict[str, yaml.Node] = {}
        for key, child in node.value:
            line = key.start_mark.line + 1
            if key.tag == _MERGE:
                for source in child.value[:8] if isinstance(child, yaml.SequenceNode) else [child]:
                    merged = self._entries(source, where, depth + 1) | merged
            elif not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{self.name}:{line}: a key must be text (put quotes around a value with {{{{)")
            elif key.value in entries:
                raise InputError(f"{self.name}:{line}: the key {key.value!r} is given twice")
            else:
                entries[key.value] = child
                self._lines[(*where, key.value)] = line
        return merged | entries


def _alternatives(wanted: types.Type) -> list[types.Type]:
    if isinstance(wanted, types.Metadata):
        return _alternatives(wanted.type)
    if isinstance(wanted, types.UnionType):
        return [option for member in wanted.types for option in _alternatives(member)]
    return [wanted]


def _dotted(where: Where) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in where).lstrip(".")
    return f"{path}: " if path else ""
