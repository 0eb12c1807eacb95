"""Chooses the setup of a Java case, from the project's Maven or Gradle files.

The build tool only fetches the libraries. The lab's own runner compiles and runs the tests, because it can select and
order them, and starts much faster.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from xml.etree.ElementTree import ParseError

from shellproof.errors import InputError
from shellproof.grading.new_case.split import Split
from shellproof.grading.parsers import DefusedXmlException, ElementTree
from shellproof.grading.trees import Files, text_of

_BUILD_FILES = {"pom.xml": "maven", "build.gradle": "gradle", "build.gradle.kts": "gradle"}
_MAIN, _TEST = "src/main/java", "src/test/java"


def java_settings(files: Files, split: Split, debian: bool = False) -> dict[str, Any]:
    """The keys of case.yaml for a Java project. With `debian`, its libraries come from Debian's packages."""
    tests = [path for path in split.tests if path.endswith(".java") and path in files]
    test_root = (
        _source_root(files, tests[0]) if tests else _source_root(files, split.targets[0]).replace("main", "test")
    )
    folders = [str(each) for each in PurePosixPath(test_root, "file").parents]
    built = [(each, name) for each in folders for name in _BUILD_FILES if _inside(each, name) in files]
    module = built[0][0] if built else "."
    main_roots = sorted({_source_root(files, target) for target in split.targets} | _other_modules(files, module))
    env = {"JAVA_MODULE": module, "JAVA_MAIN": ":".join(main_roots), "JAVA_TEST": test_root}
    usual = {"JAVA_MODULE": ".", "JAVA_MAIN": _inside(module, _MAIN), "JAVA_TEST": _inside(module, _TEST)}
    settings: dict[str, Any] = {"env": {key: value for key, value in env.items() if value != usual[key]}}
    if built:
        tool = _BUILD_FILES[built[0][1]]
        modules = {root.removesuffix(_MAIN).rstrip("/") or "." for root in main_roots} | set(folders)
        texts = {
            path: text_of(files[path]) for each in modules for n in _BUILD_FILES if (path := _inside(each, n)) in files
        }
        libraries = _maven_libraries(texts) if tool == "maven" else _gradle_libraries(files, texts)
        setup = ["install-jars", "debian" if debian else tool, module, *sorted(set(libraries))]
        settings["commands"] = {"setup": shlex.join(setup)}
    return settings


def _inside(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _source_root(files: Files, path: str) -> str:
    """The folder in which the file's package starts."""
    package = re.search(r"(?m)^\s*package\s+([\w.]+)\s*;", text_of(files[path]))
    folder = f"/{posixpath.dirname(path)}".removesuffix("/" + package[1].replace(".", "/") if package else "")
    return folder.lstrip("/") or "."


def _other_modules(files: Files, module: str) -> set[str]:
    """The source folders of the module and of those that its build file names, directly or through others."""
    roots = {path.partition(_MAIN)[0].rstrip("/") or "." for path in files if f"/{_MAIN}/" in f"/{path}"}
    chosen = [module]
    for each in chosen:
        text = "".join(text_of(files[path]) for name in _BUILD_FILES if (path := _inside(each, name)) in files)
        named = re.findall(
            r"""(?s)<dependency>.*?<artifactId>([^<]+)|project\(\W*(?:path\W+)?(?:[\w-]+:)*([\w-]+)""", text
        )
        names = {one or other for one, other in named}
        chosen += sorted(root for root in roots - set(chosen) if posixpath.basename(root) in names)
    return {_inside(each, _MAIN) for each in chosen if each in roots}


def _maven_libraries(texts: dict[str, str]) -> Iterator[str]:
    for path in (path for path in texts if path.endswith("pom.xml")):
        try:
            pom = ElementTree.fromstring(texts[path].strip())
        except (ParseError, DefusedXmlException) as error:
            raise InputError(f"{path} isn't readable XML: {error}") from None
        for each in pom.findall("{*}dependencies/{*}dependency"):
            library = ":".join(each.findtext(f"{{*}}{tag}", "").strip() for tag in ("groupId", "artifactId"))
            if "$" not in library:
                yield library


def _gradle_libraries(files: Files, texts: dict[str, str]) -> Iterator[str]:
    """A build script is a program, and is not run here. Its libraries are found by their shape."""
    catalogs = [text_of(file) for path, file in files.items() if path.endswith(".versions.toml")]
    for text in (*texts.values(), *catalogs):
        text = re.sub(r"(?m)^\s*(?:classpath\b|//|#).*", "", text)
        yield from re.findall(r"""["']([a-z][\w.-]*:[a-zA-Z][\w.-]+(?::\d[\w.-]*)?)(?::[^"'\n]*)?["']""", text)
        pairs = re.findall(r"""group\s*[:=]\s*["']([\w.-]+)["']\s*,\s*name\s*[:=]\s*["']([\w.-]+)""", text)
        yield from map(":".join, pairs)
