"""Standalone scripts, each run in a fresh container that holds the harness and none of shellproof's code.

RESULTS=FOLDER takes the failures among saved results. Without it, the core level's known failures and the public cases
are run first. A script must exit 1, and 0 on any other version that passes the same fixture among the results.
JOBS=N runs that many scripts at once. TESTS=1 runs the regression tests of `--format pytest` in their place.
"""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.figures import Figure
from bench.runner_variants import jobs_of, run_all
from shellproof.adapters.loading import load_adapter, shipped_adapters
from shellproof.api import Lab
from shellproof.sandbox.container import create_container
from shellproof.sandbox.engine.client import Engine
from shellproof.sandbox.engine.ownership import remove_container
from shellproof.sandbox.images.chain import HARNESS_DIR, ensure_image, harness_recipe, pack_tree, with_profile
from shellproof.sandbox.images.staging import terminal_emulator_tree
from shellproof.sandbox.profile import NO_PROFILE, Profile
from shellproof.shell.fixtures.loading import shipped_fixtures
from shellproof.shell.report.issue import MAX_SCRIPT
from shellproof.shell.results.baselines import OWN_BASELINE, read_baseline
from shellproof.shell.results.bundle import find_bundles
from shellproof.shell.results.verify import verify_bundle
from shellproof.shell.script.from_bundle import adapter_of, regression_test_of, script_of
from shellproof.shell.script_parts.source import NoScript
from shellproof.shell.verdicts.result import Bundle

PUBLIC_CASES = {
    "timeout-child-pipe": ["codex@0.42.0", "codex@0.59.0"],
    "ampersand-exit-cleanup": ["claude-code"],
    "stop-detached-server": ["copilot"],
    "output-after-kill": ["pydantic@0.36.0", "pydantic"],
}
PROCESS_CHECKS = ("Gone", "PortClosed", "NoSurvivors", "NoZombies", "InputEnds", "TimesOut")
SECONDS = 300
LEFT_BEHIND = 99
# Beside the script's own leftovers, only the container's init, this shell and `pgrep` itself can be there.
RUN = f"""
export PATH={HARNESS_DIR}/bin:{HARNESS_DIR}/node_modules/.bin:$PATH HOME=/sandbox/home
cd /sandbox/work && PYTHONPATH=/opt/emulator timeout {SECONDS} "$@"
status=$?
sleep 1
[ "$(pgrep -c .)" -le 3 ] || {{ ps -ef; exit {LEFT_BEHIND}; }}
exit $status
"""
# The images have no pytest, so its one test is called by name. The test for Node lies beside the installed package.
CALL_TEST = (
    "import sys; sys.path.append('/opt'); import repro; [t() for n, t in vars(repro).items() if n[:5] == 'test_']"
)


def way_to_run(script: str) -> tuple[str, list[str]]:
    """The file's name below /opt, and the command that runs it."""
    if script.startswith("//"):
        return "harness/repro.test.mjs", ["node", "--test", "/opt/harness/repro.test.mjs"]
    return "repro.py", ["python3", "-c", CALL_TEST] if "\ndef test_" in script else ["python3", "/opt/repro.py"]


def run_script(engine: Engine, script: str, harness: str, profile: Profile | None = None) -> tuple[int, str]:
    """The exit status and the output of a script in the image of `NAME@VERSION`, with no network."""
    adapter = load_adapter(harness)
    image = ensure_image(engine, with_profile(harness_recipe(adapter), profile or NO_PROFILE), print)
    host = {"auto_remove": False, "log_config": {"type": "json-file"}}
    # It stands for what `uv run` would install for a terminal interface.
    emulator = {name.replace("lab/adapter", "emulator"): data for name, data in terminal_emulator_tree().items()}
    name, argv = way_to_run(script)
    files = {name: script.encode(), **(emulator if "pyte" in script.partition("def scenario")[0] else {})}
    options = {"stdin_open": False}
    container = create_container(engine, image, ["sh", "-c", RUN, "sh", *argv], adapter.file.limits, host, **options)
    try:
        engine.api.put_archive(container, "/opt", pack_tree(files).read())
        engine.api.start(container)
        status = engine.api.wait(container, timeout=SECONDS + 60)["StatusCode"]
        output = engine.api.logs(container).decode(errors="replace")
        # A test runner has one status for every failure.
        return 2 if status == 1 and "Expected: " not in output else status, output
    finally:
        remove_container(engine, container)


