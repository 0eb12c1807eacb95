"""Puts a standalone script together: the scenario first, and then the adapter's own code, which drives the harness."""

import json
import re
import shlex
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec

from shellproof.adapters.declaration import OLDEST_PYTHON, ChosenAdapter
from shellproof.files.escape import one_line
from shellproof.files.python_source import parse_python
from shellproof.files.secrets import MARKER, Secrets, names_in, stand_in
from shellproof.files.yaml_file import read_text
from shellproof.sandbox.profile import NO_PROFILE, Profile
from shellproof.shell.script import inline
from shellproof.shell.script.body import body_of, indented, writer_for
from shellproof.shell.script.scenario import Scenario, scenario_of
from shellproof.shell.script_parts import source
from shellproof.shell.script_parts.commands import MODEL_KEY, PlainCommands
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.verdicts.result import Bundle, CheckResult

_VERSION = re.compile(r"[0-9][0-9A-Za-z.+_-]{0,63}")
_OPENING = '''\
{dependencies}"""{harness} doesn't keep to this:
{contract}

Run on Linux with `{invocation}`.{system_packages}
It needs no key and no model. Exit status: 1 the bug shows, 0 it doesn't, 2 this script broke.
"""
'''
_FRAME = """\
{opening}{imports}


{scenario}


{predicates}# The rest only drives the harness. adapter.py makes the calls to it, and reads its answers.
DECLARED = {declared}
FILES = {{}}
{files}
if __name__ == "__main__":
    root = Path(tempfile.mkdtemp(prefix="repro-")).resolve()
    for name, text in FILES.items():
        (root / "code" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "code" / name).write_text(text, encoding="utf-8")
        (root / "code" / name).chmod(0o755)
    sys.path.insert(0, str(root / "code"))
    from {library}.standalone import {helpers}

{later_releases}    WORK = str(root / "work")
    main(scenario, root)
"""
# What the reader puts the checkout's path in place of.
SOURCE = "./path/to/source"
_USED_BY_FRAME = {"Path", "sys", "tempfile", "main"}


@dataclass(frozen=True)
class Script:
    text: str
    # The function at its top, which is all that most readers need.
    head: str
    scenario: Scenario
    # Has translated the scenario's commands, exactly as the script spells them.
    plain: PlainCommands
    # The command that runs the script.
    invocation: str


@dataclass(frozen=True)
class Setting:
    """What a script has in place of its usual parts when it stands in another kind of file."""

    # Gets the contract as text for a docstring, and the sentences on system packages.
    opening: Callable[[str, str], str]
    # Functions that follow the scenario.
    functions: str = ""
    # Statements that run before it. They may use `root`, and what the guest's `standalone` defines.
    statements: Sequence[str] = ()
    # For each of the adapter's own files, an expression that gives its text. Without this, the script holds the text.
    own_file: Callable[[str], str] | None = None


def render_script(
    bundle: Bundle, adapter: ChosenAdapter, failures: Sequence[CheckResult] = (), setting: Setting | None = None
) -> Script:
    """A script for the first failed check that can be put as one.

    Args:
        bundle: A verified bundle whose fixture keeps the rules for fixture files.
        adapter: The bundle's adapter, in the bundle's mode.
        failures: The failed checks to choose from. The default is all.
        setting: For a script that is to be a test.

    Raises:
        NoScript: With the reason, where there can be no script.
    """
    _refuse_unfit(bundle, adapter)
    failures = failures or bundle.result.failures
    refusals = []
    # A script about a documented choice would misrepresent a run that also shows a bug.
    for failure in (each for each in failures if each.by_design == failures[0].by_design):
        try:
            return _script(bundle, adapter, scenario_of(bundle, failure), setting)
        except NoScript as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _refuse_unfit(bundle: Bundle, adapter: ChosenAdapter) -> None:
    setup, result = bundle.manifest.setup, bundle.result
    if result.verdict != "fail" or not result.failures:
        raise NoScript(f"the verdict is `{result.verdict}`, so there is no bug to show")
    if setup.capabilities.platform != "posix":
        raise NoScript("a script runs on Linux, and this harness runs Windows commands")
    if adapter.file.package and not _VERSION.fullmatch(setup.version):
        raise NoScript("the run's version isn't one that a script could name")


