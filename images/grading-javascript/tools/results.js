// What the reporters of mocha, tape and node:test share: which tests to run, and a file with a line for each result.
"use strict";
const fs = require("node:fs");
const path = require("node:path");

// The settings leave the environment, so that a runner which a test starts doesn't report here.
const settings = JSON.parse(fs.readFileSync(process.env.SHELLPROOF_JS_SETTINGS, "utf8"));
delete process.env.SHELLPROOF_JS_SETTINGS;
const only = new Set(settings.only);
const leftOut = new Set(settings.leftOut);
// A test may replace these.
const { appendFileSync } = fs;
const { stringify } = JSON;

const relative = (file) => path.relative(settings.root, (file || "").replace(/^file:\/\//, ""));
const idOf = (file, titles) => `${relative(file)}::${titles.join(" > ")}`;

module.exports = {
  settings,
  // A test must run if one inside it is asked for.
  isLeftOut(file, titles) {
    const id = idOf(file, titles);
    return leftOut.has(id) && !settings.only.some((each) => each.startsWith(`${id} > `));
  },
  isWanted(file, titles) {
    const id = idOf(file, titles);
    if (titles.at(-1) === settings.planted) return true;
    if (leftOut.has(id)) return false;
    return only.size ? only.has(id) : !settings.files.length || settings.files.includes(relative(file));
  },
  record(file, titles, status, error) {
    const heading = error ? `${error.name || "Error"}: ${error.message ?? error}` : "";
    const text = `${heading}\n${String(error?.stack ?? "").replace(/^[^]*?(?=^\s+at )/m, "")}`.trim();
    appendFileSync(settings.resultsFile, stringify({ file: relative(file), titles, status, text }) + "\n");
  },
};
