"""The comparison page, in real Chromium."""

import pytest
from msgspec.structs import replace

from helpers.browser import browser, page  # noqa: F401
from helpers.bundles import FAILING, HOSTILE, LEAKED_PORT, PASSING, variant
from helpers.causes import FOLDER, pass_in_part
from shellproof.shell.history import Answered, LabFailed, Snapshot
from shellproof.shell.report.page import entry_of, render_page
from shellproof.shell.results.merge import merge
from shellproof.shell.verdicts.baseline import Known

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

# Opens every result, and names those with a part of the timeline that is outside the dialog or doesn't fit its box.
CUT_OFF = """() => [...document.querySelectorAll('.cell')].filter(cell => {
  cell.click();
  const frame = result.getBoundingClientRect();
  const parts = [...result.querySelectorAll('.timeline *')].filter(part => part.checkVisibility());
  const outside = ({left, right}) => left < frame.left || right > frame.right;
  const clipped = part => innerWidth < 700 && part.matches('.label') && part.scrollWidth > part.clientWidth;
  return !parts.length || result.scrollWidth > result.clientWidth
    || parts.some(part => outside(part.getBoundingClientRect()) || clipped(part));
}).map(cell => cell.ariaLabel)"""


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
    page.goto(f"{address}#?view=matrix")
    yield page
    assert set(requests) == {address} and not complaints


def shown(opened):
    return opened.locator(".fixture:visible .name").all_inner_texts()


def test_every_state_has_a_word_and_errors_stand_apart_from_scores(opened):
    assert opened.locator(".fixture td").all_inner_texts() == [
        "✗ fail", "✓ pass", "✗ fail", "! error", "≈ flaky 1/2", "– n/a", "✗ fail", "not run",
    ]  # fmt: skip
    assert opened.locator("#matrix .score").all_inner_texts() == ["0 of 4 pass", "1 of 1 pass"]
    assert opened.locator("#matrix .errors").all_inner_texts() == ["! 1 error"]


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
    assert focus() == "Find a fixture or a cause"
    for _ in range(10):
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


@pytest.fixture(scope="module")
def real_address(tmp_path_factory):
    """Real failures, and a harness `zeta` that passes only a few fixtures: in full, in part, and by luck."""
    folder = tmp_path_factory.mktemp("real")
    zeta = {"adapter": "zeta", "mode": None, "version": "1", "shipped": False}
    pass_in_part(folder, **zeta)
    variant(PASSING, folder, **zeta)
    for repeat in (1, 2, 3):
        variant(PASSING, folder, fixture={"name": "lucky"}, repeat=repeat, **zeta)
    merged = merge([FOLDER, folder], entry_of)
    baseline = {"zeta": Known(flaky={"lucky": ("tree-gone",)})}
    (folder / "page.html").write_text(
        render_page(merged.results, merged.drawn, merged.gaps, baseline), encoding="utf-8"
    )
    return (folder / "page.html").as_uri()


@pytest.fixture(params=[(360, 700), (1280, 800)], ids=["phone", "laptop"])
def real(request, page, real_address):  # noqa: F811
    page.set_viewport_size(dict(zip(("width", "height"), request.param, strict=True)))
    page.goto(real_address)
    return page


def card(real, name):
    return real.locator(".card", has=real.locator("h2", has_text=name))


def fits(real, selector):
    return real.locator(selector).evaluate("element => element.scrollWidth <= element.clientWidth")