def record_failures(out: str) -> None:
    lab, core = Lab(out=out, sandbox="docker"), {each.name for each in shipped_fixtures() if each.level == "core"}
    cases = {(fixture, harness) for fixture, harnesses in PUBLIC_CASES.items() for harness in harnesses}
    for path in (adapter.folder / OWN_BASELINE for adapter in shipped_adapters()):
        for label, known in read_baseline(path).items() if path.exists() else ():
            cases |= {(fixture, label) for fixture in core & known.fails.keys()}
    run_all([job for fixture, harness in sorted(cases) for job in jobs_of(fixture, harness)], lab.out)


def is_about_a_process(bundle: Bundle) -> bool:
    """Whether a process outlived its end, or the harness hung."""
    failed = {check.id for check in bundle.result.failures}
    breakdown = bundle.evidence().breakdown
    kinds = {type(check).__name__ for check in bundle.fixture.checks if check.id in failed}
    return bool(kinds.intersection(PROCESS_CHECKS) or (breakdown and breakdown.outcome == "hung"))


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as out:
        if not (folder := os.environ.get("RESULTS")):
            record_failures(folder := out)
        bundles = [verify_bundle(path) for path in find_bundles(Path(folder))]
    failures = {
        (b.result.fixture, b.result.adapter, b.result.version): b for b in bundles if b.result.verdict == "fail"
    }
    trials, refused, lengths = [], [], {True: [0], False: [0]}
    for (fixture, label, version), bundle in sorted(failures.items()):
        try:
            adapter = adapter_of(bundle, None)
            script = (
                regression_test_of(bundle, adapter, None) if "TESTS" in os.environ else script_of(bundle, adapter).text
            )
        except NoScript as refusal:
            print(f"  no script: {fixture} on {label} {version}: {refusal}")
            refused.append(bundle.fixture.level)
            continue
        lengths[bundle.manifest.setup.capabilities.own_process].append(len(script))
        results = (each.result for each in bundles if (each.result.fixture, each.result.adapter) == (fixture, label))
        fixed = {each.version for each in results if each.verdict == "pass"} - {version}
        trials += [(fixture, f"{label}@{each}", script, int(each == version)) for each in (version, *sorted(fixed))]

    wrong = 0
    if os.environ.get("SCRIPTS") != "count":
        engine = Engine()
        with ThreadPoolExecutor(int(os.environ.get("JOBS", "2"))) as pool:
            outcomes = pool.map(lambda trial: run_script(engine, trial[2], trial[1]), trials)
            for (fixture, harness, _, wanted), (status, output) in zip(trials, outcomes, strict=True):
                print(f"  {'ok' if status == wanted else 'WRONG'}: exit {status}: {fixture} on {harness}", flush=True)
                print(output[-2000:] * (status != wanted), end="")
                wrong += status != wanted
        yield Figure("runs of a script", len(trials), "")
        yield Figure("runs with the wrong exit status, or leftovers", wrong, "", 0)
    others = sum(bundle.fixture.level != "core" for bundle in failures.values())
    yield Figure("core failures with no script", refused.count("core"), "", 0)
    yield Figure(
        f"of {others} other failures, those with no script",
        _share(len(refused) - refused.count("core"), others),
        "%",
        20,
    )
    yield Figure("longest script for a library", max(lengths[False]), "characters", MAX_SCRIPT)
    yield Figure("longest script for an agent or a server", max(lengths[True]), "characters", MAX_SCRIPT)
    about = [bundle.result for bundle in failures.values() if is_about_a_process(bundle)]
    unexplained = sum(not result.causes for result in about)
    yield Figure(f"of {len(about)} survivors and hangs, those with no cause", _share(unexplained, len(about)), "%", 20)


def _share(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0