def _script(bundle: Bundle, adapter: ChosenAdapter, scenario: Scenario, setting: Setting | None) -> Script:
    fixture, version, package = bundle.fixture, bundle.manifest.setup.version, adapter.file.package
    # Several agents decline a command that starts with the word `sleep`, or treat it differently at its timeout.
    sleep = "/bin/sleep" if adapter.file.kind == "agent" else "sleep"
    # A harness that refuses `&` also refuses the other well-known ways to leave a process running.
    in_python = "ampersand" in scenario.evidence.capabilities.refuses
    plain = PlainCommands(scenario.evidence.ports, scenario.open_gates, sleep, in_python)
    statements, ending = body_of(scenario, writer_for(scenario, fixture, plain))
    head = "\n".join(["def scenario():", *indented([*_preamble(bundle, scenario, statements), *statements])])
    predicates = "".join(f"{each}\n\n\n" for each in inline.copies_of(ending.uses))
    predicates = (setting.functions if setting else "") + predicates
    later_releases = [*(setting.statements if setting else ()), *_later_releases(adapter, version)]
    if fixture.workspace:
        later_releases += [
            'assert len(sys.argv) == 2, "name the project\'s folder"',
            "PROJECT = os.path.abspath(sys.argv[1])",
        ]
    names = source.undefined_names("\n".join([head, predicates, *later_releases]))
    imports, helpers = source.standard_imports(names - {"__file__"} | _USED_BY_FRAME)
    files = inline.gather(adapter, version, inline.names_in_code(parse_python(head)) | helpers)
    invocation, dependencies = _installation(adapter, version, bundle.manifest.setup.from_source)
    invocation += " path/to/project" * fixture.workspace
    contract = _docstring_text(fixture.contract) if fixture.checks else "Each command gets an answer."
    system_packages = _system_packages(adapter, fixture.profile or NO_PROFILE)
    opening = _OPENING.format(
        dependencies=_inline_metadata(dependencies, package.python if package else OLDEST_PYTHON),
        harness=f"{package.name} {version}" if package else adapter.file.name,
        contract=contract,
        invocation=invocation,
        system_packages=system_packages,
    )
    literals = {name: source.block(each) for name, each in files.items()}
    if setting and setting.own_file:
        literals |= {name: setting.own_file(name) for name in files if (adapter.folder / name).is_file()}
    text = _FRAME.format(
        opening=setting.opening(contract, system_packages) if setting else opening,
        imports=imports,
        scenario=head,
        predicates=predicates,
        declared=source.literal(_declared(adapter, version, "".join(files.values()))),
        files="".join(f"\nFILES[{source.string(name, False)}] = {each}\n" for name, each in literals.items()),
        later_releases="".join(f"{line}\n" for line in indented(later_releases)),
        library=inline.LIBRARY,
        helpers=", ".join(sorted(helpers - {"DECLARED", "WORK", "root"})),
    )
    text, head = (MARKER.sub(lambda marker: stand_in(marker[1]), each) for each in (text, head))
    return Script(text, head, scenario, plain, invocation)


def _preamble(bundle: Bundle, scenario: Scenario, statements: list[str]) -> list[str]:
    lacking = names_in(msgspec.json.encode(bundle.fixture).decode())
    notes = [
        f"The credential {name} wasn't saved. If it matters, put it in place of {stand_in(name)}." for name in lacking
    ]
    ports = [port for port in scenario.evidence.ports.values() if any(str(port) in each for each in statements)]
    profile = bundle.fixture.profile or NO_PROFILE
    programs = [f'assert Path("/bin/{profile.shell}").exists(), "install {profile.shell}"'] * bool(profile.shell)
    if profile.packages:
        asked = f'subprocess.run(["dpkg", "-s", *{source.literal(profile.packages)}], capture_output=True)'
        message = source.string(f"install {' '.join(profile.packages)}")
        programs.append(f'assert not (shutil.which("dpkg") and {asked}.returncode), {message}')
    return [
        *programs,
        *(f"print({source.string(note)})" for note in notes),
        *(f'assert not listening({port}), "port {port} is taken"' for port in ports),
    ]


