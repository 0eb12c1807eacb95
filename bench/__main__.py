"""Runs the benchmarks that are named, or all. The exit status is 1 when a figure is over its limit."""

import importlib
import os
import platform
import sys
from pathlib import Path


def main() -> int:
    known = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if "def measure(" in path.read_text())
    if unknown := set(sys.argv[1:]) - set(known):
        print(f"error: no benchmark is named {', '.join(sorted(unknown))}. Use: {', '.join(known)}.", file=sys.stderr)
        return 2
    print(f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}")
    missed = 0
    for name in sys.argv[1:] or known:
        module = importlib.import_module(f"bench.{name}")
        print(f"\n{name}: {(module.__doc__ or '').splitlines()[0]}", flush=True)
        for figure in module.measure():
            over = figure.limit is not None and figure.value > figure.limit
            limit = "" if figure.limit is None else f"{'OVER' if over else 'within'} the limit of {figure.limit:g}"
            print(f"  {figure.name:<58} {figure.value:>9.2f} {figure.unit:<6} {limit}".rstrip(), flush=True)
            missed += over
    return 1 if missed else 0


sys.exit(main())
