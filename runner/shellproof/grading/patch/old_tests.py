"""Judges a patch's edits to the old tests from their source.

An edit that provably checks less is rejected here. One that may or may not is reported as rewritten, and is judged
later by what the suite still covers and kills.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from shellproof.files.patterns import matches_in_case
from shellproof.grading.cases.case import CaseFile
from shellproof.grading.patch import python_tests
from shellproof.grading.patch.reading import LITERAL, Claim, Reading, Strength, tokens, words
from shellproof.grading.patch.sources import SUFFIXES, Sources
from shellproof.grading.records import Rejected
from shellproof.grading.trees import Files, text_of, with_changes

# Calls that belong to the assertion, and say nothing of which code it is about.
_NOT_THE_SUBJECT = re.compile(r"assert\w*|expect|to[A-Z]\w*|is[A-Z]\w*|raises|warns|approx|len|str|list|all|isinstance")
_HANDLER = re.compile(r"(?m)\bcatch\s*(?:\([^()]*\))?\s*\{[^{}]*|^( *)except\b.*(?:\n\1 +.*)*")
_LOWER_BOUND = re.compile(r"(?:>=?|GreaterThan\w*\(|places=)\s*$")
_UPPER_BOUND = re.compile(r"(?:<=?|LessThan\w*\(|abs=|rel=|delta=)\s*$")


@dataclass
class Edits:
    """What a patch does to the old tests, when none of it is provably a weakening."""

    before: Sources
    after: Sources
    # The definitions that the patch adds or changes, as they are afterwards.
    changed: set[Reading] = field(default_factory=set)
    # The old definitions that it changes or moves, as they were.
    edited: set[Reading] = field(default_factory=set)
    # For an old test that is renamed or merged, the tests that now have its checks.
    successors: dict[Reading, set[Reading]] = field(default_factory=dict)
    # Places where old code was replaced, not only added to.
    rewritten: list[str] = field(default_factory=list)
    # Places where a test that the fix breaks lost a check. That is fair only if the patch now shows the bug.
    updated: list[str] = field(default_factory=list)


def _reject(path: str, line: int, what: str) -> Rejected:
    return Rejected("old-tests", "regression", f"{path}:{line}: {what}")


def check_old_tests(changes: Files, snapshot: Files, case: CaseFile, broken_by_fix: Iterable[str] = ()) -> Edits:
    """Compares the old tests with what the patch makes of them. Raises Rejected when a test is deleted or weakened.

    `broken_by_fix` has the ids of the old tests that expect the buggy behaviour, which the patch may update.
    """
    tests = {path: file for path, file in snapshot.items() if matches_in_case(path, case.allowed_paths)}
    before, after = Sources(case.language, tests), Sources(case.language, with_changes(tests, changes))
    broken_ids, edits = list(broken_by_fix), Edits(before, after)
    broken = {reading for test in broken_ids if (reading := before.reading_of(test))}
    old: list[Reading] = []
    new: list[Reading] = []
    for path in changes:
        had, has = (sources.readings(path) if path in sources.files else [] for sources in (before, after))
        if had is None or (has is None and path in before.files):
            _compare_lines(path, bool(broken_ids), case.assertion_pattern, edits)
            edits.changed.update(has or ())
            continue
        old += had
        new += has or ()
        if before.language == "python" and had and has:
            for line, name in python_tests.shadowed_imports(before.files[path].data, after.files[path].data):
                raise _reject(path, line, f"gives `{name}`, which the old tests use, a new meaning")
    pairs, added = _pair_up(old, new)
    gained = {now: _without(now.checks, was.checks) for was, now in pairs if now} | {
        now: [*now.checks] for now in added
    }
    edits.changed.update(gained)
    tables = {word for reading in new if reading.kind == "table" for word in words(reading.source)}
    for was, now in pairs:
        edits.edited.add(was)
        if was in broken or (was.kind != "test" and any(was.name in words(each.source) for each in broken)):
            _judge_update(was, now, gained, edits)
        else:
            _judge_edit(was, now, gained, tables, edits)
    return edits


def _pair_up(
    old: Sequence[Reading], new: Sequence[Reading]
) -> tuple[list[tuple[Reading, Reading | None]], list[Reading]]:
    """Each old definition that changed, with its new form if it has one, and the definitions that are new."""
    waiting: dict[tuple[object, ...], list[Reading]] = {}
    for each in new:
        waiting.setdefault((each.path, each.owners, each.name), []).append(each)
    changed = []
    for was in old:
        namesakes = waiting.get((was.path, was.owners, was.name), [])
        if same := next(
            (now for now in namesakes if (now.source, now.meaningful) == (was.source, was.meaningful)), None
        ):
            namesakes.remove(same)
        else:
            changed.append((was, namesakes))
    pairs = [(was, namesakes.pop(0) if namesakes else None) for was, namesakes in changed]
    return pairs, [now for namesakes in waiting.values() for now in namesakes]


def _without(checks: Iterable[Claim], others: Iterable[Claim]) -> list[Claim]:
    spare, left = Counter((check.text, check.strength) for check in others), []
    for check in checks:
        spare[check.text, check.strength] -= 1
        if spare[check.text, check.strength] < 0:
            left.append(check)
    return left


def _judge_update(was: Reading, now: Reading | None, gained: dict[Reading, list[Claim]], edits: Edits) -> None:
    """A test that the fix breaks may expect anything new, and may drop the one check that no longer holds."""
    lost = _without(was.checks, now.checks if now else ())
    if now and was.meaningful and not now.meaningful:
        raise _reject(now.path, now.line, f"leaves {was.name} with no meaningful assertion")
    everywhere = [check for checks in gained.values() for check in checks]
    # A test that is gone may have any new test in its place.
    spare = sorted(gained[now] if now else everywhere, key=lambda check: check.strength)
    unreplaced = []
    for check in _without(lost, everywhere):
        strong_enough = (each for each in spare if each.strength >= min(check.strength, Strength.EXACT))
        if stand_in := next(strong_enough, None):
            spare.remove(stand_in)
        else:
            unreplaced.append(check)
    # A weaker check that is left over took the place of one that the fix doesn't break, unless only one changed.
    is_weakened = bool(now and unreplaced and spare and len(lost) > 1)
    if len(unreplaced) > 1 or is_weakened:
        what = f"removes or weakens more of {was.name} than the fix breaks, such as `{unreplaced[-1].quote}`"
        raise _reject(was.path, unreplaced[-1].line, what)
    if lost or not now or now.rows < was.rows or now.exits > was.exits:
        edits.updated.append(f"{was.path}:{was.line}: {was.name}")


def _judge_edit(
    was: Reading, now: Reading | None, gained: dict[Reading, list[Claim]], tables: set[str], edits: Edits
) -> None:
    if now is None and was.kind != "test":
        # If anything still needs this helper or table, the suite fails.
        return
    if now and was.kind == "test" and now.kind != "test":
        raise _reject(now.path, now.line, f"{was.name} is no longer a test")
    successors = edits.successors.setdefault(was, set())
    if now and now.rows < was.rows:
        other_tables = [each for each in gained if each.rows and each != now]
        if not _homes(words(was.source), was, other_tables, words(now.source)):
            raise _reject(now.path, now.line, f"leaves {was.name} with {now.rows} of its {was.rows} inputs")
    if now and now.exits > was.exits and was.checks:
        raise _reject(now.path, now.line, f"lets {was.name} return ahead of its old checks")
    if not was.checks and was.kind == "test":
        kept = bool(now and (_subjects(now.source) & _subjects(was.source)) - {was.name})
        successors.update(_homes(words(was.source), was, (each for each in gained if each.kind == "test"), tables))
        if not kept and not successors:
            raise _reject(was.path, was.line, f"{'empties' if now else 'removes'} {was.name}")
    lost = _without(was.checks, now.checks if now else ())
    unused = list(gained[now]) if now else []
    for check in lost:
        if check.strength == Strength.SHAPE and not _subjects(check.text):
            continue
        # A check that ran only after an exception may go with its handler, because the exception now fails the test.
        if now and not _handlers(now) and any("".join(check.quote.split()) in each for each in _handlers(was)):
            continue
        if stand_in := next((each for each in unused if _can_replace(check, each)), None):
            unused.remove(stand_in)
            continue
        # It may have moved to another test, or have become a row of a table.
        fitting = [reading for reading, checks in gained.items() if any(_can_replace(check, each) for each in checks)]
        # A helper is a home only when a changed test calls it.
        users = {
            test
            for home in _homes(_values(check.text), was, fitting, tables)
            for test in gained
            if test.kind == was.kind and (test == home or home.name in words(test.source))
        }
        successors.update(users)
        if not users:
            what = f"removes or weakens `{check.quote}` in {was.name}" if now else f"removes {was.name}"
            raise _reject(was.path, check.line if now else was.line, what)
    if lost or not now or not _only_adds(was.source, now.source):
        edits.rewritten.append(f"{was.path}:{was.line}: {was.name}")


def _handlers(reading: Reading) -> list[str]:
    """Each `catch` or `except` block, without its white space."""
    return ["".join(each[0].split()) for each in _HANDLER.finditer(reading.source)]


def _homes(needed: set[str], was: Reading, places: Iterable[Reading], tables: set[str]) -> list[Reading]:
    """The places that hold all these names and literals, with the help of the tables beside them."""
    needed = needed - words(f'"{was.name}"') - {was.name, "self"}
    return [place for place in places if needed <= words(place.source) | tables]


def _values(text: str) -> set[str]:
    return {word for word in words(text) if not _NOT_THE_SUBJECT.fullmatch(word)} - {"is", "None", "not", "in"}


def _subjects(text: str) -> set[str]:
    """The names of the functions that a piece of code calls."""
    return {name for name in re.findall(r"([\w$]+)\(", LITERAL.sub("0", text)) if not _NOT_THE_SUBJECT.fullmatch(name)}


def _can_replace(old: Claim, new: Claim) -> bool:
    """Whether the new check is about the same code, and not provably weaker."""
    subjects = _subjects(old.text)
    if new.strength < old.strength or (subjects and not subjects & _subjects(new.text)):
        return False
    return old.strength == Strength.EXACT or not _is_looser(old.text, new.text)


def _is_looser(old: str, new: str) -> bool:
    """For two checks that differ in one literal: whether a bound is wider, or an expected part shorter."""
    differing = [(a, b) for a, b in zip(LITERAL.finditer(old), LITERAL.finditer(new), strict=False) if a[0] != b[0]]
    if len(differing) != 1 or LITERAL.sub("0", old) != LITERAL.sub("0", new):
        return False
    [(was, now)] = differing
    if was[0][0] in "'\"":
        return now[0][1:-1] in was[0] and not re.search(r"\bnot\b", LITERAL.sub("0", old))
    try:
        rise, ahead = float(now[0]) - float(was[0]), old[: was.start()]
    except ValueError:
        return False
    return bool((_UPPER_BOUND if rise > 0 else _LOWER_BOUND).search(ahead))


def _only_adds(old: str, new: str) -> bool:
    remaining = iter(tokens(new))
    return all(token in remaining for token in tokens(old))


def _compare_lines(path: str, fix_breaks: bool, pattern: str, edits: Edits) -> None:
    """For data files, and for source code that can't be parsed."""
    before, after = edits.before, edits.after
    old = text_of(before.files[path])
    new = text_of(after.files[path]) if path in after.files else ""
    lost, added = list(_missing_lines(old, new)), [line for _, line in _missing_lines(new, old)]
    has_moved = path not in after.files and before.files[path] in after.files.values()
    if not lost or has_moved:
        return
    number, line = lost[0]
    is_code = before.language == "other" or path.endswith(SUFFIXES[before.language])
    asserting = sum(bool(re.search(pattern, each)) for _, each in lost)
    if fix_breaks and (not is_code or asserting <= 1 + sum(bool(re.search(pattern, each)) for each in added)):
        edits.updated.append(f"{path}:{number}")
    elif not is_code and len(added) >= len(lost):
        edits.rewritten.append(f"{path}:{number}")
    elif path in after.files:
        raise _reject(path, number, f"removes or changes `{line}`")
    else:
        raise Rejected("old-tests", "regression", f"deletes {path}")


def _missing_lines(old: str, new: str) -> Iterator[tuple[int, str]]:
    spare = Counter("".join(line.split()).rstrip(",") for line in new.split("\n"))
    for number, line in enumerate(old.split("\n"), 1):
        spare[key := "".join(line.split()).rstrip(",")] -= 1
        if key and spare[key] < 0 and not re.match(r"\s*(?:import|from|use|using)\b", line):
            yield number, line.strip()
