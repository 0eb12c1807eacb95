"""Renews tests/data/agents/recorded from real bundles: `python tests/helpers/record_agents.py RESULTS...`."""

import json
import re
import sys
import tarfile
from pathlib import Path

FIXTURES = (
    "output-before-exit",
    "timeout-then-next",
    "signal-exit-status",
    "output-tail-kept",
    "background-server-lifecycle",
    "cwd-deleted",
)
RECORDED = Path(__file__).parents[1] / "data" / "agents" / "recorded"
# The descriptions of these say their unit, which adapters check.
DURATIONS = re.compile("timeout|time_ms|Ms$|wait$")


def read_bundle(path):
    with tarfile.open(path) as archive:
        return {Path(each.name).name: archive.extractfile(each).read().decode() for each in archive if each.isfile()}


def lines(files, name):
    return [json.loads(line) for line in files.get(name, "").split("\n") if line]


def without_prose(schema):
    properties = {
        name: {key: value for key, value in each.items() if key != "description" or DURATIONS.search(name)}
        for name, each in schema.get("properties", {}).items()
    }
    return {"properties": properties, "required": schema.get("required", [])}


def exchanges(files):
    entries = [entry for entry in lines(files, "model.jsonl") if "aside" not in entry]
    for call, told in zip(entries[::2], entries[1::2], strict=False):
        if call["arguments"].get("command") == "true":
            continue  # The warm-up.
        # A line of filler is kept once, in JSON too.
        text = re.sub(r"(?m)^(.+\n)\1{3,}", r"\1", told["told"])
        yield call | told | {"told": re.sub(r"(compiling[^\\]+\\n)\1{3,}", r"\1", text)}


def main(folders):
    recordings = {}
    bundles = [path for folder in folders for name in FIXTURES for path in Path(folder).glob(f"{name}--*.tar.gz")]
    for path in sorted(bundles, key=lambda path: path.stat().st_mtime):
        files = read_bundle(path)
        result = json.loads(files["result.json"])
        if "model.jsonl" not in files or result["verdict"] == "error":
            continue
        spec = f"{result['adapter']}@{result['version']}"
        recording = recordings.setdefault(spec, {"format": 1, "tools": {}, "fixtures": {}})
        used = [each for each in lines(files, "tools.jsonl") if "tool" in each]
        recording["tools"] |= {each["tool"]: without_prose(each["schema"]) for each in used}
        nonce = next(event["nonce"] for event in lines(files, "history.jsonl") if "nonce" in event)
        recording["fixtures"][result["fixture"]] = {"nonce": nonce, "exchanges": list(exchanges(files))}
    RECORDED.mkdir(parents=True, exist_ok=True)
    for spec, recording in recordings.items():
        (RECORDED / f"{spec}.json").write_text(json.dumps(recording, indent=1, sort_keys=True) + "\n")
        print(spec, *sorted(recording["fixtures"]))


if __name__ == "__main__":
    main(sys.argv[1:])
