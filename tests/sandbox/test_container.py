"""A container's set-up leaves nothing behind, however it is cut short."""

import os
import signal
import subprocess
import sys

import pytest

from helpers.lab import eventually
from shellproof.adapters.declaration import Limits
from shellproof.errors import LabError
from shellproof.sandbox.container import Container, read_image_file
from shellproof.sandbox.images.chain import base_recipe, ensure_image

# The signal comes at the worst moment: the engine has made the container, and the lab doesn't know its id yet.
SIGNALLED = """
import os, sys
from shellproof.adapters.declaration import Limits
from shellproof.sandbox import container
from shellproof.sandbox.engine import client as engine

def create_and_signal(*arguments, create=container.create_container, **options):
    print(made := create(*arguments, **options), flush=True)
    os.kill(os.getpid(), int(sys.argv[2]))
    return made

container.create_container = create_and_signal
container.Container(engine.Engine(), sys.argv[1], [sys.argv[3]], Limits()).start()
"""
# The same moment, on a daemon thread of a process that then exits.
EXITING = """
import sys, threading, time
from shellproof.adapters.declaration import Limits
from shellproof.sandbox import container
from shellproof.sandbox.engine import client as engine

def create_slowly(*arguments, create=container.create_container, **options):
    print(made := create(*arguments, **options), flush=True)
    created.set()
    time.sleep(0.5)
    return made

created, container.create_container = threading.Event(), create_slowly
threading.Thread(target=container.Container(engine.Engine(), sys.argv[1], ["cat"], Limits()).start, daemon=True).start()
created.wait()
"""


@pytest.fixture
def image(engine):
    return ensure_image(engine, base_recipe(), print)


def exists(engine, container):
    return bool(engine.api.containers(all=True, filters={"id": container}))


@pytest.mark.parametrize(("ending", "program"), [(signal.SIGHUP, "cat"), (signal.SIGTERM, "no-such-program")])
def test_a_signal_during_set_up_ends_the_process_and_leaves_no_container(engine, image, ending, program):
    argv = ["env", "--default-signal", sys.executable, "-c", SIGNALLED, image, str(int(ending)), program]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == -ending, done.stderr
    eventually(lambda: not exists(engine, done.stdout.strip()))


def test_a_kill_of_the_labs_whole_group_before_the_start_leaves_no_container(engine, image, tmp_path):
    code = SIGNALLED.replace("os.kill(os.getpid()", "os.killpg(0")
    # Under another name, no other run's sweep can take this container for an abandoned one.
    (site := tmp_path / "sitecustomize.py").write_text("import socket\nsocket.gethostname = lambda: 'elsewhere'\n")
    env = os.environ | {"PYTHONPATH": str(site.parent)}
    argv = [sys.executable, "-c", code, image, str(int(signal.SIGKILL)), "cat"]
    done = subprocess.run(argv, capture_output=True, text=True, start_new_session=True, env=env)
    assert done.returncode == -signal.SIGKILL and done.stdout.strip(), done.stderr
    eventually(lambda: not exists(engine, done.stdout.strip()))


def test_a_container_whose_id_never_arrived_is_removed(engine, image, monkeypatch):
    made = []

    def create_and_lose(*arguments, create=engine.api.create_container, **options):
        made.append(create(*arguments, **options)["Id"])
        raise ConnectionResetError

    monkeypatch.setattr(engine.api, "create_container", create_and_lose)
    with pytest.raises(LabError, match="creating a container"):
        Container(engine, image, ["cat"], Limits()).start()
    assert not exists(engine, made[0])


def test_an_exit_during_set_up_on_another_thread_leaves_no_container(engine, image):
    made = subprocess.check_output([sys.executable, "-c", EXITING, image], text=True).strip()
    eventually(lambda: not exists(engine, made))


def test_a_failed_copy_leaves_no_container(engine, image, tmp_path):
    container = Container(engine, image, ["cat"], Limits())
    (tmp_path / "bad.tar").write_bytes(b"not an archive" * 100)
    with (tmp_path / "bad.tar").open("rb") as archive, pytest.raises(LabError, match="copying files"):
        container.put(archive)
        container.start()
    assert container.id and not exists(engine, container.id)


def test_a_file_is_read_from_an_image(engine, image):
    assert read_image_file(engine, image, "/etc/passwd", 5) == b"root:"
    assert read_image_file(engine, image, "/no/such/file", 5) == b""
