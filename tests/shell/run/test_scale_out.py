"""Shards and a Dask cluster give the verdicts of a plain run."""

import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from bench.runner_variants import with_defect, write_variants

from helpers.bundles import write_fixture
from helpers.lab import eventually
from shellproof.api import InputError, Lab, LabError
from shellproof.shell.results.merge import merge_results
from shellproof.shell.results.plan import Gaps, slot_of


def verdicts_by_slot(results):
    return sorted((slot_of(result), result.verdict) for result in results)


@pytest.fixture
def fixtures(tmp_path):
    good, bad = write_fixture(tmp_path, "good", "sleep 0.5"), write_fixture(tmp_path, "bad", "sleep 0.5; exit 1")
    return [good, bad, "windows-tree-termination"]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, each a process of its own, on loopback."""
    from distributed import Client

    shared = ["--scheduler-file", tmp_path / "scheduler.json", "--host", "127.0.0.1"]
    shared += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    processes = {}

    def start(name, module, *options):
        argv = [sys.executable, "-m", f"distributed.cli.{module}", *shared, *options]
        with (tmp_path / f"{name}.log").open("w") as log:
            env = os.environ | {"SHELLPROOF_CACHE": str(tmp_path / "cache")}
            processes[name] = subprocess.Popen(argv, stdout=log, stderr=log, cwd=tmp_path, env=env)

    try:
        start("scheduler", "dask_scheduler", "--port", "0")
        for name in ("first", "second"):
            start(name, "dask_worker", "--no-nanny", "--nthreads", "1", "--name", name, "--local-directory", name)
        eventually((tmp_path / "scheduler.json").exists, 300)
        with Client(scheduler_file=str(tmp_path / "scheduler.json"), timeout=300, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=300)
            yield SimpleNamespace(client=client, address=client.scheduler.address, processes=processes)
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def test_two_shards_merged(lab, cli, fixtures, tmp_path):
    plain = lab.run(fixtures, jobs=2)
    assert [result.verdict for result in plain] == ["pass", "fail", "unsupported"]
    statuses = [cli("run", *fixtures, "-a", "reference", "--shard", f"{n}/2", "--out", n).returncode for n in (1, 2)]
    assert statuses == [0, 1]
    merged = merge_results([tmp_path / "1", tmp_path / "2"])
    assert verdicts_by_slot(merged.results) == verdicts_by_slot(plain) and merged.gaps == Gaps()
    assert merge_results([tmp_path / "1"]).gaps.missing == (f"{slot_of(plain[1])}, in shard 2/2",)
    assert lab.run(fixtures, shard="4/4") == []


def test_a_cluster_that_loses_a_worker_and_then_its_scheduler(engine, cli, cluster, fixtures, root, tmp_path):
    # A folder that the workers don't know, so that it has to travel.
    (caller := tmp_path / "caller").mkdir()
    shutil.copytree(root / "images" / "reference", caller / "mine")
    plain = Lab(out=tmp_path / "plain", sandbox="docker").run(fixtures, caller / "mine", jobs=2)
    arguments = ("run", *fixtures, "-a", "mine", "--scheduler", cluster.address, "--out", "out", "--json")
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(cli, *arguments, "--repeat", "3", cwd=caller)
        eventually(lambda: running.done() or any(caller.glob("out/*.tar.gz")), 300)
        busy = eventually(lambda: [worker for worker, tasks in cluster.client.processing().items() if tasks])[0]
        cluster.processes[cluster.client.scheduler_info()["workers"][busy]["name"]].kill()
        assert not running.done()
        done = running.result()
    assert done.returncode == 1, done.stderr
    expected = [(result.fixture, repeat, result.verdict) for result in plain for repeat in (1, 2, 3)]
    assert [(e["fixture"], e["repeat"], e["verdict"]) for e in json.loads(done.stdout)["results"]] == expected
    merged = merge_results([caller / "out"])
    assert len(merged.results) == len(expected) and merged.gaps == Gaps()

    counts = []
    with Lab(out=caller / "out", scheduler=cluster.address) as lab:
        cluster.client.close()
        results = lab.run(
            fixtures,
            caller / "mine",
            repeat=4,
            resume=True,
            jobs=1,
            on_start=lambda waiting, kept: counts.append(waiting),
            on_result=lambda result: cluster.processes["scheduler"].kill(),
        )
    assert counts == [3]
    assert [result.verdict for result in results if result.repeat == 4] == ["pass", "error", "error"]


@pytest.mark.heavy
def test_a_cluster_explores_and_shrinks(engine, cluster, tmp_path):
    edit = ("adapter.py", "stdout + stderr, exit_code", "(stdout + stderr).replace('a', 'A'), exit_code")
    write_variants(tmp_path / "variants", {"shouts": with_defect([edit])})
    with Lab(out=tmp_path / "out", scheduler=cluster.address) as lab:
        [finding] = lab.explore(f"{tmp_path / 'variants'}+shouts", seed=2, programs=1).findings
    assert (finding.commands, finding.failures) == (("echo a",), 3)
    assert Path(finding.bundle).parent == tmp_path / "out" and Path(finding.fixture).exists()


def test_a_scheduler_that_isnt_there(tmp_path, monkeypatch):
    monkeypatch.setattr("shellproof.shell.run.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(LabError, match="No Dask scheduler answers"):
            Lab(out=tmp_path, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}").run()
    with pytest.raises(InputError, match="isn't a scheduler's address"):
        Lab(out=tmp_path, scheduler="pigeon://127.0.0.1").run()
