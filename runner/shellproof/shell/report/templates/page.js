"use strict";
// Text from a harness reaches the page only as text nodes and attribute values, never as markup.
const SIGNS = { pass: "✓", partial: "◐", fail: "✗", unsupported: "–", error: "!", design: "◇" };
const MARKS = { deadline: ["▼", "deadline"], result: ["◆", "result"], exit: ["■", "harness exit"] };
const byId = (id) => document.getElementById(id);
const matrix = byId("matrix");
const dialog = byId("result");
const form = byId("filters");
const rows = [...matrix.querySelectorAll(".fixture")];
const heads = [...matrix.tHead.rows[0].cells].slice(1);
const cells = [...matrix.querySelectorAll(".cell")];
const cellAtLine = new Map(cells.map((cell) => [cell.dataset.line, cell]));
const FAULTS_AT_FIRST = 5;
let lines = null;
// The matrix's one stop for the Tab key.
let current = null;
// The cell and the repeat that the dialog shows.
let opened = null;

function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function styled(node, style, title) {
  Object.assign(node.style, style);
  if (title) node.title = title;
  return node;
}

const seconds = (t) => `${t.toFixed(2)} s`;
const counted = (count, what) => `${count} ${what}${count === 1 ? "" : "s"}`;
const prose = (parts) => el("span", "", ...parts.map((part, index) => (index % 2 ? el("code", "", part) : part)));
const badge = (verdict, word = { design: "fail, by design", partial: "pass, in part" }[verdict] ?? verdict) =>
  el("span", `badge ${verdict}`, `${SIGNS[verdict]} ${word}`);
const section = (title, ...children) => el("section", "", title && el("h3", "", title), ...children);
const leftOut = (count, what) => count && el("p", "quiet", `${count} more ${what} are in the bundle.`);

const fixFor = (page) => document.querySelector(`template[data-page="${page}"]`).content.cloneNode(true);

// The three views

const shownCells = (row) => [...row.querySelectorAll("td:not([hidden]) > .cell")];
const hasState = (cell, state) => cell.dataset.state === state || (state === "error" && cell.dataset.errors !== "0");

function makeCurrent(cell) {
  if (current) current.tabIndex = -1;
  current = cell;
  if (cell) cell.tabIndex = 0;
}

