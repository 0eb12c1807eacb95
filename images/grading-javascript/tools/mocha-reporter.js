// A reporter for mocha. It also selects and orders the tests, because it is made before they run.
"use strict";
const { settings, isWanted, record } = require("./results.js");

const titlesOf = (each) => (each && !each.root ? [...titlesOf(each.parent), each.title] : []);

function select(suite) {
  suite.tests = suite.tests.filter((test) => isWanted(test.file, titlesOf(test)));
  suite.suites.forEach(select);
  suite.suites = suite.suites.filter((each) => each.tests.length || each.suites.length);
  if (settings.order === "reverse") [suite.tests, suite.suites].forEach((each) => each.reverse());
}

module.exports = function (runner) {
  select(runner.suite);
  runner.on("pass", (test) => record(test.file, titlesOf(test), "passed"));
  runner.on("pending", (test) => record(test.file, titlesOf(test), "skipped"));
  runner.on("fail", (failed, error) => {
    const test = (failed.type === "hook" && failed.ctx?.currentTest) || failed;
    record(test.file || test.parent?.file, titlesOf(test), "failed", error);
  });
};
