// Runs mocha, tape or `node --test`, and returns the results in the form that jest and vitest give them.
"use strict";
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const TAKES_A_VALUE = /^(?:-r|-C|-i|--require|--import|--(?:experimental-)?loader|--conditions|--ignore(?:-pattern)?)$/;

// The project's arguments, with the patch's test files in place of its own patterns.
function withFiles(given, files) {
  const options = given.filter((each, at) => each.startsWith("-") || TAKES_A_VALUE.test(given[at - 1] ?? ""));
  return [...options, ...(files.length ? files : given.filter((each) => !options.includes(each)))];
}

function commandFor(name, given, { files, only, leftOut, bail }) {
  const tool = (file) => path.join(__dirname, file);
  if (name === "mocha") {
    // mocha adds the files of its settings to any that it is given, so the reporter selects the tests instead.
    const own = ["--reporter", tool("mocha-reporter.js"), "--exit", ...(bail ? ["--bail"] : ["--no-bail"])];
    const version = parseInt(JSON.parse(fs.readFileSync("node_modules/mocha/package.json", "utf8")).version);
    const chosen = version >= 8 ? [...own, "--no-parallel"] : own.filter((each) => version >= 6 || each !== "--no-bail");
    return ["node_modules/.bin/mocha", ...given, ...chosen];
  }
  if (name === "tape") return ["node", "-r", tool("tape-hook.js"), "node_modules/.bin/tape", ...withFiles(given, files)];
  const escape = (id) => id.slice(id.indexOf("::") + 2).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replaceAll(" > ", " ");
  const unneeded = leftOut.filter((id) => !only.some((each) => each.startsWith(`${id} > `)));
  const skipped = unneeded.map((id) => `--test-skip-pattern=^${escape(id)}$`);
  const own = ["--test", "--test-concurrency=1", `--test-reporter=${tool("node-reporter.js")}`, ...skipped];
  return ["node", ...own, ...withFiles(given, files)];
}

module.exports = function runOther(name, given, settings, env, coverage) {
  const settingsFile = `${settings.resultsFile}.settings`;
  const errorsFile = `${settings.resultsFile}.errors`;
  fs.writeFileSync(settingsFile, JSON.stringify({ ...settings, root: process.cwd() }));
  let command = commandFor(name, given, settings);
  if (coverage) {
    // An empty file of settings keeps the project's own from leaving a target out, or failing the run.
    fs.writeFileSync(`${settingsFile}.json`, "{}");
    const c8 = ["/opt/c8/node_modules/.bin/c8", `--config=${settingsFile}.json`, "--reporter=cobertura", "--all"];
    const places = [`--reports-dir=${coverage.folder}`, `--temp-directory=${coverage.folder}/raw`];
    command = [...c8, ...places, ...coverage.targets.map((each) => `--include=${each}`), "--", ...command];
  }
  const stdio = ["ignore", "inherit", fs.openSync(errorsFile, "w")];
  const run = spawnSync(command[0], command.slice(1), { stdio, env: { ...env, SHELLPROOF_JS_SETTINGS: settingsFile } });
  const errors = fs.readFileSync(errorsFile, "utf8").slice(-20000);
  fs.writeSync(2, errors);

  const lines = fs.existsSync(settings.resultsFile) ? fs.readFileSync(settings.resultsFile, "utf8").split("\n") : [];
  const suites = lines.filter(Boolean).map((line) => {
    const { file, titles, status, text } = JSON.parse(line);
    if (status === "unloaded") return { name: file, status: "failed", message: text, assertionResults: [] };
    const test = { ancestorTitles: titles.slice(0, -1), title: titles.at(-1) ?? "", status, failureMessages: [text] };
    return { name: file, assertionResults: [test] };
  });
  // One file that can't be loaded ends mocha and tape before any test.
  if (!suites.length && run.status && settings.files.length) {
    suites.push({ name: settings.files[0], status: "failed", message: errors, assertionResults: [] });
  }
  // mocha's status is the number of failures.
  return { status: run.status && 1, suites: suites.length || !run.status ? suites : undefined };
};
