"use strict";
// Text from a harness reaches the page only as text nodes and attribute values, never as markup.
const SIGNS = { pass: "✓", fail: "✗", unsupported: "–", error: "!", design: "◇" };
const MARKS = { deadline: ["▼", "deadline"], result: ["◆", "result"], exit: ["■", "harness exit"] };
const byId = (id) => document.getElementById(id);
const matrix = byId("matrix");
const dialog = byId("result");
const rows = [...matrix.querySelectorAll(".fixture")];
let lines = null;
let current = null;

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
const badge = (verdict, word = verdict === "design" ? "fail, by design" : verdict) =>
  el("span", `badge ${verdict}`, `${SIGNS[verdict]} ${word}`);
const section = (title, ...children) => el("section", "", title && el("h3", "", title), ...children);
const leftOut = (count, what) => count && el("p", "quiet", `${count} more ${what} are in the bundle.`);

// The matrix

const shownCells = (row) => [...row.querySelectorAll("td:not([hidden]) > .cell")];

function makeCurrent(cell) {
  if (current) current.tabIndex = -1;
  current = cell;
  if (cell) cell.tabIndex = 0;
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const [harness, level] = [Number(byId("harness").value), byId("level").value];
  const states = [...document.querySelectorAll(".chip :checked")].map((box) => box.value);
  for (const row of [matrix.tHead.rows[0], ...rows]) {
    [...row.cells].forEach((cell, index) => (cell.hidden = Boolean(harness && index && index !== harness)));
  }
  for (const row of rows) {
    const text = row.cells[0].textContent.toLowerCase();
    const hasState = (cell) => states.some((state) => cell.dataset.state.includes(state));
    row.hidden = !(
      words.every((word) => text.includes(word)) &&
      (!level || row.parentNode.dataset.level === level) &&
      (!states.length || shownCells(row).some(hasState))
    );
  }
  for (const body of matrix.tBodies) body.hidden = !body.querySelector(".fixture:not([hidden])");
  const shown = rows.filter((row) => !row.hidden);
  byId("shown").value = shown.length < rows.length ? `${shown.length} of ${rows.length} fixtures` : "";
  byId("nothing").hidden = shown.length > 0;
  filterGroups();
  if (!current || current.closest("[hidden]")) makeCurrent(shown.flatMap(shownCells)[0]);
}

const cellOf = (button) => matrix.querySelector(`.cell[data-line="${button.dataset.opens}"]`);

// The groups show the same cells as the filtered matrix.
function filterGroups() {
  document.body.classList.toggle("by-cause", byId("by-cause").checked);
  if (!byId("by-cause").checked) return;
  for (const group of byId("causes").children) {
    for (const button of group.querySelectorAll("button")) button.hidden = Boolean(cellOf(button).closest("[hidden]"));
    for (const row of group.querySelectorAll(".members")) row.hidden = !row.querySelector("button:not([hidden])");
    const count = group.querySelectorAll("button:not([hidden])").length;
    group.querySelector(".count").textContent = `${count} ${count === 1 ? "failure" : "failures"}`;
    group.hidden = !count;
  }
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
  const lane = (className, label, ...parts) =>
    el("div", `lane ${className}`, el("span", "label", label), el("div", "track", ...parts));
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
      rules.append(styled(el("div", `rule ${kind}`), { left: at(t), top: `${markLanes.length * 1.6}rem` }));
      // Several labels in one lane would cover each other.
      const words = marks.length === 1 && el("span", "", `${label}, at ${seconds(t)}`);
      return styled(el("span", t > end / 2 ? "mark late" : "mark", sign, words), { left: at(t) }, label);
    });
    const words = marks.map(([, t, label]) => `${label} at ${seconds(t)}`).join("; ");
    markLanes.push(spoken(lane(`marks ${kind}`, `${sign} ${name}`, ...drawn), `${name}: ${words}`));
  }
  const barLanes = chart.bars.map((bar) => {
    const note = bar.survivor ? `${bar.survivor} ▸` : bar.kind === "request" && bar.hint;
    // Words that don't fit in their bar stand beside it, where there is room.
    const fits = (bar.end - bar.start) / end > 0.3;
    const place = fits ? "within" : bar.end < end * 0.65 ? "after" : "before";
    const shape = el("div", "bar", note && el("span", place, note));
    styled(shape, { left: at(bar.start), width: at(bar.end - bar.start) });
    const drawn = lane(bar.kind + (bar.survivor ? " survivor" : ""), (bar.survivor ? "⚠ " : "") + bar.label, shape);
    styled(drawn.firstChild, { paddingLeft: `${(bar.depth ?? 0) * 0.6}rem` });
    const words = [bar.label, `${seconds(bar.start)} to ${seconds(bar.end)}`, bar.survivor, bar.hint];
    return spoken(drawn, words.filter(Boolean).join("; "));
  });
  const axis = lane("axis", "", ...ticks(end).map((t) => styled(el("span", "tick", `${t} s`), { left: at(t) })));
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
    part("said", "The harness said", each.said, each.raw),
    part("saw", "The host saw", each.saw, each.tree),
  );
}

