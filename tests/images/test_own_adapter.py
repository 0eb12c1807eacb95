"""Adapters outside the repository, written as the docs say."""

import json
import re
import runpy
import shutil
import threading
import typing

import msgspec
import pytest

from helpers.frameworks import files_in_docs, write_files
from helpers.lab import ROOT, verdicts
from shellproof.adapters.capabilities import Capabilities
from shellproof.adapters.declaration import AdapterFile, Package
from shellproof.adapters.loading import load_adapter
from shellproof.cli.commands.catalog.new_adapter import name_for
from shellproof.errors import InputError
from shellproof.guest import api

HEAD = "format: 1\nname: mine\ndescription: Mine.\n"


def test_the_example_in_the_docs_is_short_and_works(lab, tmp_path):
    files = files_in_docs("A whole example")
    assert set(files) == {"toy.py", "adapter.yaml", "adapter.py"}
    assert sum(text.count("\n") for text in files.values()) < 50
    promised = {
        "output-before-exit": "pass",
        "timeout-process-tree": "fail",
        "background-server-lifecycle": "unsupported",
    }
    assert verdicts(lab.run(list(promised), write_files(tmp_path / "toy", files))) == promised


def test_a_new_adapter_runs_as_it_is(cli, engine):
    written = cli("new-adapter", "My Harness")
    assert "shellproof run -a './My Harness'" in written.stdout
    done = cli("run", "timeout-process-tree", "env-boundary", "-a", "./My Harness", "--json")
    results = json.loads(done.stdout)["results"]
    assert [(result["adapter"], result["verdict"]) for result in results] == [("my-harness", "pass")] * 2


def test_a_new_adapters_stand_in_keeps_keys_and_all_output(cli, tmp_path, monkeypatch):
    cli("new-adapter", "mine")
    for name in ("OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "canary")
    execute = runpy.run_path(str(tmp_path / "mine" / "stand_in.py"))["execute"]
    output = execute("env | grep -c canary; seq 100000", str(tmp_path), None, 60)["output"]
    assert output.split() == [str(number) for number in range(100_001)]


class Raising(api.Adapter):
    def run(self, command):
        with api.calling_harness(LookupError):
            raise self.launch


@pytest.mark.parametrize("error", [PermissionError("rm is denied"), KeyError("rm is denied")])
def test_an_exception_by_which_a_harness_declines_is_a_refusal(error):
    result = Raising(error).run(api.Command("1", "rm x", 1))
    assert (result.outcome, "rm is denied" in result.raw) == ("refused", True)


@pytest.mark.parametrize("error", [PermissionError(13, "Permission denied"), ValueError("broken")])
def test_any_other_exception_is_a_crash(error):
    with pytest.raises(api.HarnessCrashed):
        Raising(error).run(api.Command("1", "rm x", 1))


def test_a_cancel_waits_for_the_call_that_it_has_overtaken():
    calls = {}
    threading.Timer(0.05, calls.update, [{"1": "call"}]).start()
    assert api.await_call(calls, "1") == "call"


def test_a_new_adapter_replaces_nothing(cli, tmp_path):
    write_files(tmp_path / "mine", {"adapter.yaml": "my work"})
    done = cli("new-adapter", "mine")
    assert done.returncode == 2 and "exists already" in done.stderr
    assert {path.name: path.read_text() for path in (tmp_path / "mine").iterdir()} == {"adapter.yaml": "my work"}


@pytest.mark.parametrize(("folder", "name"), [("pydantic", "my-pydantic"), ("世界", "my-harness"), ("_A.b", "a-b")])
def test_a_new_adapter_gets_a_valid_name_of_its_own(tmp_path, folder, name):
    assert name_for(tmp_path / folder) == name


def test_an_acp_client_plugs_in_by_configuration(lab, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "runners" / "acp_client", tmp_path / "client")
    write_files(folder, {"adapter.py": "from shellproof.guest.acp import AcpClient"})
    assert verdicts(lab.run("output-before-exit", folder)) == {"output-before-exit": "pass"}


@pytest.mark.heavy
def test_the_acp_example_in_the_docs_works(lab, tmp_path):
    folder = write_files(tmp_path / "client", files_in_docs("ACP clients"))
    results = lab.run(["output-before-exit", "background-server-lifecycle"], folder)
    assert [result.verdict for result in results] == ["pass", "pass"]


def test_the_docs_name_every_key_field_and_method():
    rows = [line for line in (ROOT / "docs" / "adapters.md").read_text().splitlines() if line.startswith("| `")]
    named = {name for row in rows for name in re.findall(r"`(\w+)", row.split("|")[1])}
    keys = {field.name for record in (AdapterFile, Package, Capabilities) for field in msgspec.structs.fields(record)}
    fields = {name for record in (api.Launch, api.Command, api.Result) for name in typing.get_type_hints(record)}
    methods = {name for name in vars(api.Adapter) if not name.startswith("_")}
    assert (keys | fields | methods) - named == set()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("package: {registry: npm, name: x, version: 1.0.0}", "needs `base: node`"),
        ("package: {registry: pypi, name: --index-url, version: 1.0}", "isn't a package's name"),
        ("package: {registry: pypi, name: x, version: '>=1'}", "isn't an exact version"),
        ("package: {registry: pypi, name: x, version: 1, install_scripts: false}", "only a package from npm"),
        ("capabilities: {cwd: []}", "needs isolated, sticky or both"),
        ("modes: {other: {capabilities: {cwd: []}}}", "needs isolated, sticky or both"),
    ],
)
def test_a_declaration_that_cannot_work_is_refused_with_its_line(tmp_path, line, cause):
    write_files(tmp_path, {"adapter.yaml": HEAD + line, "adapter.py": ""})
    with pytest.raises(InputError, match=rf"adapter\.yaml:4: .*{cause}"):
        load_adapter(str(tmp_path))
