"""The test sources of one version of a project, and which test in them a reported result belongs to."""

import functools
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from shellproof.grading.evidence.reports import JAVASCRIPT_SUFFIXES, function_of
from shellproof.grading.patch import doctests, go_tests, java_tests, javascript_tests, python_tests
from shellproof.grading.patch.reading import Reading
from shellproof.grading.trees import Files, text_of

SUFFIXES: Mapping[str, tuple[str, ...]] = {
    "python": (".py",),
    "java": (".java",),
    "javascript": JAVASCRIPT_SUFFIXES,
    "go": (".go",),
}


class Sources:
    """Reads each file at most once, and only when it is needed. `files` are those where tests are allowed."""

    def __init__(self, language: str, files: Files) -> None:
        self.language, self.files = language, files
        self._texts = {path: text_of(file) for path, file in files.items() if path.endswith(SUFFIXES.get(language, ()))}
        self._packages: dict[PurePosixPath, list[Reading]] = {}
        self._read: dict[str, list[Reading] | None] = {}

    def readings(self, path: str) -> list[Reading] | None:
        """What a file defines. None when it isn't source code that can be parsed."""
        if path not in self._read:
            try:
                self._read[path] = self._read_file(path) if path in self._texts else self._read_text(path)
            except RecursionError:
                self._read[path] = None
        return self._read[path]

    def _read_text(self, path: str) -> list[Reading] | None:
        is_text = self.language == "python" and path.endswith(doctests.TEXT_SUFFIXES) and path in self.files
        return doctests.read_text_file(path, text_of(self.files[path])) if is_text else None

    def _read_file(self, path: str) -> list[Reading] | None:
        if self.language == "python":
            return python_tests.read_file(path, self._project) if path in self._project.modules else None
        if self.language == "go":
            folder = PurePosixPath(path).parent
            package = {other: text for other, text in self._texts.items() if PurePosixPath(other).parent == folder}
            if folder not in self._packages:
                self._packages[folder] = go_tests.read_tests(package)
            return [reading for reading in self._packages[folder] if reading.path == path]
        # A test's helpers are in the files that it names, by importing or extending them.
        named = set(re.findall(r"[\w$-]+", self._texts[path]))
        texts = {
            other: text for other, text in self._texts.items() if other == path or (PurePosixPath(other).stem in named)
        }
        reader = java_tests if self.language == "java" else javascript_tests
        return [reading for reading in reader.read_tests(texts) if reading.path == path]

    @functools.cached_property
    def _project(self) -> python_tests.Project:
        modules = {path: python_tests.parse(self.files[path].data) for path in self._texts}
        return python_tests.Project({path: module for path, module in modules.items() if module})

    def reading_of(self, test_id: str, prefer: frozenset[Reading] = frozenset()) -> Reading | None:
        """The source of a reported test. Where several fit equally well, one of `prefer` is taken."""
        classname, _, name = test_id.partition("::")
        if self.language == "javascript":
            return self._titled(classname, name, prefer)
        if self.language == "go":
            return next((each for each in self.readings(classname) or () if each.name == name), None)
        if self.language == "python" and "." in name.partition("[")[0]:
            return self._doctest(classname, name)
        function, parts = function_of(test_id).rpartition("::")[2], re.split(r"[.$]", classname)
        own = [path for path in self._texts if PurePosixPath(path).stem in parts]

        def fit(reading: Reading) -> tuple[object, ...]:
            owners, in_file = reading.owners, reading.path in own
            in_class = bool(owners) and owners == tuple(parts[len(parts) - len(owners) :])
            folders = sum(part in parts for part in PurePosixPath(reading.path).parts)
            # Two parameterized tests may share a display name. The one whose source has the arguments fits better.
            shared = sum(word in reading.source for word in re.findall(r"\w+", name.partition(" ")[2]))
            titled = (reading.name == function, len(reading.title.rpartition(")?")[2]), shared)
            return in_file and in_class, in_file and not owners, in_file, folders, *titled, reading in prefer

        def candidates(paths: list[str]) -> list[Reading]:
            found = (reading for path in paths for reading in self.readings(path) or () if reading.kind != "table")
            return [each for each in found if each.name == function or (each.title and re.fullmatch(each.title, name))]

        # A test that is inherited is written in another file than the one that its report names.
        found = candidates(own) or candidates(
            [path for path, text in self._texts.items() if function in text or self.language == "java"]
        )
        return max(found, key=fit, default=None)

    def _doctest(self, classname: str, name: str) -> Reading | None:
        """pytest names one after its file of text, or by the dotted name of what has the docstring."""
        for path, file in self.files.items():
            if path.removesuffix(".py").replace("/", ".") == classname:
                found = doctests.read_docstrings(path, file.data) if path in self._texts else self.readings(path)
                return next((each for each in found or () if f".{name}".endswith(f".{each.name}")), None)
        return None

    def _titled(self, classname: str, name: str, prefer: frozenset[Reading]) -> Reading | None:
        def fit(reading: Reading) -> tuple[object, ...]:
            groups = sum(len(owner) if owner in name else -1 for owner in reading.owners)
            return groups + len(reading.title.replace(".*", "")), reading in prefer

        paths = [classname] if classname in self._texts else list(self._texts)
        tests = (reading for path in paths for reading in self.readings(path) or () if reading.kind == "test")
        fitting = (each for each in tests if re.search(rf"(?s)(?:^| ){each.title}$", name))
        return max(fitting, key=fit, default=None)
