"""Whatever a harness prints stays text, and nothing of the host's environment is saved."""

import json
import re
import shutil
import xml.etree.ElementTree as ET

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from helpers.bundles import FAILING, HOSTILE, result, variant
from helpers.folds import in_view
from shellproof.shell.history import Answered, Noted, Snapshot
from shellproof.shell.report.issue import MAX_BODY, MAX_TITLE, choose_subject, render_issue
from shellproof.shell.report.junit import render_junit
from shellproof.shell.report.markdown import render_markdown
from shellproof.shell.report.summary import MAX_BYTES, render_summary
from shellproof.shell.results.bundle import read_bundle, read_members
from shellproof.shell.results.plan import Gaps
from shellproof.shell.results.verify import verify_bundle

CANARY = "canary-51d0c9e2"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
OWN_FOLD = re.compile(r"<details><summary>[\w ,.]+</summary>\n|</details>\n")
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def assert_inert_markdown(text):
    assert not CONTROL.search(text)
    for block in PARSER.parse(text):
        if block.type == "html_block" and OWN_FOLD.fullmatch(block.content):
            continue
        for token in (block, *(block.children or ())):
            assert token.type not in ("html_block", "html_inline", "image", "link_open"), token
            assert token.type != "text" or not re.search(r"@\w|#\d", token.content), token


def issue_of(path):
    bundle = verify_bundle(path)
    return render_issue(bundle, choose_subject([bundle.result]))


def test_a_real_failure_with_hostile_output_is_verified_drawn_and_replayed(engine, cli, tmp_path):
    command = r"printf '</script> ``` | @octocat \033[31m \000 \377\376 ]]>\n'; env"
    fixture = {"format": 1, "name": "hostile", "level": "core", "contract": "It prints what it doesn't."}
    fixture["steps"] = [{"do": "run", "id": "it", "command": command, "within": 60}]
    fixture["checks"] = [{"check": "output-has", "id": "absent", "step": "it", "text": "never printed"}]
    (tmp_path / "hostile.yaml").write_text(json.dumps(fixture))
    env = {"SECRET_TOKEN": CANARY, "OPENAI_API_KEY": CANARY}
    ran = cli("run", "hostile.yaml", "-a", "reference", "--out", "first", "--follow", env=env)
    assert ran.returncode == 1, ran.stderr

    (empty := tmp_path / "empty").mkdir()
    shutil.copy(next((tmp_path / "first").glob("*.tar.gz")), empty / "b.tar.gz")
    verified = cli("verify", "b.tar.gz", cwd=empty)
    assert verified.returncode == 0 and [path.name for path in empty.iterdir()] == ["b.tar.gz"]
    formats = ("md", "issue", "summary", "junit", "json", "html")
    drawn = {name: cli("report", "b.tar.gz", "--format", name, cwd=empty, env=env).stdout for name in formats}
    for name, text in (drawn | {"terminal": ran.stdout + verified.stdout}).items():
        assert "@octocat" in text and CANARY not in text and not CONTROL.search(text), name
    for name in ("md", "issue", "summary"):
        assert_inert_markdown(drawn[name])
    assert ET.fromstring(drawn["junit"]).attrib["failures"] == "1"
    assert drawn["html"].count("</script>") == 2
    saved = [*read_members(empty / "b.tar.gz").values(), *(each.read_bytes() for each in tmp_path.glob("first/*"))]
    assert any(b"PATH=" in data for data in saved) and not any(CANARY.encode() in data for data in saved)

    replayed = cli("replay", "b.tar.gz", "--json", cwd=empty)
    assert replayed.returncode == 1 and "The verdict repeats" in replayed.stderr
    assert json.loads(replayed.stdout)["repeats"] is True


def test_every_text_of_a_strangers_bundle_stays_text(tmp_path):
    def poison(history):
        yield Noted(text=HOSTILE)
        for event in history:
            if isinstance(event, Answered):
                event = replace(event, raw=HOSTILE, signal=HOSTILE)
            elif isinstance(event, Snapshot):
                event = replace(event, processes=tuple(replace(p, argv=(HOSTILE, *p.argv)) for p in event.processes))
            yield event

    texts = dict.fromkeys(("version", "package", "platform", "engine", "lab_version", "observer"), HOSTILE)
    fixture = {"contract": HOSTILE, "modelled_on": (HOSTILE,)}
    path = variant(FAILING, tmp_path, history=poison, fixture=fixture, image=HOSTILE, notes=(HOSTILE,), **texts)
    bundle = verify_bundle(path)
    gaps = Gaps(missing=(HOSTILE,), doubled=(HOSTILE,))
    for text in (render_markdown(bundle), issue_of(path), render_summary([bundle.result], gaps=gaps)):
        assert "@octocat" in text
        assert_inert_markdown(text)
    assert ET.fromstring(render_junit([bundle.result], gaps=gaps)).attrib["tests"] == "2"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([*"`|\\<>[]()*_&\n\r\t \0\x1b\ud800", "@me", "#1", "<b>", "http://a", "]]>"])))
def test_any_reason_stays_in_its_cell_and_its_element(parts):
    failed = replace(result(a="fail"), reason="".join(parts), version="".join(parts))
    summary = render_summary([failed])
    assert_inert_markdown(summary)
    assert [token.type for token in PARSER.parse(summary)].count("tr_open") == 4
    assert ET.fromstring(render_junit([failed])).attrib["failures"] == "1"


@pytest.mark.parametrize("filler", ["x", "\0", "`", "\U0001f600", "\u202e", "@a "])
def test_an_issue_fits_github_and_keeps_its_fields(tmp_path, filler):
    huge = filler * 6_000

    def swollen(history):
        yield from history[:-1]
        for number in range(30):
            asked = next(each for each in history if getattr(each, "command", None))
            yield replace(asked, request=100 + number, command=f"{number}{huge}", step=f"s{number}")
            yield Answered(step=f"s{number}", request=100 + number, action="run", outcome="exited", raw=huge)
            yield Noted(text=f"{number}{huge}")
        yield history[-1]

    checks = read_bundle(FAILING).fixture.checks
    many = tuple(replace(checks[-1], id=f"{'c' * 60}{number}") for number in range(60))
    path = variant(FAILING, tmp_path, history=swollen, fixture={"contract": huge, "checks": many}, platform=huge)
    title, body = issue_of(path).split("\n\n", 1)
    assert len(title) <= MAX_TITLE and "\n" not in title and len(body.encode()) <= MAX_BODY < 65_536
    assert re.findall(r"(?m)^(?:### |- \*\*(?=Version|Last|Platform))([\w ]+)", body) == [
        "Actual behavior", "Expected behavior", "Steps to reproduce", "Version", "Last good version", "Platform",
        "Additional information",
    ]  # fmt: skip
    assert len(in_view(f"{title}\n\n{body}")) <= 40
    assert_inert_markdown(body)


def test_a_summary_fits_github():
    results = [replace(result(f"f{number}", a="fail"), reason="\U0001f600" * 900) for number in range(1500)]
    summary = render_summary(results, gaps=Gaps(missing=("\U0001f600" * 900,) * 1500))
    assert len(summary.encode()) <= MAX_BYTES and "| acme 1.0 | 0 | 1500 |" in summary and "more." in summary