function checks(list) {
  const row = (tag, cells) => el("tr", "", ...cells.map((cell) => el(tag, "", cell)));
  const body = list.map(([id, verdict, reached, expected, observed]) =>
    row("td", [reached ? badge(verdict) : badge("unsupported", "not reached"), id, expected, observed]),
  );
  return el("table", "checks", row("th", ["Verdict", "Check", "Expected", "Observed"]), ...body);
}

function draw(cell, runs, index) {
  const run = runs[index];
  const { chart } = run;
  const [fixture, contract] = [...cell.closest("tr").cells[0].children].map((node) => node.textContent);
  const head = matrix.tHead.rows[0].cells[cell.parentNode.cellIndex];
  const harness = `${head.children[0].textContent} ${head.children[1].textContent}`;
  const title = Object.assign(el("h2", "", fixture, el("span", "quiet", ` on ${harness}`)), { id: "result-title" });
  const close = Object.assign(el("button", "plain", "Close"), { autofocus: true, onclick: () => dialog.close() });
  const options = runs.map((each, position) => el("option", "", `Run ${position + 1}: ${each.verdict}`));
  const picker = Object.assign(el("select", "", ...options), { selectedIndex: index, ariaLabel: "Run" });
  picker.onchange = () => {
    draw(cell, runs, picker.selectedIndex);
    dialog.querySelector("select").focus();
  };
  const tone = run.byDesign ? "design" : run.verdict;
  const causes = run.causes.map(([id, text, page]) => {
    const fix = !run.byDesign && el("span", "quiet", " How to fix it: ", el("code", "", `shellproof show ${id}`), `, or ${page}`);
    return el("p", "", el("b", "", "Cause: "), text, fix);
  });
  const choices = run.choices.map(([id, why, source]) =>
    el("p", "", el("b", "", run.byDesign ? "By design: " : `By design (only ${id}): `), why, el("span", "quiet", ` Source: ${source}`)),
  );
  const sections = [
    el("header", "", badge(tone), title, runs.length > 1 && picker, close),
    section("", el("p", "", contract), el("p", `reason ${tone}`, run.reason), ...causes, ...choices),
    chart.bars.length &&
      section(
        "Timeline",
        timeline(chart),
        leftOut(chart.bars_left_out, "processes"),
        el("p", "quiet", `The harness left running: ${run.left}.`),
      ),
    chart.requests.length &&
      section("Said and seen", ...chart.requests.map(exchange), leftOut(chart.requests_left_out, "requests")),
    section("Checks", checks(run.checks)),
    section("Reproduce", el("pre", "", run.reproduce)),
    section("Setup", el("dl", "", ...run.facts.flatMap(([name, text]) => [el("dt", "", name), el("dd", "", text)]))),
  ];
  dialog.replaceChildren(...sections.filter(Boolean));
}

function addressOf(cell) {
  const head = matrix.tHead.rows[0].cells[cell.parentNode.cellIndex];
  const names = [cell.closest("tr").querySelector(".name"), head.children[0], head.children[1]];
  return `#${names.map((node) => encodeURIComponent(node.textContent)).join("/")}`;
}

function openCell(cell) {
  lines ??= byId("data").textContent.split("\n");
  const runs = JSON.parse(lines[cell.dataset.line]);
  draw(cell, runs, Math.max(0, runs.findIndex((run) => run.verdict === "fail")));
  makeCurrent(cell);
  cell.ariaExpanded = "true";
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  history.replaceState(null, "", addressOf(cell));
}

function followAddress() {
  const cell = location.hash && [...matrix.querySelectorAll(".cell")].find((each) => addressOf(each) === location.hash);
  if (cell) openCell(cell);
}

matrix.addEventListener("click", (event) => {
  const cell = event.target.closest(".cell");
  if (cell) openCell(cell);
});
byId("causes").addEventListener("click", (event) => {
  if (event.target.dataset.opens) openCell(cellOf(event.target));
});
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
  if (dialog.open) return;
  for (const cell of matrix.querySelectorAll("[aria-expanded]")) cell.ariaExpanded = null;
  history.replaceState(null, "", "#");
  if (document.activeElement === document.body) current?.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || dialog.open || event.target.matches("#search")) return;
  event.preventDefault();
  byId("search").focus();
});
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("theme").addEventListener("change", (event) => (document.documentElement.style.colorScheme = event.target.value));
addEventListener("hashchange", followAddress);
filter();
followAddress();
