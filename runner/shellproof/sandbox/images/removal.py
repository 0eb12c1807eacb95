"""How much room the lab's images take, and which of them no adapter uses any more."""

import contextlib
import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import docker.errors
import msgspec

from shellproof.adapters.declaration import ChosenAdapter
from shellproof.adapters.loading import shipped_adapters
from shellproof.resources import cache_dir
from shellproof.sandbox.engine.client import IMAGE_LABEL, Engine, engine_errors
from shellproof.sandbox.images.chain import VERSION_LABEL, Recipe, harness_recipe, lab_recipe, with_profile
from shellproof.sandbox.images.staging import digest
from shellproof.sandbox.profile import NO_PROFILE, Profile

_SHARED_LAYERS = ("base", "node", "profile")
_HARNESS_LAYERS = ("-harness", "-prepared", "-edited")


class Layer(msgspec.Struct, frozen=True, rename="pascal"):
    """One image in the engine's list. Each step of a build is one."""

    id: str
    parent_id: str = ""
    size: int = 0
    repo_tags: list[str] | None = None
    labels: dict[str, str] | None = None

    @property
    def tags(self) -> list[str]:
        # Podman puts `localhost/` in front.
        names = (tag.removeprefix("localhost/") for tag in self.repo_tags or ())
        return [name for name in names if name != "<none>:<none>"]

    @property
    def kind(self) -> str:
        return (self.labels or {}).get(IMAGE_LABEL, "")

    @property
    def is_ours(self) -> bool:
        """A user's image that is built on one of ours has our label too, under another name."""
        return bool(self.kind) and all(tag.startswith("shellproof/") for tag in self.tags)

    @property
    def serves_fixtures(self) -> bool:
        is_top = VERSION_LABEL in (self.labels or {})
        return self.is_ours and (is_top or self.kind in _SHARED_LAYERS or self.kind.endswith(_HARNESS_LAYERS))


class _Use(msgspec.Struct, frozen=True):
    paths: list[str]
    image: str


def note_use(adapter: ChosenAdapter, profile: Profile, image: str) -> None:
    """The lab can't list a user's adapters and checkouts, so it notes the latest image of each."""
    if adapter.version or (adapter.shipped and not adapter.source):
        return
    paths = [str(adapter.folder), *([str(adapter.source.resolve())] if adapter.source else ())]
    note = cache_dir() / "images-in-use" / digest({}, *map(ascii, paths), adapter.label, profile.image_part.summary())
    # Without the note, the image is only built again after `clean --stale`.
    with contextlib.suppress(OSError, UnicodeError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(msgspec.json.encode(_Use(paths, image)))


def list_layers(engine: Engine) -> dict[str, Layer]:
    with engine_errors("listing images"):
        return {each.id: each for each in msgspec.convert(engine.api.images(all=True), list[Layer])}


def total_bytes(layers: dict[str, Layer]) -> int:
    """Each layer counts once, however many images share it."""
    ours = [each for each in layers.values() if each.kind]
    return sum(each.size - (layers[each.parent_id].size if each.parent_id in layers else 0) for each in ours)


def stale_layers(layers: dict[str, Layer], profiles: Collection[Profile]) -> list[Layer]:
    """The images for fixtures that nothing current needs. Those of tasks and grading stay, with all below them."""
    tags, noted = set(_shipped_tags(profiles)), set(_noted_images())
    kept: set[str] = set()
    for layer in layers.values():
        if layer.id in noted or not tags.isdisjoint(layer.tags) or (layer.tags and not layer.serves_fixtures):
            kept.update(each.id for each in _with_parents(layer, layers))
    return [each for each in layers.values() if each.serves_fixtures and each.id not in kept]


def remove_layers(engine: Engine, chosen: Iterable[Layer], layers: dict[str, Layer]) -> int:
    """Removes these images, but for those that a container uses. Returns how many with a name went."""
    removed = 0
    with engine_errors("removing images"):
        for layer in sorted(chosen, key=lambda each: -len(list(_with_parents(each, layers)))):
            for name in layer.tags or [layer.id]:
                # The engine also refuses a step of an image that stays, and may have removed one with its last child.
                with contextlib.suppress(docker.errors.APIError):
                    engine.api.remove_image(name)
                    removed += bool(layer.tags)
    return removed


def _with_parents(layer: Layer, layers: dict[str, Layer]) -> Iterator[Layer]:
    yield layer
    while layer.parent_id in layers:
        yield (layer := layers[layer.parent_id])


def _shipped_tags(profiles: Collection[Profile]) -> Iterator[str]:
    for adapter in shipped_adapters():
        harness = harness_recipe(adapter)
        modes: Sequence[str | None] = [None, *adapter.file.modes]
        for mode, profile in itertools.product(modes, [NO_PROFILE, *profiles]):
            chosen = msgspec.structs.replace(adapter, mode=mode)
            recipe: Recipe | None = lab_recipe(chosen, with_profile(harness, profile))
            while recipe:
                yield recipe.tag
                recipe = recipe.parent


def _noted_images() -> Iterator[str]:
    for note in Path(cache_dir(), "images-in-use").glob("*"):
        with contextlib.suppress(OSError, ValueError):
            use = msgspec.json.decode(note.read_bytes(), type=_Use)
            if all(map(os.path.exists, use.paths)):
                yield use.image
            else:
                note.unlink()