function filter() {
  const words = byId("search").value.toLowerCase().replaceAll("`", "").split(/\s+/);
  const [harness, topic, level] = [byId("harness").selectedIndex, byId("topic").value, byId("level").value];
  const states = new FormData(form).getAll("with");
  const isFound = (row, more) => {
    const text = `${row.cells[0].textContent} ${more}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const isChosen = (cell) => !states.length || states.some((state) => hasState(cell, state));
  for (const row of [matrix.tHead.rows[0], ...rows]) {
    [...row.cells].forEach((cell, index) => (cell.hidden = Boolean(harness && index && index !== harness)));
  }
  const matching = rows.filter(
    (row) =>
      (!level || row.parentNode.dataset.level === level) &&
      (!topic || row.dataset.topic === topic) &&
      (isFound(row, "") || shownCells(row).some((cell) => isFound(row, cell.dataset.words))),
  );
  // A chip counts what it would show, so the other chips don't change it.
  const candidates = matching.flatMap(shownCells);
  for (const chip of form.querySelectorAll(".chip")) {
    chip.querySelector("b").textContent = candidates.filter((cell) => hasState(cell, chip.control.value)).length;
  }
  const shown = matching.filter((row) => !states.length || shownCells(row).some(isChosen));
  for (const row of rows) row.hidden = !shown.includes(row);
  for (const body of matrix.tBodies) body.hidden = !body.querySelector(".fixture:not([hidden])");
  byId("shown").value = shown.length < rows.length ? `${shown.length} of ${rows.length} fixtures` : "";
  byId("nothing").hidden = shown.length > 0;
  const view = form.elements.view.value;
  for (const [id, name] of [["answers", ""], ["grid", "matrix"], ["causes", "causes"]]) byId(id).hidden = name !== view;

  for (const fault of document.querySelectorAll(".fault")) {
    filterFault(fault, (cell) => isChosen(cell) && isFound(cell.closest("tr"), `${fault.dataset.words} ${cell.dataset.words}`));
  }
  byId("causes").querySelector(".none").hidden = Boolean(byId("causes").querySelector(".fault:not([hidden])"));
  const narrowed = shown.length < rows.length || states.length > 0 || words.some(Boolean);
  for (const card of byId("answers").children) {
    const column = Number(card.dataset.column);
    const own = shown.map((row) => row.cells[column + 1].querySelector(".cell"));
    card.hidden = heads[column].hidden;
    const judged = [heads[column], card].map((place) => drawTally(place.querySelector(".tally"), own))[0];
    const none = card.querySelector(".none");
    none.hidden = Boolean(card.querySelector(".fault:not([hidden])"));
    none.textContent = !judged ? "Nothing was judged." : narrowed ? "No fault matches." : "These runs show no fault.";
    foldCard(card);
  }
  if (!current || current.closest(":is(tr, td)[hidden]")) makeCurrent(shown.flatMap(shownCells)[0]);
}

function filterFault(fault, matches) {
  const buttons = [...fault.querySelectorAll("[data-opens]")];
  const cellOf = (button) => cellAtLine.get(button.dataset.opens);
  for (const button of buttons) {
    button.hidden = Boolean(cellOf(button).closest(":is(tr, td)[hidden]")) || !matches(cellOf(button));
  }
  for (const row of fault.querySelectorAll(".members")) row.hidden = !row.querySelector("button:not([hidden])");
  const shown = buttons.filter((button) => !button.hidden).map(cellOf);
  const names = new Set(shown.map((cell) => heads[cell.parentNode.cellIndex - 1].children[0].textContent));
  fault.querySelector(".count").textContent = fault.closest(".card")
    ? counted(shown.length, "fixture")
    : `${counted(shown.length, "result")}: ${[...names].join(", ")}`;
  fault.hidden = !shown.length;
}

function foldCard(card) {
  const faults = [...card.querySelectorAll(".fault:not([hidden])")];
  const extra = card.classList.contains("whole") ? [] : faults.slice(FAULTS_AT_FIRST);
  for (const fault of faults) fault.classList.toggle("extra", extra.includes(fault));
  Object.assign(card.querySelector(".more"), { hidden: !extra.length, textContent: `Show ${extra.length} more` });
}

// `own` has a harness's cell, or null, for each fixture that is shown. Returns how many were judged.
function drawTally(tally, own) {
  const count = (state) => own.filter((cell) => (cell?.dataset.state ?? "absent") === state).length;
  const passed = count("pass") + count("partial");
  const judged = passed + count("fail") + count("design") + count("flaky");
  const errors = own.reduce((sum, cell) => sum + Number(cell?.dataset.errors ?? 0), 0);
  // The bar stands for every fixture that is shown, so only a harness that passes them all fills it.
  const shares = ["pass", "partial", "flaky", "design", "fail"].filter(count);
  const share = (state) => styled(el("span", state), { width: `${(100 * count(state)) / own.length}%` });
  tally.querySelector(".shares").replaceChildren(...shares.map(share));
  tally.querySelector(".score").textContent = judged ? `${passed} of ${judged} pass` : "no score";
  const remarks = [
    count("absent") && el("span", "unrun", `ran only ${own.length - count("absent")} of ${own.length}`),
    count("partial") && el("span", "", `${count("partial")} in part`),
    count("unsupported") && el("span", "", `${count("unsupported")} n/a`),
    errors && el("span", "errors", `! ${counted(errors, "error")}`),
  ];
  tally.querySelector(".remarks").replaceChildren(...remarks.filter(Boolean));
  return judged;
}

function neighbour(cell, key) {
  const row = cell.closest("tr");
  const across = shownCells(row);
  const down = rows.filter((each) => !each.hidden).map((each) => each.cells[cell.parentNode.cellIndex]);
  const column = down.map((each) => each.querySelector(".cell")).filter(Boolean);
  const [x, y] = [across.indexOf(cell), column.indexOf(cell)];
  return {
    ArrowLeft: across[x - 1] ?? cell,
    ArrowRight: across[x + 1] ?? cell,
    ArrowUp: column[y - 1] ?? cell,
    ArrowDown: column[y + 1] ?? cell,
    PageUp: column[Math.max(y - 10, 0)],
    PageDown: column[y + 10] ?? column.at(-1),
    Home: across[0],
    End: across.at(-1),
  }[key];
}

// One result

function ticks(end) {
  const power = 10 ** Math.floor(Math.log10(end / 6));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => end / each <= 7);
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, index) => Number((index * step).toPrecision(6)));
}

function timeline(chart) {
  const end = Math.max(chart.end, ...chart.marks.map((mark) => mark[1]), 0.01);
  const at = (t) => `${(100 * t) / end}%`;
  // A narrow screen shows the note in the label, where a wide one shows it on the track.
  const lane = (className, label, note, ...parts) =>
    el("div", `lane ${className}`, el("span", "label", label, note && el("span", "note", ` – ${note}`)), el("div", "track", ...parts));
  const spoken = (node, words) => {
    Object.assign(node, { role: "img", ariaLabel: words, title: words });
    return node;
  };
  const rules = el("div", "rules");
  const markLanes = [];
  for (const [kind, [sign, name]] of Object.entries(MARKS)) {
    const marks = chart.marks.filter((mark) => mark[0] === kind);
    if (!marks.length) continue;
    const drawn = marks.map(([, t, label]) => {
      rules.append(styled(el("div", `rule ${kind}`), { left: at(t), top: `calc(${markLanes.length} * var(--lane))` }));
      // Several labels in one lane would cover each other.
      const words = marks.length === 1 && el("span", "", `${label}, at ${seconds(t)}`);
      return styled(el("span", t > end / 2 ? "mark late" : "mark", sign, words), { left: at(t) }, label);
    });
    const words = marks.map(([, t, label]) => `${label} at ${seconds(t)}`).join("; ");
    const note = marks.length === 1 && `${marks[0][2]}, at ${seconds(marks[0][1])}`;
    markLanes.push(spoken(lane(`marks ${kind}`, `${sign} ${name}`, note, ...drawn), `${name}: ${words}`));
  }
  const barLanes = chart.bars.map((bar) => {
    const note = bar.survivor ? `${bar.survivor} ▸` : bar.kind === "request" && bar.hint;
    // Words that don't fit in their bar stand beside it, where there is room.
    const fits = (bar.end - bar.start) / end > 0.3;
    const place = fits ? "within" : bar.end < end * 0.65 ? "after" : "before";
    const shape = el("div", "bar", note && el("span", place, note));
    styled(shape, { left: at(bar.start), width: at(bar.end - bar.start) });
    const drawn = lane(bar.kind + (bar.survivor ? " survivor" : ""), (bar.survivor ? "⚠ " : "") + bar.label, note, shape);
    styled(drawn.firstChild, { paddingLeft: `${(bar.depth ?? 0) * 0.6}rem` });
    const words = [bar.label, `${seconds(bar.start)} to ${seconds(bar.end)}`, bar.survivor, bar.hint];
    return spoken(drawn, words.filter(Boolean).join("; "));
  });
  const axis = lane("axis", "", "", ...ticks(end).map((t) => styled(el("span", "tick", `${t} s`), { left: at(t) })));
  axis.ariaHidden = "true";
  return el("div", "timeline", rules, ...markLanes, ...barLanes, axis);
}

function exchange(each) {
  const part = (className, title, words, block) =>
    el("div", className, title && el("h3", "", title), el("p", "", words), block && el("pre", "", block));
  return el(
    "div",
    "exchange",
    part("asked", "", el("b", "", each.request), each.command),
    part("said", "The harness said", prose(each.said), each.raw),
    part("saw", "The host saw", each.saw, each.tree),
  );
}

function checks(list) {
  const row = (tag, cells) => el("tr", "", ...cells.map((cell) => el(tag, "", cell)));
  const body = list.map(([id, verdict, reached, expected, observed]) =>
    row("td", [reached ? badge(verdict) : badge("unsupported", "not reached"), id, prose(expected), prose(observed)]),
  );
  return el("table", "checks", row("th", ["Verdict", "Check", "Expected", "Observed"]), ...body);
}

function explanation(run, cell) {
  const labelled = (label, ...parts) => el("p", "", el("b", "", `${label}: `), ...parts);
  const choice = ([id, why, source]) =>
    labelled(run.byDesign ? "By design" : `By design (only ${id})`, prose(why), el("span", "quiet", " Source: ", prose(source)));
  const link = ([name, href]) => Object.assign(el("a", "", name), { href, rel: "noreferrer" });
  const confirmed = run.confirmed.length ? run.confirmed : [["no confirmation is recorded"]];
  return [
    cell.dataset.state === "flaky" && labelled("Flaky", cell.ariaLabel.split(": flaky, ").at(-1)),
    run.unjudged && labelled("Not judged", prose(run.unjudged)),
    ...run.causes.map(([text]) => labelled("Cause", prose(text))),
    ...run.choices.map(choice),
    run.history && labelled("History", run.history),
    ...run.reports.map((report) => labelled("Related report", link(report))),
    ...(run.verdict === "fail" && !run.byDesign ? confirmed : []).map((how) => labelled("Outside the lab", prose(how))),
  ];
}

function draw(cell, runs, index) {
  const run = runs[index];
  const { chart } = run;
  const [fixture, contract] = cell.closest("tr").cells[0].children;
  const head = heads[cell.parentNode.cellIndex - 1];
  const harness = `${head.children[0].textContent} ${head.children[1].textContent}`;
  const title = el("h2", "", fixture.textContent, el("span", "quiet", ` on ${harness}`));
  title.id = "result-title";
  const close = Object.assign(el("button", "plain", "Close"), { autofocus: true, onclick: () => dialog.close() });
  const options = runs.map((each, position) => el("option", "", `Run ${position + 1}: ${each.verdict}`));
  const picker = Object.assign(el("select", "", ...options), { selectedIndex: index, ariaLabel: "Run" });
  picker.onchange = () => {
    openCell(cell, picker.selectedIndex);
    dialog.querySelector("select").focus();
    remember();
  };
  const tone = run.byDesign ? "design" : run.unjudged ? "partial" : run.verdict;
  const fixes = run.byDesign ? [] : [...new Set(run.causes.map(([, page]) => page))];
  const reason = el("p", `reason ${tone}`, run.symptom && el("b", "symptom", run.symptom), prose(run.reason));
  const sections = [
    el("header", "", badge(tone), title, runs.length > 1 && picker, close),
    section("", el("p", "", ...contract.cloneNode(true).childNodes), reason, ...explanation(run, cell)),
    chart.bars.length &&
      section(
        "Timeline",
        timeline(chart),
        leftOut(chart.bars_left_out, "processes"),
        el("p", "quiet", `The harness left running: ${run.left}.`),
      ),
    ...fixes.map((page) => section("", fixFor(page))),
    chart.requests.length &&
      section("Said and seen", ...chart.requests.map(exchange), leftOut(chart.requests_left_out, "requests")),
    section("Checks", checks(run.checks)),
    section("Reproduce", el("pre", "", run.reproduce)),
    section("Setup", el("dl", "", ...run.facts.flatMap(([name, text]) => [el("dt", "", name), el("dd", "", prose(text))]))),
  ];
  dialog.replaceChildren(...sections.filter(Boolean));
}

function openCell(cell, index) {
  lines ??= byId("data").textContent.split("\n");
  const runs = JSON.parse(lines[cell.dataset.line]);
  if (!runs[index]) index = Math.max(0, runs.findIndex((run) => run.verdict === "fail"));
  draw(cell, runs, index);
  if (opened) opened.cell.ariaExpanded = null;
  opened = { cell, run: runs.length > 1 && index + 1 };
  if (!cell.closest(":is(tr, td)[hidden]")) makeCurrent(cell);
  cell.ariaExpanded = "true";
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

// The address, which is `#FIXTURE/HARNESS/VERSION?FILTERS`. It holds all that a link or Back must restore.

function pathOf(cell) {
  const head = heads[cell.parentNode.cellIndex - 1];
  const names = [cell.closest("tr").querySelector(".name"), head.children[0], head.children[1]];
  return names.map((node) => encodeURIComponent(node.textContent)).join("/");
}

// A word that is typed is one step for Back, and not one for each letter.
function remember(typing = false) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  if (dialog.open && opened.run) query.set("run", opened.run);
  const address = `${dialog.open ? pathOf(opened.cell) : ""}${query.size ? `?${query}` : ""}`;
  if (address === location.hash.slice(1)) return;
  history[typing && history.state?.typing ? "replaceState" : "pushState"]({ typing }, "", `#${address}`);
}

function followAddress() {
  const [path, rest] = location.hash.slice(1).split("?");
  const query = new URLSearchParams(rest);
  form.reset();
  for (const field of form.querySelectorAll("[name]")) {
    const values = query.getAll(field.name);
    if (!values.length) continue;
    if (field.type === "checkbox") field.checked = values.includes(field.value);
    else if (field.type === "radio") field.checked ||= values[0] === field.value;
    else if (!field.options || [...field.options].some((option) => option.value === values[0])) field.value = values[0];
  }
  filter();
  const cell = path && cells.find((each) => pathOf(each) === path);
  // The results come after this script, and may still be loading.
  if (cell && document.readyState !== "loading") openCell(cell, Number(query.get("run")) - 1);
  else if (dialog.open) {
    // The address is right already, and closing must add no step to the history.
    opened.cell.ariaExpanded = null;
    opened = null;
    dialog.close();
  }
}

// A browser may refuse a file or a private window its storage. The theme then lasts as long as the page.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function useTheme(theme) {
  if ([...byId("theme").options].some((option) => option.value === theme)) byId("theme").value = theme;
  document.documentElement.style.colorScheme = byId("theme").value;
}

