"""Reports on 800 and 8,000 results, which are renamed copies of real ones, and the page for 800 in Chromium."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from bench.figures import SHELLPROOF, Figure, timed
from shellproof.api import Lab
from shellproof.shell.results.bundle import read_bundle, read_members, write_bundle

FEW, MANY = 800, 8000
FIXTURES = 50
OPENINGS = 5
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def multiply(originals: list[Path], folder: Path, count: int) -> None:
    """The first FEW go to a folder of their own, inside the one that holds all."""
    sources = [(read_bundle(path), read_members(path)) for path in originals]
    for number in range(count):
        bundle, members = sources[number % len(sources)]
        fixture, adapter = f"fixture-{number % FIXTURES}", f"harness-{number // FIXTURES}"
        copy = replace(
            bundle,
            manifest=replace(bundle.manifest, setup=replace(bundle.manifest.setup, adapter=adapter)),
            fixture=replace(bundle.fixture, name=fixture),
            result=replace(bundle.result, fixture=fixture, adapter=adapter),
        )
        files = {name: data.decode() for name, data in members.items()}
        (place := folder / ("few" if number < FEW else "rest")).mkdir(parents=True, exist_ok=True)
        write_bundle(place / f"{number}.tar.gz", copy, files["report.md"], files)


def opening_seconds(file: Path) -> tuple[float, float]:
    """Medians, in a browser that is running: until the page is painted, and from a click to a painted timeline."""
    from playwright.sync_api import sync_playwright

    if (chromium := shutil.which(os.environ.get("CHROMIUM") or "chromium")) is None:
        sys.exit("No Chromium: run `make browser`, or name one in CHROMIUM.")
    loads, clicks = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for _ in range(OPENINGS):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(file.as_uri())
            page.evaluate(PAINTED)
            loaded = time.perf_counter()
            page.evaluate("document.querySelector('.cell.pass').click()")
            page.evaluate(PAINTED)
            loads.append(loaded - start)
            clicks.append(time.perf_counter() - loaded)
            if page.locator(".cell").count() != FEW or not page.is_visible(".timeline"):
                sys.exit("The page doesn't show what it should, so its time means nothing.")
            page.close()
    return statistics.median(loads), statistics.median(clicks)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        results = Lab(out=folder / "real", sandbox="docker").run(adapters="reference")
        multiply([Path(result.bundle) for result in results], folder / "all", MANY)
        for format in ("html", "junit"):
            few, many = (
                timed([SHELLPROOF, "report", folder / part, "--format", format, "-o", folder / f"{count}.{format}"])
                for part, count in (("all/few", FEW), ("all", MANY))
            )
            yield Figure(f"{format} for {FEW:,} results", few.seconds, "s")
            yield Figure(f"{format} for {MANY:,} results", many.seconds, "s")
            yield Figure(f"{format}, {MANY:,} / {FEW:,}", many.seconds / few.seconds, "times", 11)
            yield Figure(f"peak memory of {format} for {MANY:,}", many.peak_mb, "MB", 500)
        yield Figure(f"size of the page for {FEW}", (folder / f"{FEW}.html").stat().st_size / 1e6, "MB")
        load, click = opening_seconds(folder / f"{FEW}.html")
        yield Figure(f"opening the page for {FEW}", load, "s", 2)
        yield Figure("opening a timeline on it", click, "s")
