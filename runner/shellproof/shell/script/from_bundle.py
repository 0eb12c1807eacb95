"""Finds what a bundle's standalone script and bug report need from its adapter. The bundle only names that adapter."""

import functools
from collections.abc import Sequence
from pathlib import Path

import msgspec

from shellproof.adapters.declaration import ChosenAdapter, split_modes
from shellproof.adapters.loading import load_adapter, shipped_adapter_folders
from shellproof.errors import InputError
from shellproof.shell.fixtures.rules import problems
from shellproof.shell.script import regression
from shellproof.shell.script.render import Script, render_script
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.verdicts.result import Bundle, CheckResult


def adapter_of(bundle: Bundle, own_adapter: str | None) -> ChosenAdapter | None:
    """The bundle's adapter in the bundle's mode, or None where it isn't shipped and the user has named no folder.

    Raises:
        InputError: `own_adapter` can't be loaded, or is another harness's.
    """
    setup = bundle.manifest.setup
    if own_adapter is not None:
        adapter = load_adapter(own_adapter)
        if adapter.file.name != setup.adapter:
            raise InputError(f"{own_adapter} is the adapter {adapter.file.name!r}; the bundle is of {setup.adapter!r}.")
    elif setup.shipped and (folder := shipped_adapter_folders().get(setup.adapter)):
        adapter = _shipped(folder)
    else:
        return None
    if not set(split_modes(setup.mode)) <= adapter.file.modes.keys():
        return None
    return msgspec.structs.replace(adapter, mode=setup.mode)


@functools.cache
def _shipped(folder: Path) -> ChosenAdapter:
    # By its full path: a folder of that name where the user stands may have come out of the bundle.
    return load_adapter(str(folder))


def script_of(bundle: Bundle, adapter: ChosenAdapter | None, failures: Sequence[CheckResult] = ()) -> Script:
    """The standalone script for a verified bundle. Raises NoScript, with the reason, where there can be none."""
    return render_script(bundle, _checked(bundle, adapter), failures)


def regression_test_of(bundle: Bundle, adapter: ChosenAdapter | None, file: Path | None) -> str:
    """The text of a test that is to stand in `file`. Raises NoScript as `script_of` does."""
    adapter = _checked(bundle, adapter)
    script = render_script(bundle, adapter, setting=regression.setting_of(bundle, adapter, file)).text
    return regression.for_node(script, bundle, file) if regression.is_for_node(adapter, file) else script


def _checked(bundle: Bundle, adapter: ChosenAdapter | None) -> ChosenAdapter:
    if adapter is None:
        raise NoScript(f"the adapter {bundle.manifest.setup.label} isn't shipped; give its folder to `report` with -a")
    # Among other things, the rules keep a fixture's files inside the working directory.
    for _, problem in problems(bundle.fixture):
        raise NoScript(f"its fixture breaks a rule for fixture files: {problem[:400]}")
    return adapter


def script_or_reason(
    bundle: Bundle, adapter: ChosenAdapter | None, failures: Sequence[CheckResult] = ()
) -> Script | InputError | None:
    """For a report, which is still worth having where a script can't be made. None for a result that isn't a `fail`."""
    try:
        return script_of(bundle, adapter, failures) if bundle.result.verdict == "fail" else None
    except InputError as reason:
        return reason