document.addEventListener("click", (event) => {
  const cell = event.target.closest(".cell") ?? cellAtLine.get(event.target.dataset.opens);
  if (cell && document.readyState !== "loading") {
    openCell(cell);
    remember();
  } else if (event.target.matches(".more")) {
    const card = event.target.closest(".card");
    const next = card.querySelector(".extra:not([hidden]) > summary");
    card.classList.add("whole");
    foldCard(card);
    next.focus();
  }
});
// The advice is long, and many faults share it, so each gets its copy only when it is opened.
document.addEventListener(
  "toggle",
  (event) => {
    const place = event.target.querySelector("[data-fix]:empty");
    place?.append(fixFor(place.dataset.fix));
  },
  true,
);
matrix.addEventListener("keydown", (event) => {
  const next = event.target.matches(".cell") && !event.altKey && neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  makeCurrent(next);
  next.focus();
});
dialog.addEventListener("click", (event) => {
  if (event.clientX < dialog.getBoundingClientRect().left && event.target === dialog) dialog.close();
});
dialog.addEventListener("close", () => {
  // The event comes late, and another cell may be open by then.
  if (dialog.open || !opened) return;
  opened.cell.ariaExpanded = null;
  opened = null;
  remember();
  if (document.activeElement === document.body) current?.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || dialog.open || event.target.matches("#search")) return;
  event.preventDefault();
  byId("search").focus();
});
form.addEventListener("input", (event) => {
  filter();
  remember(event.target.matches("#search"));
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("theme").addEventListener("change", (event) => {
  useTheme(event.target.value);
  withStorage((storage) => storage.setItem("shellproof-theme", event.target.value));
});
addEventListener("popstate", followAddress);
addEventListener("DOMContentLoaded", followAddress);
useTheme(withStorage((storage) => storage.getItem("shellproof-theme")));
followAddress();
