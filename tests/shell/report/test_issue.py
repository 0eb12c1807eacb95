"""An issue text has a symptom as its title, fits one screen, and points to what is known already."""

import re

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from helpers.bundles import FAILING, PASSING, variant
from helpers.causes import FOLDER, sample
from helpers.folds import in_view
from shellproof.adapters.causes import CAUSES
from shellproof.adapters.loading import load_adapter, shipped_adapters
from shellproof.errors import InputError
from shellproof.shell import steps
from shellproof.shell.checks import RESPONSIVE
from shellproof.shell.fixtures.loading import shipped_fixtures
from shellproof.shell.history import Answered
from shellproof.shell.report.issue import choose_subject, render_issue
from shellproof.shell.results.bundle import read_bundle
from shellproof.shell.results.upstream import upstream_of
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.script.from_bundle import adapter_of, script_or_reason
from shellproof.shell.verdicts.symptoms import shipped_wordings

FIXTURES = {fixture.name: fixture for fixture in shipped_fixtures()}
# An id of one word, such as `pager`, is also plain English.
IDS = {name for each in FIXTURES.values() for name in (each.name, *(check.id for check in each.checks)) if "-" in name}
IDS |= {RESPONSIVE, *(name for name in CAUSES if "-" in name)}


@pytest.fixture(scope="module")
def adapters():
    return shipped_adapters()


def issue_of(path):
    bundle = verify_bundle(path)
    adapter = adapter_of(bundle, None)
    return render_issue(bundle, choose_subject([bundle.result]), None, script_or_reason(bundle, adapter), adapter)


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("timeout-child-pipe", "A command hangs when a child process holds the output pipe past the timeout"),
        ("output-after-kill", "The output comes back empty after a timeout or a stop"),
        ("controlling-tty", "A command can read what the user types into the terminal"),
        ("cwd-deleted", "The harness crashes after the working directory is deleted (by design)"),
    ],
)
def test_the_title_is_the_symptom(name, title):
    bundle = verify_bundle(sample(name))
    assert render_issue(bundle, choose_subject([bundle.result])).partition("\n")[0] == title


def test_a_crash_is_not_told_as_the_fault_that_its_fixture_is_about(tmp_path):
    def crash(history):
        ran = (isinstance(each, Answered) and each.action == "run" for each in history)
        return [replace(each, outcome="crashed") if it else each for each, it in zip(history, ran, strict=True)]

    title = issue_of(variant(sample("controlling-tty"), tmp_path, history=crash)).partition("\n")[0]
    assert title == "The harness crashes when a command opens the terminal"


def test_a_fixture_of_ones_own_is_told_by_its_cause_and_a_pass_accuses_nobody(tmp_path):
    own = variant(sample("sigkill-cleanup"), tmp_path, fixture={"name": "mine"})
    assert issue_of(own).startswith("Commands keep running after the harness is killed\n")
    assert issue_of(PASSING).startswith("No fault to report: the verdict is pass\n")


def test_every_shipped_fixture_has_words_that_hold_no_id():
    wordings = shipped_wordings()
    assert wordings.keys() == FIXTURES.keys()
    texts = [kind.symptom for kind in CAUSES.values()]
    for name, wording in wordings.items():
        assert wording.checks.keys() <= {check.id for check in FIXTURES[name].checks}, name
        texts += [wording.when, *wording.checks.values(), *(check.symptom.text for check in FIXTURES[name].checks)]
    assert not IDS & {word for text in texts for word in re.findall(r"[\w-]+", text)}


def test_every_real_failure_fits_one_screen_with_its_command_and_cause():
    for path in sorted(FOLDER.iterdir()):
        lines = in_view(issue_of(path))
        assert len(lines) <= 40 and "def scenario" not in "".join(lines), path.name
        for part in ("    ```sh", "- **Expected:**", "- **Got:**", "- **Cause:**|- **This is by design"):
            assert any(line.startswith(tuple(part.split("|"))) for line in lines), (path.name, part)


