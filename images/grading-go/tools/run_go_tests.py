#!/usr/bin/python3 -I
"""run-go-tests generated|suite|coverage [ARGUMENT...]: runs `go test` in $GO_MODULE, and reports to $REPORTS.

A test's class is the file that defines it. Its subtests are parts of it, and get no results of their own.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

MODULE = Path(os.environ.get("GO_MODULE") or ".")
PLANTED = os.environ.pop("SHELLPROOF_PLANTED", "")
ONLY, LEAVE_OUT = (json.loads(os.environ.pop(name, "") or "[]") for name in ("ONLY", "LEAVE_OUT"))


def tests_in(path: Path) -> list[str]:
    return re.findall(r"(?m)^func +((?:Test|Example|Fuzz)\w*) *\(", path.read_text(errors="replace"))


def place_of(imported: str) -> Path:
    """Where a package or a file of the module is in the workspace."""
    name = re.findall(r'(?m)^module\s+"?([^\s"]+)', (MODULE / "go.mod").read_text())[0]
    return MODULE / imported.removeprefix(name).lstrip("/")


def go_arguments(mode: str, profile: str) -> Iterator[str]:
    yield from ("-json", "-count=1", "-vet=off", "-p=1")
    files = [Path(name) for name in os.environ.get("TESTS", "").splitlines() if mode == "generated" or ONLY]
    names = [test.partition("::")[2] for test in ONLY] or [name for path in files for name in tests_in(path)]
    if names:
        yield f"-run=^({'|'.join(names + [f'Test_{PLANTED}'] * bool(PLANTED))})$"
    if LEAVE_OUT:
        yield f"-skip=^({'|'.join(re.escape(test.partition('::')[2]) for test in LEAVE_OUT)})$"
    if os.environ.get("ORDER") in ("reverse", "shuffle"):
        yield f"-shuffle={os.environ['SEED']}"
    if os.environ.get("STOP_AT_FAILURE"):
        yield "-failfast"
    if seconds := float(os.environ.get("TEST_SECONDS") or 0):
        yield f"-timeout={seconds}s"
    if mode == "coverage":
        folders = {os.path.relpath(Path(target).parent, MODULE) for target in os.environ["TARGETS"].splitlines()}
        yield from (f"-coverprofile={profile}", f"-coverpkg={','.join(f'./{each}' for each in sorted(folders))}")
    yield from sys.argv[2:]
    yield from sorted({f"./{os.path.relpath(path.parent, MODULE)}" for path in files}) or ["./..."]


def junit(events: list[dict[str, str]]) -> ElementTree.Element:
    outputs: dict[tuple[str, str], str] = defaultdict(str)
    endings: dict[tuple[str, str], str] = {}
    for event in events:
        test = event.get("Test", "")
        key = (event.get("Package", ""), test.partition("/")[0])
        outputs[key] += re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", "?", event.get("Output", ""))
        if event["Action"] in ("run", "pass", "fail", "skip") and "/" not in test:
            endings[key] = event["Action"]
    root, homes = ElementTree.Element("testsuite"), dict[str, dict[str, Path]]()
    failing = {package for (package, test), ending in endings.items() if test and ending in ("run", "fail")}
    for (package, test), ending in endings.items():
        output, folder = outputs[package, test], place_of(package)
        if package not in homes:
            homes[package] = {name: path for path in sorted(folder.glob("*_test.go")) for name in tests_in(path)}
        if test:
            case = ElementTree.SubElement(root, "testcase", classname=str(homes[package].get(test, folder)), name=test)
            if ending == "skip":
                ElementTree.SubElement(case, "skipped")
            elif ending != "pass":
                # A test that never ended has brought its process down.
                lines = [line.strip() for line in output.splitlines() if not re.match(r"\s*(?:===|---|$)", line)]
                message = min(lines or ["failed"], key=lambda line: not line.startswith("panic:"))
                ElementTree.SubElement(case, "failure", message=message[:500]).text = output[-20_000:]
        elif ending == "fail" and package not in failing:
            case = ElementTree.SubElement(root, "testcase", classname="", name=str(folder))
            ElementTree.SubElement(case, "error", message="Build error").text = outputs["", ""] + output
    return root


def cobertura(profile: str) -> ElementTree.Element:
    hits: dict[str, dict[int, int]] = defaultdict(dict)
    for name, first, last, count in re.findall(r"(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$", profile):
        for line in range(int(first), int(last) + 1):
            hits[name][line] = max(hits[name].get(line, 0), int(count))
    root = ElementTree.Element("coverage")
    for name, counts in hits.items():
        lines = ElementTree.SubElement(ElementTree.SubElement(root, "class", filename=str(place_of(name))), "lines")
        for line, count in counts.items():
            ElementTree.SubElement(lines, "line", number=str(line), hits=str(count))
    return root


def main() -> int:
    reports, profile = Path(os.environ["REPORTS"]), Path(tempfile.mkdtemp(), "profile")
    done = subprocess.run(["go", "test", *go_arguments(sys.argv[1], str(profile))], cwd=MODULE, stdout=subprocess.PIPE)
    lines = done.stdout.decode(errors="replace").split("\n")
    events = [json.loads(line) for line in lines if line.startswith('{"')]
    print("".join(event.get("Output", "") for event in events))
    if events:
        ElementTree.ElementTree(junit(events)).write(reports / "junit.xml", encoding="utf-8")
    if profile.is_file():
        ElementTree.ElementTree(cobertura(profile.read_text())).write(reports / "coverage.xml", encoding="utf-8")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
