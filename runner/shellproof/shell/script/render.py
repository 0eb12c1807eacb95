"""Puts a standalone script together from a bundle, the adapter's `script.py.j2` and the shared templates."""

import functools
import json
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import jinja2.sandbox
import msgspec

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.errors import InputError
from shellproof.files.escape import one_line
from shellproof.files.secrets import MARKER, Secrets, names_in, stand_in
from shellproof.sandbox.profile import NO_PROFILE
from shellproof.shell import checks, steps
from shellproof.shell.script import source
from shellproof.shell.script.commands import MODEL_KEY, PlainCommands
from shellproof.shell.script.endings import Ending, Wording, ending_of
from shellproof.shell.script.scenario import Scenario, scenario_of
from shellproof.shell.script.source import NoScript
from shellproof.shell.script.statements import Statements, refuse_unknown_options
from shellproof.shell.steps.order import needs_in_order
from shellproof.shell.verdicts.result import Bundle

HARNESS_TEMPLATE = "script.py.j2"
_TEMPLATES = Path(__file__).parent / "templates"
_IMPORTS = "# the imports go here"
_VERSION = re.compile(r"[0-9][0-9A-Za-z.+_-]{0,63}")
_INVOCATIONS = {
    "pypi": "uv run repro.py",
    "npm": "npx --package={name}@{version} -- python3 repro.py",
    "conda-forge": "pixi exec --spec {name}=={version} -- python3 repro.py",
}
_SETTING_PLACEHOLDERS = {
    "{url}": "{{URL}}", "{home}": "{{HOME}}", "{workdir}": "{{WORK}}", "{key}": MODEL_KEY,
    "{harness}/node_modules/.bin/": "",
}  # fmt: skip


@dataclass(frozen=True)
class Script:
    text: str
    scenario: Scenario
    # Has translated the scenario's commands, exactly as the script spells them.
    plain: PlainCommands
    # The command that runs the script.
    invocation: str


def render_script(bundle: Bundle, adapter: ChosenAdapter) -> Script:
    """A script for the first failed check that can be put as one.

    Args:
        bundle: A verified bundle whose fixture keeps the rules for fixture files.
        adapter: The bundle's adapter, in the bundle's mode. Its folder holds the harness's part of the script.

    Raises:
        NoScript: With the reason, where there can be no script.
        InputError: The adapter's template is broken.
    """
    _refuse_unfit(bundle, adapter)
    failures = bundle.result.failures
    refusals = []
    # A script about a documented choice would misrepresent a run that also shows a bug.
    for failure in (each for each in failures if each.by_design == failures[0].by_design):
        try:
            return _script(bundle, adapter, scenario_of(bundle, failure))
        except NoScript as refusal:
            refusals.append(refusal)
        except (jinja2.TemplateError, SyntaxError, UnicodeDecodeError) as error:
            line = f":{error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise InputError(f"{adapter.folder / HARNESS_TEMPLATE}{line}: {error}") from None
    raise refusals[0]


def _refuse_unfit(bundle: Bundle, adapter: ChosenAdapter) -> None:
    setup, result = bundle.manifest.setup, bundle.result
    if result.verdict != "fail" or not result.failures:
        raise NoScript(f"the verdict is `{result.verdict}`, so there is no bug to show")
    if not (adapter.folder / HARNESS_TEMPLATE).is_file():
        raise NoScript(f"the adapter {adapter.file.name} has no {HARNESS_TEMPLATE}")
    if setup.from_source or not adapter.file.package or not _VERSION.fullmatch(setup.version):
        raise NoScript("the run didn't use a published release, which a script could name")
    if (needed := (bundle.fixture.profile or NO_PROFILE).image_part) != NO_PROFILE:
        raise NoScript(f"a script can't install the profile's {needed.summary()}")