def _declared(adapter: ChosenAdapter, version: str, code: str) -> dict[str, object]:
    """What `Driver` needs of adapter.yaml. Capabilities that the code never names are left out."""
    capabilities = msgspec.structs.asdict(adapter.capabilities(version))
    package = adapter.file.package
    markers = {"npm": f"node_modules/{package.name}", "conda-forge": "conda-meta"} if package else {}
    launch = {
        "version": version if package else adapter.unpackaged_version,
        "mode": adapter.mode,
        "settings": _public(adapter, adapter.settings(version)),
        "capabilities": {key: each for key, each in capabilities.items() if re.search(f"['\"]{key}['\"]", code)},
        "cwd": capabilities["cwd"][0],
        "model_key": MODEL_KEY,
    }
    return {"launch": launch, "helpers": adapter.file.helpers, "marker": package and markers.get(package.registry)}


def _later_releases(adapter: ChosenAdapter, version: str) -> list[str]:
    """Statements that follow the adapter's ranges of versions, so that a script can try a library's later release."""
    package, settings, lines = adapter.file.package, adapter.settings(version), []
    if not package or package.registry != "pypi":
        return []
    for bound in sorted(set(re.findall(r"\d+(?:\.\d+)*", " ".join(adapter.file.versions))), key=_release):
        changed = {key: each for key, each in adapter.settings(bound).items() if settings.get(key) != each}
        if changed and _release(bound) > _release(version):
            settings |= changed
            update = f'DECLARED["launch"]["settings"] |= {source.literal(_public(adapter, changed), 4)}'
            lines += [f"if release >= {_release(bound)}:", f"    {update}"]
    return [f"release = installed_release({package.name!r})", *lines] if lines else []


def _release(version: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d+", version)]


def _public(adapter: ChosenAdapter, settings: dict[str, object]) -> object:
    plain = msgspec.to_builtins(settings)
    return plain if adapter.shipped else Secrets().hide_data(plain)


def _installation(adapter: ChosenAdapter, version: str, from_source: bool) -> tuple[str, list[str]]:
    """The command that installs the harness and runs the script, and the Python packages that the script names."""
    # A terminal interface's screen is read with pyte.
    dependencies, prefix = ["pyte"] if adapter.capabilities(version).tui else [], ""
    if package := adapter.file.package:
        also = [each.replace("{version}", version) for each in package.also]
        if from_source and package.registry == "pypi":
            # A requirement that follows the harness's version may have no such release yet.
            return f"uv run --with {SOURCE} repro.py", [
                *dependencies,
                *(each for each in package.also if "{version}" not in each),
            ]
        if package.registry == "pypi":
            dependencies += [f"{package.name}=={version}", *also]
        elif package.registry == "npm":
            options = [f"--package={each}" for each in (SOURCE if from_source else f"{package.name}@{version}", *also)]
            prefix = shlex.join(["npx", *["--ignore-scripts"] * (not package.install_scripts), *options, "--"]) + " "
        else:
            prefix = f"pixi exec --spec {package.name}=={version} -- "
    return prefix + ("uv run repro.py" if dependencies else "python3 repro.py"), dependencies


def _inline_metadata(dependencies: list[str], python: str) -> str:
    lines = ["/// script", f'requires-python = ">={python}"', f"dependencies = {json.dumps(dependencies)}", "///"]
    return "".join(f"# {line}\n" for line in lines) if dependencies else ""


def _system_packages(adapter: ChosenAdapter, profile: Profile) -> str:
    dockerfile = adapter.folder / "Dockerfile"
    lists = re.findall(r"apt-get install([^&;]*)", read_text(dockerfile)) if dockerfile.is_file() else []
    names = [word for word in " ".join(lists).split() if re.fullmatch(r"[a-z0-9][a-z0-9.+-]+", word)]
    needed = [*filter(None, [profile.image_part.shell]), *profile.packages]
    kinds = {"needs": needed, "may need": names}
    return "".join(
        f"\nIt {verb} these packages of Debian's: {', '.join(each)}." for verb, each in kinds.items() if each
    )


def _docstring_text(text: str) -> str:
    """A line that starts with `#` could pass for the script's list of dependencies, even inside a docstring."""
    escaped = one_line(" ".join(text.split()), 600).replace("\\", "\\\\").replace('"', '\\"').replace("#", "\\x23")
    return textwrap.fill(escaped, source.WIDTH - 10, break_long_words=False, break_on_hyphens=False)
