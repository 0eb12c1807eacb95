"""The comparison page, in real Chromium."""

import pytest
from msgspec.structs import replace

from helpers.browser import browser, page  # noqa: F401
from helpers.bundles import FAILING, HOSTILE, LEAKED_PORT, PASSING, variant
from helpers.causes import FOLDER
from shellproof.shell.history import Answered, LabFailed, Snapshot
from shellproof.shell.report.page import entry_of, render_page
from shellproof.shell.results.merge import merge

CONTRAST = """element => {
  const canvas = document.createElement('canvas').getContext('2d', {willReadFrequently: true});
  const light = (...layers) => {
    for (const colour of layers) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(v => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const [own, under] = [element, element.parentNode].map(each => getComputedStyle(each));
  const [text, ground] = [light(own.color), light(under.backgroundColor, own.backgroundColor)];
  return Math.max(text / ground, ground / text);
}"""


def poison(history):
    for event in history:
        if isinstance(event, Answered):
            event = replace(event, raw=f"<!--<script>{HOSTILE}\n\u2028")
        elif isinstance(event, Snapshot):
            event = replace(event, processes=tuple(replace(p, argv=(HOSTILE, *p.argv)) for p in event.processes))
        yield event


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    acme, zeta = ({"adapter": name, "mode": None, "version": "1"} for name in ("acme", "zeta"))
    variant(FAILING, folder, fixture={"name": "a-tree"}, **acme)
    variant(PASSING, folder, fixture={"name": "a-tree"}, **zeta)
    variant(LEAKED_PORT, folder, fixture={"name": "b-port"}, **acme)
    variant(PASSING, folder, fixture={"name": "b-port"}, history=lambda h: (LabFailed(message="lost"), *h), **zeta)
    variant(PASSING, folder, fixture={"name": "c-mixed"}, **acme)
    variant(FAILING, folder, fixture={"name": "c-mixed"}, repeat=2, **acme)
    variant(PASSING, folder, fixture={"name": "c-mixed", "platform": "windows"}, **zeta)
    variant(
        FAILING, folder, fixture={"name": "hostile", "level": "strict", "contract": HOSTILE}, history=poison, **acme
    )
    merged = merge([folder], entry_of)
    (folder / "page.html").write_text(render_page(merged.results, merged.drawn, merged.gaps), encoding="utf-8")
    return (folder / "page.html").as_uri()


@pytest.fixture
def opened(page, address):  # noqa: F811
    """Offline. A request for anything else, or a complaint on the console, fails the test."""
    requests, complaints = [], []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(address)
    yield page
    assert set(requests) == {address} and not complaints


def shown(opened):
    return opened.locator(".fixture:visible .name").all_inner_texts()


def test_every_state_has_a_word_and_errors_stand_apart_from_scores(opened):
    assert opened.locator(".fixture td").all_inner_texts() == [
        "✗ fail", "✓ pass", "✗ fail", "! error", "≈ flaky 1/2", "– n/a", "✗ fail", "not run",
    ]  # fmt: skip
    assert opened.locator(".score").all_inner_texts() == ["0 of 4 pass", "1 of 1 pass"]
    assert opened.locator(".errors").all_inner_texts() == ["! 1 error"]


def test_filters(opened):
    opened.check("[value=error]")
    assert shown(opened) == ["b-port"]
    opened.select_option("#harness", label="acme 1")
    assert shown(opened) == [] and opened.is_visible("#nothing")
    opened.uncheck("[value=error]")
    opened.select_option("#level", "strict")
    assert shown(opened) == ["hostile"]
    opened.select_option("#level", "")
    opened.fill("#search", "MIXED")
    assert shown(opened) == ["c-mixed"] and opened.locator(".cell:visible").count() == 1
    assert opened.locator(".cell[tabindex='0']").is_visible()


