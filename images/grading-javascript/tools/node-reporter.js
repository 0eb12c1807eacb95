// A reporter for `node --test`.
"use strict";
const { record } = require("./results.js");

module.exports = async function* (events) {
  const titles = [];
  // The test file whose process is reporting. A test's own `file` may be a helper that defined it.
  let file;
  let output = "";
  for await (const { type, data } of events) {
    if (type === "test:stderr" || type === "test:stdout") {
      output = (output + data.message).slice(-4000);
      yield data.message;
    } else if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
      if (!data.nesting) file = data.file;
    } else if (type === "test:pass" || type === "test:fail") {
      const { error, type: kind } = data.details;
      const path = [...titles.slice(0, data.nesting), data.name];
      if (!data.nesting && data.file?.endsWith(data.name) && data.line === 1 && data.column === 1) {
        // The result of a whole file: it has no tests, or it failed outside them.
        if (error) record(data.file, [], "unloaded", { message: output });
      } else if (kind !== "suite" || (error && error.failureType !== "subtestsFailed")) {
        const status = data.skip || data.todo ? "skipped" : error ? "failed" : "passed";
        record(file, path, status, error?.cause instanceof Object ? error.cause : error);
      }
    }
  }
};