def _script(bundle: Bundle, adapter: ChosenAdapter, scenario: Scenario) -> Script:
    setup, launch, package = bundle.manifest.setup, scenario.launch, adapter.file.package
    assert package
    refuse_unknown_options(launch)
    texts = PlainCommands(scenario.evidence.ports).text
    profile = bundle.fixture.profile or NO_PROFILE
    harness_env = {name: texts(value) for name, value in (profile.env | launch.harness_env).items()}
    environment, settings = _environment(adapter.folder), adapter.settings(setup.version)
    harness = environment.get_template(HARNESS_TEMPLATE).make_module(
        {
            "mode": setup.mode,
            "settings": _filled(settings if adapter.shipped else Secrets().hide_data(settings)),
            "key": MODEL_KEY,
            "cwd": launch.cwd or setup.capabilities.cwd[0],
            "env": None if launch.env is None else {name: texts(value) for name, value in launch.env.items()},
            "harness_env": harness_env,
            "home": list(profile.home),
            "pty": launch.pty,
            "timeout": min(filter(None, map(scenario.timeout_of, scenario.todo)), default=None),
        }
    )
    if setup.mode and setup.mode not in getattr(harness, "modes", ()):
        raise NoScript(f"a script can't drive {setup.adapter} in the mode `{setup.mode}`")
    overlaps = any("concurrent" in needs for _, needs in needs_in_order(scenario.todo))
    if overlaps and not getattr(harness, "concurrent", False):
        raise NoScript(f"a script makes one call to {setup.adapter} at a time, and this fixture's calls overlap")
    plain = PlainCommands(scenario.evidence.ports, scenario.open_gates, getattr(harness, "sleep", "sleep"))
    write = Statements(scenario, plain, getattr(harness, "pid", "os.getpid()"), getattr(harness, "runner_pid", ""))
    ending = ending_of(write, Wording(getattr(harness, "timed_out", ""), getattr(harness, "exit_code", "")))
    inside, outside = _statements(write, ending, can_close="def close(" in str(harness))
    is_python = package.registry == "pypi"
    requirements = [f"{package.name}=={setup.version}", *(e.replace("{version}", setup.version) for e in package.also)]
    commands = " ".join(step.command for step in scenario.todo if isinstance(step, steps.CommandStep))
    invocation = _INVOCATIONS[package.registry].format(name=package.name, version=setup.version)
    text = environment.get_template("frame.py.j2").render(
        name=package.name,
        version=setup.version,
        dependencies=requirements if is_python else None,
        python=getattr(harness, "python", "3.11"),
        contract=_docstring_text(bundle.fixture.contract) if bundle.fixture.checks else "Each command gets an answer.",
        invocation=invocation,
        imports=_IMPORTS,
        files={name: texts(content) for name, content in bundle.fixture.files.items()},
        home={name: texts(content) for name, content in profile.home.items()},
        ports=[port for name, port in scenario.evidence.ports.items() if f"{{{{port:{name}}}}}" in commands],
        path_first=launch.path_first,
        harness_env=harness_env,
        key=MODEL_KEY if "dummy-key" in commands or "{{model-key}}" in commands else None,
        key_variable=getattr(harness, "key_variable", None),
        idle_stdin=isinstance(scenario.check, checks.InputEnds) and not setup.capabilities.own_process,
        own_process=setup.capabilities.own_process,
        harness=str(harness).strip(),
        inside=inside,
        outside=[*outside, *ending.lines],
        ending=ending,
        lacking=names_in(msgspec.json.encode(bundle.fixture).decode()),
    )
    text = MARKER.sub(lambda marker: stand_in(marker[1]), text)
    return Script(_finished(text, setup.adapter), scenario, plain, invocation)


def _statements(write: Statements, ending: Ending, can_close: bool) -> tuple[list[str], list[str]]:
    """Those that run in a child process that plays the application, and those that run in the script itself.

    A library ends with the process that holds it. To look at what it leaves, the script must outlive that process.
    """
    scenario = write.scenario

    def lines(todo: tuple[steps.Step, ...]) -> list[str]:
        own = (ending.instead[step.id] if step.id in ending.instead else write.of(step) for step in todo)
        return [line for step, its in zip(todo, own, strict=True) for line in (*ending.before.get(step.id, ()), *its)]

    todo = scenario.todo
    end = next((n for n, step in enumerate(todo) if isinstance(step, steps.Exit | steps.Signal)), None)
    if end is None or scenario.evidence.capabilities.own_process:
        return [], lines(todo)
    if ending.instead or ending.before:
        raise NoScript("a script can't judge a library's answers and its exit in one run")
    collected = {step.run for step in todo[:end] if isinstance(step, steps.Wait)}
    pending = [
        step for step in todo[:end] if isinstance(step, steps.Run) and not step.wait and step.id not in collected
    ]
    if isinstance(last := todo[end], steps.Exit):
        if pending:
            raise NoScript("a script can't end a library while one of its calls is under way")
        return [*lines(todo[:end]), *["close()"] * can_close, "sys.exit()"], [
            "assert os.waitpid(application, 0)[1] == 0",
            *lines(todo[end + 1 :]),
        ]
    assert isinstance(last, steps.Signal)
    refuse_unknown_options(last)
    if end < 2 or not isinstance(todo[end - 1], steps.Look):
        raise NoScript("a script can't tell when to signal the application, as no `look` comes before the signal")
    if pending == [todo[end - 2]]:
        inside = [*lines(todo[: end - 2]), write.call(pending[0])]
    else:
        inside = [*lines(todo[: end - 1]), "time.sleep(60)"]
    kill = f"os.kill(application, signal.SIG{last.signal})"
    return [*inside, "sys.exit()"], [*lines(todo[end - 1 : end]), kill, *lines(todo[end + 1 :])]


def _finished(text: str, harness: str) -> str:
    text = source.without_unused_functions(text)
    imports, missing = source.standard_imports(source.undefined_names(text))
    if missing:
        raise NoScript(f"the {HARNESS_TEMPLATE} of {harness} doesn't define `{min(missing)}`")
    text = re.sub(f"(?m)^{_IMPORTS}$", lambda _: imports, text)
    return re.sub(r"\n\n+", "\n\n", text).rstrip() + "\n"


def _docstring_text(text: str) -> str:
    """A line that starts with `#` could pass for the script's list of dependencies, even inside a docstring."""
    escaped = one_line(" ".join(text.split()), 600).replace("\\", "\\\\").replace('"', '\\"').replace("#", "\\x23")
    return textwrap.fill(escaped, source.WIDTH - 10, break_long_words=False, break_on_hyphens=False)


def _filled(value: Any) -> Any:
    """An adapter's settings, with the lab's placeholders turned into the script's."""
    if isinstance(value, dict):
        return {_filled(key): _filled(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each) for each in value]
    for placeholder, replacement in _SETTING_PLACEHOLDERS.items() if isinstance(value, str) else ():
        value = value.replace(placeholder, replacement)
    return value


@functools.lru_cache(maxsize=32)
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.sandbox.SandboxedEnvironment(
        loader=jinja2.FileSystemLoader([_TEMPLATES, folder], encoding="utf-8-sig"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"py": source.literal, "json": json.dumps}
    return environment
