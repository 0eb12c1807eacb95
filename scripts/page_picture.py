"""Takes the README's picture of the comparison page from a folder of results. Needs Chromium and the dev tools."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", help="folders of bundles")
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/page.png"))
    parser.add_argument("--cell", help="open the result that starts with this 'FIXTURE on ADAPTER', over the matrix")
    parser.add_argument("--theme", choices=("light", "dark"), default="light")
    arguments = parser.parse_args()
    if (chromium := shutil.which(os.environ.get("CHROMIUM") or "chromium")) is None:
        parser.error("no Chromium: run `make browser`, or name one in CHROMIUM")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        file = Path(scratch, "page.html")
        with file.open("wb") as html:
            command = [sys.executable, "-m", "shellproof", "report", "--format", "html", *arguments.results]
            if status := subprocess.run(command, stdout=html).returncode:
                return status
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1440, "height": 800}, color_scheme=arguments.theme)
        page.set_default_timeout(120_000)
        page.goto(file.as_uri())
        if arguments.cell:
            cells = page.locator(".cell")
            labels = cells.evaluate_all("cells => cells.map(cell => cell.ariaLabel)")
            matching = [index for index, label in enumerate(labels) if label.startswith(arguments.cell)]
            if not matching:
                parser.error(f"no cell starts with {arguments.cell!r}")
            cells.nth(matching[0]).dispatch_event("click")
        page.screenshot(path=arguments.output)
    print(f"Wrote {arguments.output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
