"""Runs the example that the mode names: `PAGE-py` in this process, and `PAGE-mjs` in a Node process."""

import json
import os
import runpy
import subprocess

from shellproof.guest.api import Adapter, Result

HERE = os.path.dirname(__file__)
# The last is a name that no list of secret-looking names would have.
KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ACME_LOGIN")
# Requests and answers go over descriptors of their own, so that Node's stdin stays the one that the lab gave.
NODE_SERVER = """
import { readSync, writeSync } from "node:fs";
const [file, requests, answers] = process.argv.slice(1);
const { run } = await import(file);
const buffer = Buffer.alloc(65536);
writeSync(Number(answers), "ready\\n");
for (let size; (size = readSync(Number(requests), buffer)); ) {
  writeSync(Number(answers), JSON.stringify(await run(...JSON.parse(buffer.subarray(0, size)))) + "\\n");
}
process.exit();
"""


class Example(Adapter):
    def __init__(self, launch):
        super().__init__(launch)
        os.environ |= dict.fromkeys(KEY_VARIABLES, launch.model_key)
        page, _, suffix = launch.mode.rpartition("-")
        path = os.path.join(HERE, f"{page}.{suffix}")
        self.node = None
        if suffix == "py":
            self.example = runpy.run_path(path)["run"]
            return
        (requests, self.requests), (answers, written) = os.pipe(), os.pipe()
        argv = ["node", "--input-type=module", "-e", NODE_SERVER, path, str(requests), str(written)]
        self.node = subprocess.Popen(argv, pass_fds=(requests, written))
        os.close(written)
        self.answers = os.fdopen(answers)
        assert self.answers.readline() == "ready\n"
        self.example = self.ask_node

    def ask_node(self, *request):
        os.write(self.requests, json.dumps(request).encode())
        return json.loads(self.answers.readline())

    def harness_pid(self):
        return self.node and self.node.pid

    def run(self, command):
        timed_out, status, output = answer = self.example(command.text, command.timeout)
        return Result("timed-out" if timed_out else "exited", json.dumps(answer), output, None if timed_out else status)

    def close(self):
        if self.node:
            os.close(self.requests)
            self.node.wait()