def test_it_opens_on_what_goes_wrong_and_scores_follow_the_filters(real):
    claude, zeta = card(real, "claude-code"), card(real, "zeta")
    assert real.locator(".card h2").first.inner_text() == "claude-code 2.1.358" and not real.is_visible("#matrix")
    assert claude.locator(".title").all_inner_texts() == [
        "A command that reads stdin hangs", "A daemon keeps running after its command is ended",
    ]  # fmt: skip
    assert zeta.locator(".score").inner_text() == "2 of 3 pass" and fits(real, "html")
    assert zeta.locator(".remarks > *").all_inner_texts() == ["ran only 3 of 17", "1 in part"]
    filled = zeta.locator(".shares").evaluate(
        "bar => [...bar.children].map(part => part.offsetWidth / bar.offsetWidth)"
    )
    assert sum(filled) == pytest.approx(3 / 17, abs=0.02)

    real.select_option("#topic", "timeout")
    assert claude.locator(".title:visible").all_inner_texts() == ["A daemon keeps running after its command is ended"]
    assert zeta.locator(".score").inner_text() == "1 of 1 pass" and zeta.locator(".unrun").inner_text().endswith(
        "1 of 4"
    )
    real.select_option("#topic", "")
    real.check("#by-fixture")
    assert real.locator(".cell:is(.partial, .flaky)").all_inner_texts() == ["≈ flaky 3/3", "◐ in part"]
    assert real.locator(".chip b").all_inner_texts() == ["1", "1", "15", "2", "1", "0", "0"]
    real.fill("#search", "timeout-")
    assert real.locator(".chip b").all_inner_texts() == ["1", "0", "4", "0", "0", "0", "0"]
    assert real.locator("#matrix .score").all_inner_texts()[:2] == ["no score", "0 of 1 pass"]


def test_causes_are_found_grouped_and_explained_in_place(real):
    real.check("#by-cause")
    groups = real.locator("#causes .fault:visible")
    assert "hangs" in groups.first.inner_text() and "by design" in groups.last.inner_text()
    real.fill("#search", "daemonized")
    assert groups.locator(".count").all_inner_texts() == ["2 results: claude-code, swe-rex+session"]
    groups.locator(".title").click()
    assert "A subreaper for each command" in groups.locator(".fix").inner_text() and fits(real, "#causes")
    real.check("#by-fixture")
    # Neither the name nor the contract of that fixture has this word.
    real.fill("#search", "setsid group")
    assert shown(real) == ["stop-detached-server"]
    real.locator(".cell:visible").click()
    text = real.inner_text("dialog")
    assert "A subreaper for each command" in text and "docs/causes" not in text and "`" not in text
    assert "setsid" in real.locator("dialog p:has-text('Cause:') code").all_inner_texts()


def test_names_stay_in_view_and_no_timeline_is_cut_off(real):
    real.check("#by-fixture")
    real.evaluate("for (const box of [grid, document.scrollingElement]) box.scrollTo(0, 1e6)")
    assert real.evaluate("grid.scrollTop") > 50 and "`" not in real.inner_text("#matrix")
    name, last = (
        real.locator(each).first.bounding_box() for each in ("thead .name", "#matrix tbody:last-child tr:last-child")
    )
    assert 0 <= name["y"] < last["y"] < real.viewport_size["height"] and fits(real, "html")
    assert real.evaluate(CUT_OFF) == []


def test_a_link_back_and_forward_restore_the_view_and_the_theme_is_kept(real):
    def view():
        return real.evaluate(
            "[filters.elements.view.value, search.value, result.open && result.querySelector('select').selectedIndex]"
        )

    real.check("#by-fixture")
    real.locator("#search").press_sequentially("luck")
    real.locator(".cell:visible").click()
    assert "3 of 3 passed, flaky in the baseline" in real.inner_text("dialog")
    real.select_option("dialog select", index=2)
    link = real.url
    real.keyboard.press("Escape")
    real.wait_for_url("**/page.html#?*")
    steps = [["", "", False], ["matrix", "", False], *(["matrix", "luck", run] for run in (False, 0, 2, False))]
    for move, expected in ((real.go_back, steps[-2::-1]), (real.go_forward, steps[1:])):
        for step in expected:
            move()
            assert repr(view()) == repr(step)

    real.select_option("#theme", "dark")
    real.goto("about:blank")
    real.goto(link)
    assert view() == ["matrix", "luck", 2] and shown(real) == ["lucky"]
    assert real.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"


def test_an_old_link_opens_its_result_and_a_bad_one_does_no_harm(opened, address):
    opened.goto(f"{address}#c-mixed/acme/1")
    assert opened.inner_text("dialog h2") == "c-mixed on acme 1"
    opened.goto(f"{address}#c-mixed/acme/1?run=99&view=x&harness=x&with=x&level=%")
    assert opened.input_value("dialog select") == "Run 2: fail" and opened.locator(".card:visible").count() == 2
