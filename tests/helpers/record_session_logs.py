"""Has real agents write session logs: `record_session_logs.py OUT AGENT[@VERSION]...`.

The samples in tests/data/logs come from here. Only the agents' prompts and tool descriptions are cut out.
Every agent is asked for the same calls, as far as its tool has them. With `AGENT+tui`, the user cancels a command.
"""

import gzip
import io
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.images.chain import adapter_image

GUEST = Path(__file__).with_name("session_log_guest.py")
SLOW, FAILING, JOB, DENIED = "sleep 3; echo late", "echo 'é \"two\"'\nexit 3", "sleep 2", "touch denied"
LOGS = (
    ".claude/projects/-sandbox-work/**/*.jsonl",
    ".codex/sessions/**/*.jsonl",
    ".gemini/tmp/**/session-*.json*",
    ".local/share/opencode/*.db",
    ".local/share/opencode/storage/*/*/*.json",
    ".pi/agent/sessions/--sandbox-work--/*.jsonl",
    "export.json",
)
PROMPTS = {"shape", "attachment", "rendered", "params", "sections", "toolsAdded", "base_instructions", "description"}
EXPORT = """
session=$(grep -rahoE 'ses_[0-9A-Za-z]{26}' ~/.local/share/opencode | sort | tail -1)
OPENCODE_DISABLE_MODELS_FETCH=1 /opt/harness/node_modules/.bin/opencode export "$session" >~/export.json
"""


def turns(call, timeout, job=None, workdir=None, delegate=None):
    """`call` makes a shell call of a text and further arguments. The others are those arguments."""
    return [
        [call("echo one")],
        [call(SLOW, **timeout)],
        [call(FAILING)],
        [call("echo left"), call("echo right")],
        *([[call(JOB, **job)]] if job else []),
        *([[call("pwd", **workdir)]] if workdir else []),
        [call(None)],
        [call(DENIED)],
        *([[delegate], [call("echo delegated")], []] if delegate else []),
        [call("echo one")],
    ]


def tool(name, key, wrap=lambda text: text, **fixed):
    return lambda text, **more: (name, {**({key: wrap(text)} if text else {}), **fixed, **more})


def claude_code(settings, version):
    settings["command"] = [
        *settings["command"][:3],
        "--allowedTools=Bash,Task,Agent",
        "--disallowedTools=Bash(touch:*)",
    ]
    task = {"description": "Help", "prompt": "help", "subagent_type": "general-purpose", "run_in_background": False}
    return turns(tool("Bash", "command"), {"timeout": 1500}, {"run_in_background": True}, delegate=("Task", task))


def codex(settings, version):
    rules = 'prefix_rule(pattern=["touch"], decision="forbidden")\n'
    settings["files"] = settings["files"] | {".codex/rules/default.rules": rules}
    settings["command"] = [*settings["command"], "--sandbox=danger-full-access"]
    workdir = {"workdir": "/sandbox/work/sub"}
    if settings["shell_tool"] == "exec_command":
        return turns(tool("exec_command", "cmd"), {"yield_time_ms": 1500}, workdir=workdir)
    if version == "0.79.0":
        settings["command"].append("--model=gpt-5.1-codex")
        settings["shell_tool"] = "shell_command"
        return turns(tool("shell_command", "command"), {"timeout_ms": 1500}, workdir=workdir)
    return turns(tool("shell", "command", lambda text: ["bash", "-lc", text]), {"timeout_ms": 1500}, workdir=workdir)


def gemini(settings, version):
    rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 900\n'
    settings["more_files"] = {".gemini/policies/deny.toml": rule}
    job = {"is_background": True} if version == "0.72.0" else None
    return turns(tool("run_shell_command", "command"), {}, job, {"dir_path": "sub"})


def opencode(settings, version):
    settings["files"][".config/opencode/opencode.json"]["permission"] = {"bash": {"*": "allow", "touch *": "deny"}}
    task = ("task", {"description": "Help", "prompt": "help", "subagent_type": "general"})
    call = tool("bash", "command", description="Run")
    return turns(call, {"timeout": 1500}, workdir={"workdir": "/sandbox/work/sub"}, delegate=task)


def pi(settings, version):
    return turns(tool("bash", "command"), {"timeout": 1.5})


def without_prompts(value):
    if isinstance(value, dict):
        return {key: "[cut]" if key in PROMPTS else without_prompts(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_prompts(each) for each in value]
    if isinstance(value, str) and len(value) > 900:
        return value[:500] if value.startswith("<session_context>") else "[cut]"
    return value


def keep_logs(home, folder):
    for pattern in LOGS:
        top = home / pattern.partition("*")[0]
        for path in home.glob(pattern):
            sample = folder / path.relative_to(top if top.is_dir() else top.parent)
            sample.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".db":
                sample.with_suffix(".db.gz").write_bytes(gzip.compress(path.read_bytes()))
            elif path.suffix == ".json":
                sample.write_text(json.dumps(without_prompts(json.loads(path.read_text())), indent=2))
            else:
                lines = [without_prompts(json.loads(line)) for line in path.read_bytes().splitlines()]
                sample.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines))


def record(spec, out):
    adapter = load_adapter(spec)
    name, version = adapter.file.name, adapter.wanted_version
    settings = adapter.settings(version)
    settings["env"] = {key: value for key, value in settings["env"].items() if key != "OPENCODE_DB"}
    calls = [] if adapter.mode else globals()[name.replace("-", "_")](settings, version)
    plan = {"settings": settings, "turns": calls, "afterwards": EXPORT if name == "opencode" else ""}
    plan |= {"version": version, "tui": bool(adapter.mode)}
    image = adapter_image(Engine(), adapter, print)["Id"]
    options = ["--rm", "--label=shellproof.run=session-logs", "--network=none", "--user=1000"]
    options += ["--env=HOME=/sandbox/home", "--env=PYTHONPATH=/lab"]
    command = ["docker", "run", "--pull=never", *options, image, "python3", "-c", GUEST.read_text(), json.dumps(plan)]
    home = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(home)) as tar, tempfile.TemporaryDirectory() as scratch:
        tar.extractall(scratch, filter="data")
        keep_logs(Path(scratch), out / f"{adapter.label}-{version}")


if __name__ == "__main__":
    for spec in sys.argv[2:]:
        record(spec, Path(sys.argv[1]))
