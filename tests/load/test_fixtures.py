"""Fixture files as people really write and save them."""

import codecs
import contextlib
import json
import subprocess
import sys

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.lab import ROOT
from shellproof.load.adapters import load_adapter
from shellproof.load.fixtures import load_fixture, select_fixtures, shipped_fixture_paths
from shellproof.load.schema import json_schema
from shellproof.model.errors import InputError
from shellproof.store.bundle import fixture_yaml

GOOD = """\
format: 1
name: mine
level: core
contract: Café prices.
steps:
  - do: run
    id: first
    command: |
      echo one
      {{hold}} waiter-{{nonce}}
    timeout: 2
checks:
  - {check: times-out, id: on-time, step: first}
"""
SAVED_AS = {
    "bom": codecs.BOM_UTF8 + GOOD.encode(),
    "crlf": GOOD.replace("\n", "\r\n").encode(),
    "utf-16": GOOD.encode("utf-16"),
    "document markers": f"---\n{GOOD}...\n".encode(),
    "quoted numbers": GOOD.replace("timeout: 2", 'timeout: "2"').replace("format: 1", "format: '1'").encode(),
    "empty optional key": f"{GOOD}modelled_on:\n".encode(),
    "merge key": GOOD.replace("  - do: run\n", "  - <<: {do: run}\n").encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, form):
    (path := tmp_path / "mine.yaml").write_bytes(SAVED_AS[form])
    assert load_fixture(path) == load_fixture("clean", GOOD)
    assert load_fixture(path).steps[0].command == "echo one\n{{hold}} waiter-{{nonce}}\n"


def test_text_that_looks_like_something_else_stays_text(tmp_path):
    steps = "steps: [{do: launch, id: go, live: on, env: {A: 010, B: no}}, {do: run, id: 1, command: true}]"
    launch, run = load_fixture("f", GOOD[: GOOD.index("steps:")] + steps).steps
    assert (launch.live, launch.env, run.id, run.command) == ("on", {"A": "010", "B": "no"}, "1", "true")
    (tmp_path / "adapter.py").touch()
    package = "package: {registry: pypi, name: p, version: 1.10}"
    (tmp_path / "adapter.yaml").write_text(f"format: 1\nname: a\ndescription: d\n{package}\n")
    assert load_adapter(str(tmp_path)).wanted_version == "1.10"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("timeout: 2", "timout: 2", "f:11: unknown key 'timout'. Did you mean 'timeout'?"),
        ("timeout: 2", "id: again", "f:11: the key 'id' is given twice"),
        ("timeout: 2", "timeout: soon", "f:11: steps[0].timeout: expected `float"),
        ("timeout: 2", "timeout: -1", "f:11: steps[0].timeout: expected `float` > 0"),
        ("timeout: 2", "timeout: .nan", "f:11: steps[0].timeout"),
        ("do: run", "do: rnu", "f:6: steps[0].do: unknown value 'rnu'. Did you mean 'run'?"),
        ("level: core", "level: basic", "f:3: level: unknown value 'basic'. Use one of: core, extended, strict."),
        ("format: 1", "shiny: new\nformat: 2", "f:2: format 2 isn't one that this shellproof reads"),
        ("name: mine", "name: ../Mine", "f:2: name: expected a lower-case name"),
        ("level: core\n", "", "f:1: object missing required field `level`"),
        ("step: first", "step: frist", "f:13: no earlier step has the id 'frist'. Did you mean 'first'?"),
        ("{{hold}}", "{{hodl}}", "f:8: unknown placeholder {{hodl}}. Did you mean 'hold'?"),
        ("timeout: 2", "within: 2", "f:13: step 'first' sets no timeout"),
        ("check: times-out", "check: output-has, text: one", "f:13: 'one' stands in the command"),
        (
            "check: times-out",
            "check: gone, workloads: [waiter]",
            "f:13: step 'first' is a `run`, and this needs `look`",
        ),
        ("steps:", "files: {../x: y}\nsteps:", "f:5: '../x' must be a path inside the working directory"),
        ("contract: Café prices.", "contract: {{hold}} x", "f:4: bad YAML"),
        ("contract: Café prices.", "contract: " + "[" * 40, "f:4: nested over 32 levels deep"),
        ("contract: Café prices.", "contract: &a [*a]", "f:4: aliases expand"),
        ("contract: Café prices.", "contract: !!python/object/apply:os.getpid []", "f:4: contract: expected `str`"),
        ("format: 1", "```yaml\nformat: 1", "f:1: bad YAML: found character that cannot start any token (remove the"),
        ("name: mine", "name:\u00a0mine", "f:3: bad YAML: could not find expected ':' (line 2 has no-break space)"),
        (GOOD, "# nothing\n", "f:1: the file is empty"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_named_with_its_file_and_line(old, new, message):
    with pytest.raises(InputError) as raised:
        load_fixture("f", GOOD.replace(old, new))
    assert str(raised.value).startswith(message)


def test_files_that_are_too_large_or_not_utf8_are_refused(tmp_path):
    (path := tmp_path / "f.yaml").write_bytes(GOOD.encode("cp1252"))
    with pytest.raises(InputError, match=r"f\.yaml:4: the file isn't valid UTF-8"):
        load_fixture(path)
    path.write_text(GOOD + "#" * 2_000_000)
    with pytest.raises(InputError, match="over the limit of 1024 KB"):
        load_fixture(path)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.integers(0, len(GOOD)), st.integers(0, 12), st.text("{}[]:,-&*!|>'\"#<\n\t\0 a1.é", max_size=6))
def test_any_edit_gives_a_fixture_or_an_error_with_a_line(start, length, inserted):
    try:
        fixture = load_fixture("f", GOOD[:start] + inserted + GOOD[start + length :])
    except InputError as error:
        assert str(error).split(":")[1].isdigit()
    else:
        assert load_fixture("again", fixture_yaml(fixture)) == fixture


def test_shipped_fixtures_fit_the_schema_and_survive_a_round_trip():
    validator = jsonschema.Draft202012Validator(json.loads(json_schema("fixture")))
    for name, path in shipped_fixture_paths().items():
        fixture = load_fixture(path)
        assert fixture.name == name
        assert fixture.checks
        assert load_fixture("again", fixture_yaml(fixture)) == fixture
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid(yaml.safe_load(GOOD.replace("timeout", "timout")))


def test_selection():
    assert len(select_fixtures((), "all")) == len(shipped_fixture_paths())
    core, extended, strict = (select_fixtures((), level) for level in (None, "extended", "strict"))
    assert len(core) == 9
    assert [{each.level for each in level} for level in (core, extended)] == [{"core"}, {"core", "extended"}]
    assert strict == select_fixtures((), "all")
    assert [each.name for each in select_fixtures(["timeout-*"], "core")] == [
        "timeout-child-pipe",
        "timeout-process-tree",
    ]
    assert [each.name for each in select_fixtures(["graceful-term", "graceful-*"])] == ["graceful-term"]


def test_the_generated_docs_are_current():
    with contextlib.chdir(ROOT):
        done = subprocess.run([sys.executable, "scripts/generate_docs.py", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