def test_by_keyboard_alone(opened):
    def focus():
        return opened.evaluate("document.activeElement.ariaLabel")

    opened.keyboard.press("/")
    assert focus() == "Find a fixture"
    for _ in range(9):
        opened.keyboard.press("Tab")
    assert focus() == "a-tree on acme 1: fail"
    for key in ("ArrowRight", "ArrowDown", "ArrowDown", "ArrowDown", "Home", "Enter"):
        opened.keyboard.press(key)
    assert opened.inner_text("dialog h2") == "c-mixed on acme 1" and "fail" in opened.inner_text("dialog header .badge")
    opened.keyboard.press("Shift+Tab")
    opened.keyboard.press("ArrowUp")
    assert "pass" in opened.inner_text("dialog header .badge")
    opened.keyboard.press("Escape")
    assert not opened.is_visible("dialog") and focus() == "c-mixed on acme 1: flaky, 1 of 2 passed"


def test_the_timeline_shows_survivors_past_the_deadline_the_result_and_the_exit(opened):
    opened.click("[aria-label^='a-tree on acme']")
    marks = [opened.locator(f".rule.{kind}").bounding_box()["x"] for kind in ("deadline", "result", "exit")]
    assert marks == sorted(marks)
    survivors = opened.locator(".process.survivor")
    assert [text.split()[1] for text in survivors.all_inner_texts()] == ["child", "grandchild"]
    bar = survivors.last.locator(".bar").bounding_box()
    assert bar["x"] < marks[0] and bar["x"] + bar["width"] >= marks[2] - 1
    said, saw = opened.locator(".said"), opened.locator(".saw")
    assert "timed-out" in said.inner_text() and "2 processes running" in saw.inner_text()
    assert said.bounding_box()["y"] == saw.bounding_box()["y"]

    opened.reload()
    assert opened.inner_text("dialog h2") == "a-tree on acme 1"
    opened.keyboard.press("Escape")
    opened.click("[aria-label^='a-tree on zeta']")
    assert opened.locator(".process").count() >= 2 and opened.locator(".survivor").count() == 0
    opened.keyboard.press("Escape")
    opened.click("[aria-label^='b-port on acme']")
    assert "outlived the harness" in opened.inner_text(".port.survivor")


def test_hostile_text_is_shown_and_does_nothing(opened):
    opened.click("[aria-label^='hostile']")
    assert "</script><img src=x onerror=alert(1)>" in opened.inner_text(".said")
    assert "\\x1b[31m" in opened.inner_text(".saw")
    assert (opened.locator("img").count(), opened.locator("script").count()) == (0, 2)


def test_light_and_dark_differ_and_both_can_be_read(opened):
    grounds = []
    for scheme in ("light", "dark"):
        opened.emulate_media(color_scheme=scheme)
        grounds.append(opened.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert min(cell.evaluate(CONTRAST) for cell in opened.locator(".cell").all()) >= 4.5
    opened.select_option("#theme", "light")
    assert grounds[1] != grounds[0] == opened.evaluate("getComputedStyle(document.body).backgroundColor")


def test_a_phone_needs_no_sideways_scrolling_but_in_the_matrix(opened):
    opened.set_viewport_size({"width": 390, "height": 800})
    opened.click("[aria-label^='a-tree on acme']")
    for selector in ("html", "dialog"):
        assert opened.locator(selector).evaluate("element => element.scrollWidth <= element.clientWidth"), selector


def test_failures_can_be_grouped_by_cause(page, cli, tmp_path):  # noqa: F811
    cli("report", FOLDER, "--format", "html", "-o", "causes.html")
    page.goto((tmp_path / "causes.html").as_uri())
    assert page.locator("#matrix .cell.design").all_inner_texts() == ["◇ by design"] * 2
    page.check("#by-cause")
    titles = page.locator(".group h2").all_inner_texts()
    assert titles[0].startswith("A daemon leaves") and titles[0].endswith("2 failures") and "By design" in titles[-1]
    assert not page.is_visible("#matrix")
    page.fill("#search", "detached-server")
    page.locator(".group:not([hidden]) button:not([hidden])").click()
    assert "left the process group with" in page.inner_text("dialog")
