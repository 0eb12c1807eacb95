"""Opens saved bundles, and judges them again."""

from pathlib import Path

import msgspec

from shellproof.judge.verdict import judge
from shellproof.model.errors import InputError
from shellproof.model.result import Bundle
from shellproof.store.bundle import SUFFIX, read_bundle


def open_bundle(path: Path) -> Bundle:
    """A bundle whose checksums hold, with its result naming the files on disk."""
    bundle = read_bundle(path)
    report = path.with_name(path.name.removesuffix(SUFFIX) + ".md")
    result = msgspec.structs.replace(bundle.result, bundle=str(path), report=str(report) if report.exists() else "")
    return msgspec.structs.replace(bundle, result=result)


def verify_bundle(path: Path) -> Bundle:
    """Also makes sure that the history leads to the saved verdicts. Needs no Docker."""
    bundle = open_bundle(path)
    try:
        again = judge(bundle.fixture, bundle.manifest.setup, bundle.history)
    except Exception as error:
        raise InputError(f"{path}: its history can't be judged: {type(error).__name__}: {error}") from None
    saved = {"the verdict": bundle.result.verdict} | {each.id: each.verdict for each in bundle.result.checks}
    now = {"the verdict": again.verdict} | {each.id: each.verdict for each in again.checks}
    for name in saved | now:
        if saved.get(name) != now.get(name):
            raise InputError(f"{path}: {name} is saved as {saved.get(name)}, but the history gives {now.get(name)}")
    return bundle
