"""Writes the patterns for a tool's answers, from answers to commands whose output and status are known."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shellproof.guest.described.answers import field_text, json_in, read_answer
from shellproof.shell.discover.trials import Json

# What the commands print, and the status with which they fail. No command holds these words.
STDOUT, STDERR, STATUS = "outmark", "errmark", 37
PRINTS, WARNS = "printf '%smark\\n' out", "printf '%smark\\n' err >&2"
_MARKS = rf"(?:{STDOUT}|{STDERR})(?:\s*(?:{STDOUT}|{STDERR}))?(?:\r?\n)?"
_CODE_LEAD = r"(?i:code|status|exit(?:ed)?|with)\W{0,4}"
# A path, or a word with a digit in it, which may be a time, a PID or an id.
_VARYING = r"(?<![\w<])/[\w./-]*\w|(?<![\w-])[\w-]*\d(?:[\w-]|\.\d)*"
_TELLING = r"(?i)time[d_ ]*out|status|state|reason|running|background|signal|error|success"


@dataclass(frozen=True)
class Sample:
    """An answer, and what it should be read as."""

    command: str
    text: str
    outcome: str
    code: int | None = None
    job: str | None = None
    killed: bool = False
    is_error: bool = False

    @property
    def marks(self) -> list[str]:
        return sorted(set(re.findall(f"{STDOUT}|{STDERR}", self.text)))


def learn_forms(samples: Sequence[Sample], tool: Json) -> list[Json]:
    """Few forms that together read each sample, the most particular first. Put the most usual samples first."""
    forms: list[Json] = []
    for sample in [*samples] * 3:
        if not is_read(forms, tool, sample) and (form := form_of(sample)) not in forms:
            forms = sorted([*forms, form], key=_particularity, reverse=True)
    return forms


def is_read(forms: Sequence[Json], tool: Json, sample: Sample) -> bool:
    result = read_answer(forms, tool, sample.text, sample.is_error)
    if result is None or result.outcome != sample.outcome or sample.job not in (None, result.job):
        return False
    if sample.outcome == "refused":
        return True
    if sample.killed and not (result.exit_code or result.signal or result.failed):
        return False
    told = sample.code and re.search(rf"(?<![\w.]){sample.code}(?![\w]|\.\d)", sample.text.replace(sample.command, ""))
    if not sample.killed and result.exit_code not in ((sample.code,) if told else (sample.code, None)):
        return False
    words = set(result.output.split())
    return words == set(sample.marks) or (_has_output_field(sample) and words >= set(sample.marks))


def _has_output_field(sample: Sample) -> bool:
    """In JSON, all that stands beside the output is output too, apart from the notice of a timeout."""
    return bool(sample.marks) and sample.outcome != "timed-out" and json_in(sample.text) is not None


def form_of(sample: Sample) -> Json:
    form: Json = {"outcome": sample.outcome}
    used: set[str] = set()
    if fields := dict(_fields(sample, used)):
        form["fields"] = fields
    else:
        form["pattern"] = _pattern(sample.text, sample, used)
    if sample.outcome == "exited" and (sample.killed or sample.code) and not used & {"code", "signal"}:
        # Nothing tells such an answer from a success but its wording, or else the mark of an error.
        bare = form.get("pattern") in ("(?P<output>.*)", "")
        form |= {"is_error": True, "failed": True} if sample.is_error else {} if bare else {"failed": sample.killed}
    return {key: value for key, value in form.items() if value is not False}


def _fields(sample: Sample, used: set[str]) -> Iterator[tuple[str, str]]:
    """For an answer that is JSON: a pattern for each value that holds output or tells what happened."""
    data = json_in(sample.text)
    for path in _paths(data) if isinstance(data, dict | list) else ():
        text, key = field_text(data, path), path.rpartition(".")[2]
        if text == sample.command:
            continue
        if re.search("(?i)code|exit|returncode", key) and re.fullmatch(r"-?\d+", text) and "code" not in used:
            if sample.outcome == "exited":
                used.add("code")
                yield path, r"(?P<code>-?\d+)"
        elif not text and (stream := {"stdout": "output", "output": "output", "stderr": "stderr"}.get(key)):
            if stream not in used and not (
                stream == "output" and STDERR in sample.marks and "stderr" not in sample.text
            ):
                used.add(stream)
                yield path, f"(?P<{stream}>.*)"
        elif re.search(_MARKS, text) and _has_output_field(sample):
            yield path, _pattern(STDOUT if STDOUT in text else STDERR, sample, used)
        elif (
            re.search(_MARKS, text) or text == sample.job or (len(text) < 200 and re.search(_TELLING, f"{key} {text}"))
        ):
            yield path, _pattern(text, sample, used)


def _paths(data: object, path: str = "") -> Iterator[str]:
    if isinstance(data, dict | list):
        for key, inner in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _paths(inner, f"{path}.{key}" if path else str(key))
    else:
        yield path


def _pattern(text: str, sample: Sample, used: set[str]) -> str:
    """The text, with groups for what is known and wildcards for what may vary. `used` collects the groups' names."""
    # A harness may quote the command that it repeats, or cut it short.
    echoes = (sample.command, repr(sample.command)[1:-1], json.dumps(sample.command)[1:-1])
    parts = {
        "echo": "|".join(
            [*map(re.escape, echoes), *([rf"{re.escape(sample.command[:16])}[^\n]*"] * (len(sample.command) > 16))]
        ),
        "marks": _MARKS,
        "job": rf"(?<![\w-]){re.escape(sample.job)}(?![\w-])" if sample.job else "(?!)",
        "signal": r"SIGKILL|(?<=[Ss]ignal )9\b|(?<=[Ss]ignal: )9\b" if sample.killed else "(?!)",
        "varying": rf"(?<!\w)-\d+\b|{_VARYING}",
    }
    pattern, end = "", 0
    for found in re.finditer("|".join(f"(?P<{name}>{each})" for name, each in parts.items()), text):
        kind, word = str(found.lastgroup), found[0]
        is_status = word == str(STATUS) or (
            re.fullmatch(r"-?\d+", word) and re.search(f"{_CODE_LEAD}\\Z", text[: found.start()])
        )
        if kind == "marks":
            kind = "stderr" if "output" in used or (STDOUT not in word and STDOUT in sample.text) else "output"
        elif kind == "varying" and is_status and sample.outcome == "exited":
            kind = "code"
        number = re.fullmatch(r"-?[\d.]+", word)
        wildcard = {
            "echo": ".*?",
            "output": ".*",
            "stderr": ".*",
            "code": r"-?\d+",
            "signal": r"\w+",
            "job": r"[\w.-]+",
        }.get(
            kind,
            r"\S+"
            if "/" in word
            else r"-?[\d.]+"
            if number and word[0] == "-"
            else r"[\d.]+"
            if number
            else r"[\w.-]+",
        )
        if kind not in ("echo", "varying") and kind not in used:
            used.add(kind)
            wildcard = f"(?P<{kind}>{wildcard})"
        pattern, end = pattern + _wording(text[end : found.start()]) + wildcard, found.end()
    return pattern + _wording(text[end:])


def _wording(text: str) -> str:
    """A pattern for fixed text. Of a long sentence only the start counts, as advice to a model is often reworded."""
    return r"\n".join(literal(line) if len(line) < 70 else literal(line[:40]) + r"[^\n]*" for line in text.split("\n"))


def literal(text: str) -> str:
    """A pattern for this text alone, which people can still read."""
    escaped = re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
    return re.sub(r"[\x00-\x1f\x7f]", lambda control: repr(control[0])[1:-1], escaped)


def _particularity(form: Json) -> int:
    patterns = [form.get("pattern", ""), *form.get("fields", {}).values()]
    fixed = "".join(re.sub(r"\(\?P<\w+>\.\*\)", "", each) for each in patterns)
    # A form that has no room for output can't take another's answer.
    closed = not any(".*)" in each for each in patterns)
    return len(fixed) + ("is_error" in form) + 10_000 * closed
