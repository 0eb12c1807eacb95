"""The versions of a case's code that the experiments run on. Each is a set of changes to the fixed version."""

import re
from collections.abc import Collection, Iterator, Mapping

from shellproof.grading.cases.case import Case
from shellproof.grading.trees import File, Files, with_changes
from shellproof.grading.variants import python_variants, tree_variants
from shellproof.grading.variants.faults import Fault
from shellproof.grading.variants.outlines import language_of

Lines = Mapping[str, Collection[int]]
# More than a year, and no whole number of weeks or days, so that every part of the date changes.
LATER_HOURS = 400 * 24 + 7


class Variants:
    """A target that can't be parsed stays as it is, and a version with no changes is no experiment."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._fixed = with_changes(case.snapshot, case.fixed)
        self._buggy = self._fixed if case.buggy is None else with_changes(case.snapshot, case.buggy)

    def _targets(self) -> Iterator[tuple[str, bytes, bytes]]:
        for path in self._case.file.targets if self._case.file.language != "other" else ():
            if (fixed := self._fixed[path]).kind != "link":
                yield path, fixed.data, self._buggy.get(path, fixed).data

    def _files(self, texts: Mapping[str, bytes | None]) -> Files:
        return {path: self._fixed.get(path, File(b""))._replace(data=data) for path, data in texts.items() if data}

    def _rewritten(self, mode: str) -> Files:
        texts = {}
        for path, fixed, buggy in self._targets():
            if language_of(path) == "python":
                texts[path] = python_variants.variant(path, fixed, buggy, mode)
            else:
                pair = (buggy, fixed) if mode == python_variants.UNDONE else (fixed, buggy)
                texts[path] = tree_variants.reworded(path, *pair)
        return self._files(texts)

    def reworded(self) -> Files:
        """It behaves as the fix does, with another text."""
        return self._rewritten(python_variants.REWORDED)

    def undone(self) -> Files:
        """It behaves as the buggy version does, with the text of the reworded fix."""
        others = {path: file for path, file in self._buggy.items() if self._fixed.get(path) != file}
        return others | self._rewritten(python_variants.UNDONE)

    def names_lost_by_undoing(self) -> set[str]:
        """The names that the fix adds, and that the undone version lacks. In Python it keeps them."""
        names = tree_variants.declared_names
        return {name for path, fixed, buggy in self._targets() for name in names(path, fixed) - names(path, buggy)}

    def wrong(self, fault: Fault, lines: Lines | None = None) -> Files:
        """With `lines`, the fault is only on those. Empty unless every target that is asked for can have it."""
        texts: dict[str, bytes | None] = {}
        for path, fixed, buggy in self._targets():
            own = None if lines is None else lines.get(path)
            if lines is not None and not own:
                continue
            if language_of(path) == "python" and python_variants.has_sites(fixed, own):
                texts[path] = python_variants.variant(path, fixed, buggy, fault.name, own)
            elif tree_variants.has_sites(path, fixed, own):
                texts |= tree_variants.wrong(path, fixed, fault, self._case.file.targets, own)
            elif own:
                return {}
        return self._files(texts)

    def later(self, changes: Files) -> Files:
        """Go reads the clock without libc, where libfaketime can't reach. So its calls are rewritten instead."""
        if self._case.file.language != "go":
            return {}
        later = rb"\g<0>.Add(%d * time.Hour)" % LATER_HOURS
        sources = {path: file for path, file in with_changes(self._fixed, changes).items() if path.endswith(".go")}
        # `Since` and `Until` read the clock too, and must agree with `Now`.
        steps = (
            (rb"(?<![\w.])time\.Since\(", b"time.Now().Sub("),
            (rb"(?<![\w.])time\.Until\(", b"-time.Now().Sub("),
            (rb"(?<![\w.])time\.Now\(\)", later),
        )
        moved = {}
        for path, file in sources.items():
            data = file.data
            for pattern, replacement in steps:
                data = re.sub(pattern, replacement, data)
            if data != file.data:
                moved[path] = file._replace(data=data)
        return moved