def test_a_long_program_fits_one_screen_in_every_form_and_keeps_its_last_command(tmp_path, adapters):
    fixture = read_bundle(FAILING).fixture
    heredoc = "cat >f <<E\n" + "line\n" * 50 + "E"
    before = tuple(steps.Run(id=f"s{number}", command=f"{heredoc} # {number}") for number in range(12))
    checks = tuple(replace(check, id=f"{check.id}-{number}") for check in fixture.checks for number in range(5))
    longer = {"steps": (*before, *fixture.steps), "checks": checks, "modelled_on": ("acme/tool#1",)}
    bundle = verify_bundle(variant(FAILING, tmp_path, fixture=longer, upstream="https://github.com/acme/tool"))
    subject = choose_subject([bundle.result] * 2)
    for adapter in (None, *(each for each in adapters if each.file.issue_form)):
        named = adapter and replace(adapter, file=replace(adapter.file, upstream="https://github.com/acme/tool"))
        text = render_issue(bundle, subject, "0.9", None, named)
        seen = "\n".join(in_view(text))
        assert seen.count("\n") < 40 and "acme/tool#1" in seen and "0 of 2 passed" in seen, seen
        assert "with a timeout of" in seen and "E # 0" not in seen and "E # 0" in text


def test_the_folds_hold_the_script_and_the_evidence_as_markdown():
    html = MarkdownIt("commonmark").render(issue_of(sample("timeout-child-pipe")))
    script, evidence = re.findall("(?s)<details>.*?</details>", html)
    assert '<code class="language-python">' in script and "def scenario" in script
    assert "<strong>A way to fix it" in evidence and "What the host saw" in evidence


def test_a_known_report_comes_first_and_the_user_is_told(cli):
    done = cli("report", sample("timeout-child-pipe"), "--format", "issue")
    assert "(https://github.com/openai/codex/issues/4337)" in done.stdout.splitlines()[2]
    assert "Before you file, read https://github.com/openai/codex/issues/4337" in done.stderr
    # This fixture is modelled on another project's report, which is no duplicate.
    assert "Reported before" not in issue_of(sample("output-after-kill"))


def test_an_adapter_declares_reports_and_confirmations(tmp_path):
    (tmp_path / "adapter.py").touch()

    def known(entry):
        (tmp_path / "adapter.yaml").write_text(f"format: 1\nname: acme\ndescription: x\nknown_faults:\n  - {entry}\n")
        found = upstream_of(verify_bundle(sample("sigkill-cleanup")), load_adapter(str(tmp_path)))
        return list(found.reports.values()), found.confirmed

    assert known("{cause: no-lifeline, report: a/b#7}") == (["https://github.com/a/b/issues/7"], [])
    assert known("{fixtures: [sigkill-cleanup], confirmed: So.}") == ([], ["So."])
    assert known("{fixtures: [exit-cleanup], cause: no-lifeline, confirmed: So.}") == ([], [])
    assert known("{fixtures: [sigkill-cleanup], versions: '<2', confirmed: So.}") == ([], [])
    for bad in ("{report: a/b#7}", "{cause: no-lifeline, report: 'javascript:x'}", "{cause: setsd, report: a/b#7}"):
        with pytest.raises(InputError, match=r"adapter\.yaml:5"):
            known(bad)


@pytest.mark.parametrize(
    ("releases", "told"),
    [
        ("first_seen: 0.10", "No good earlier version is known. It was first seen in `0.10`.\n"),
        (
            "last_good: 0.9, first_seen: 0.10, fixed_in: 9.0",
            "The last good version is `0.9`. It was first seen in `0.10`. It passes on the later version `9.0`.\n",
        ),
        ("last_good: 8.0, first_seen: 9.0", "No good earlier version is known.\n"),
        ("first_seen: 0.1, fixed_in: 0.2", "No good earlier version is known.\n"),
    ],
)
def test_a_faults_releases_are_told_only_of_a_version_among_them(tmp_path, releases, told):
    (tmp_path / "adapter.py").touch()
    entry = f"{{fixtures: [sigkill-cleanup], {releases}}}"
    (tmp_path / "adapter.yaml").write_text(f"format: 1\nname: acme\ndescription: x\nknown_faults:\n  - {entry}\n")
    bundle = verify_bundle(sample("sigkill-cleanup"))
    assert told in render_issue(bundle, choose_subject([bundle.result]), None, None, load_adapter(str(tmp_path)))


def test_shipped_known_faults_name_real_fixtures(adapters):
    named = {name for adapter in adapters for each in adapter.file.known_faults for name in each.fixtures}
    assert named and named <= FIXTURES.keys()


@pytest.mark.parametrize("model", ["acme/tool#1)[x](http://a", "acme/tool#1\n", "acme/tool#"])
def test_a_strangers_bundle_links_to_nothing_but_an_issue(tmp_path, model):
    path = variant(FAILING, tmp_path, fixture={"modelled_on": (model,)}, upstream="https://github.com/acme/tool")
    assert upstream_of(verify_bundle(path), None).reports == {}
