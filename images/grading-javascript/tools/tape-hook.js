// Loaded ahead of tape's tests. TAP names no files and doesn't nest, so the results are taken from tape's own objects.
"use strict";
const { settings, isLeftOut, record } = require("./results.js");

const own = (name) => require(require.resolve(`tape/lib/${name}`, { paths: [settings.root] }));
const Test = own("test");
const Results = own("results");
const about = new Map();
const open = [];

const { push } = Results.prototype;
Results.prototype.push = function (test) {
  const frames = [...new Error().stack.matchAll(/(?:file:\/\/)?(\/[^\s():]+):\d+:\d+/g)].map((found) => found[1]);
  const file = frames.find((each) => each.startsWith(settings.root) && !each.includes("/node_modules/"));
  about.set(test, { file, titles: [test.name] });
  return push.apply(this, arguments);
};

const { emit, run } = Test.prototype;
Test.prototype.emit = function (event, detail) {
  const known = about.get(this);
  if (known && event === "test") {
    about.set(detail, { file: known.file, titles: [...known.titles, detail.name] });
    known.isGroup = true;
  }
  if (known && event === "result" && detail.operator) known.asserts = true;
  if (known && event === "result" && detail.ok === false && !detail.skip && !detail.todo) {
    known.error ??= { name: "AssertionError", message: `${detail.name} (${detail.operator})`, stack: detail.error?.stack };
  }
  if (event === "end" && open.includes(this)) open.splice(open.indexOf(this), 1);
  return emit.apply(this, arguments);
};

// tape lets an exception end the process, and the tests after it would get no results.
function crash(test, error) {
  about.get(test).error ??= error;
  test.fail("threw");
  test._plan = undefined;
  test.end();
}

Test.prototype.run = function () {
  const known = about.get(this);
  if (!known) return run.apply(this, arguments);
  if (isLeftOut(known.file, known.titles)) this._skip = true;
  known.status = this._skip || !this._cb ? "skipped" : "passed";
  open.push(this);
  try {
    run.apply(this, arguments);
  } catch (error) {
    crash(this, error);
  }
};

process.on("uncaughtException", (error) => {
  if (open.length) return crash(open.at(-1), error);
  console.error(error);
  about.clear();
  process.exit(1);
});

process.on("exit", () => {
  for (const [test, { file, titles, status, error, isGroup, asserts }] of about) {
    const failure = error ?? (open.includes(test) ? { message: "the test never ended" } : undefined);
    // A test that only holds others has no result of its own.
    if (status && (error || asserts || !isGroup)) record(file, titles, failure ? "failed" : status, failure);
  }
});
