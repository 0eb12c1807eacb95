"""How `NAME+MODE+MODE@VERSION` is read."""

import pytest

from shellproof.adapters.loading import load_adapter
from shellproof.errors import InputError

DECLARATION = """\
format: 1
name: toy
description: A toy.
package: {registry: pypi, name: toy, version: "1.0"}
settings: {kept: 1}
modes:
  tui: {combines: true, capabilities: {cancel: true}, settings: {screen: true}}
  sandbox: {combines: true, capabilities: {timeout: kill}, settings: {walls: true}}
  session: {}
"""


def make(folder, declaration=DECLARATION):
    folder.mkdir(exist_ok=True)
    (folder / "adapter.py").touch()
    (folder / "adapter.yaml").write_text(declaration)
    return folder


@pytest.mark.parametrize("name", ["toy", "c++", "toy+tui", "a@b+c"])
@pytest.mark.parametrize(
    ("suffix", "label", "version"),
    [
        ("", "toy", None),
        ("+session@1.2", "toy+session", "1.2"),
        ("+tui+sandbox", "toy+tui+sandbox", None),
        ("+sandbox+tui+tui@1.2", "toy+tui+sandbox", "1.2"),
        ("@1.2+sandbox+tui", "toy+tui+sandbox", "1.2"),
        ("+tui@1.2+local", "toy+tui", "1.2+local"),
    ],
)
def test_every_spelling_of_a_choice_has_one_label(tmp_path, name, suffix, label, version):
    # Without a version, the last `@` of a folder's name would be read as the start of one.
    slash = "/" if "@" in name else ""
    adapter = load_adapter(f"{make(tmp_path / name)}{slash}{suffix}")
    assert (adapter.folder.name, adapter.label, adapter.version) == (name, label, version)


def test_modes_that_combine_all_apply(tmp_path):
    adapter = load_adapter(f"{make(tmp_path)}+sandbox+tui")
    assert adapter.settings("1.0") == {"kept": 1, "screen": True, "walls": True}
    assert (adapter.capabilities("1.0").cancel, adapter.capabilities("1.0").timeout) == (True, "kill")


@pytest.mark.parametrize(
    ("suffix", "problem"),
    [
        ("+tui+sandbx", "no mode 'sandbx'.*sandbox"),
        ("+tui+", "no mode ''"),
        ("+tui+session", "'session' of toy doesn't combine"),
    ],
)
def test_a_wrong_choice_of_modes_is_named(tmp_path, suffix, problem):
    with pytest.raises(InputError, match=problem):
        load_adapter(f"{make(tmp_path)}{suffix}")


def test_modes_that_combine_may_not_disagree(tmp_path):
    with pytest.raises(InputError, match=r"adapter.yaml:8.*'tui' gives `screen` another value"):
        load_adapter(str(make(tmp_path, DECLARATION.replace("walls: true", "screen: false"))))
