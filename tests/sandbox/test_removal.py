"""Which images `clean --stale` removes. Tests share the engine, so only a test's own images are really removed."""

import shutil

import pytest

from helpers.frameworks import files_in_docs, write_files
from shellproof.adapters.loading import load_adapter
from shellproof.sandbox.choice import Installer
from shellproof.sandbox.images.removal import Layer, list_layers, remove_layers, stale_layers, total_bytes


def test_an_edited_or_deleted_adapters_image_is_stale_and_the_current_ones_are_not(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("SHELLPROOF_CACHE", str(tmp_path / "cache"))
    toy, images = write_files(tmp_path / "toy", files_in_docs("A whole example")), []
    for number in range(2):
        (toy / "note.txt").write_text(f"{tmp_path} {number}")
        images.append(Installer("docker", print).install(load_adapter(str(toy))).image)
    images.append(Installer("docker", print).install(load_adapter("reference")).image)
    layers = list_layers(engine)
    (old,) = (each for each in stale_layers(layers, []) if each.id in images)
    assert old.id == images[0]
    assert remove_layers(engine, [old], layers) == 1
    assert [bool(engine.image(each)) for each in images] == [False, True, True]
    shutil.rmtree(toy)
    assert [each.id for each in stale_layers(list_layers(engine), []) if each.id in images] == [images[1]]


def layer(name, parent, size, kind="", tag=None):
    return Layer(name, parent, size, [tag or f"shellproof/{kind}:{name}"], {"shellproof.image": kind} if kind else {})


@pytest.fixture
def layers():
    made = [
        layer("debian", "", 100, tag="debian:13"),
        layer("base", "debian", 150, "base"),
        layer("unused", "base", 400, "pi-harness"),
        layer("below-task", "base", 250, "codex-harness"),
        layer("task", "below-task", 260, "task"),
        layer("below-users", "base", 170, "qwen-harness"),
        layer("users", "below-users", 170, "qwen-harness", tag="mine:latest"),
    ]
    return {each.id: each for each in made}


def test_what_tasks_and_a_users_own_images_stand_on_stays(layers):
    assert [each.id for each in stale_layers(layers, [])] == ["unused"]


def test_a_shared_layer_counts_once(layers):
    assert total_bytes(layers) == 50 + 250 + 100 + 10 + 20
