"""`languages`: each becomes one layer on top of the agent's image."""

import re

from shellproof.errors import suggestion
from shellproof.files.yaml_file import read_text
from shellproof.sandbox.images.chain import Recipe
from shellproof.sandbox.images.staging import trust_tree
from shellproof.tasks.load.task import Task

_NPM = "(command -v npm || {{ {apt}; }}) && . /build/trust.sh && npm install --global --prefix /usr/local {packages}"


def _apt(packages: str) -> str:
    install = "apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io"
    return f"apt-get update && DEBIAN_FRONTEND=noninteractive {install} {packages} && rm -rf /var/lib/apt/lists/*"


def _npm(packages: str) -> str:
    return _NPM.format(apt=_apt("nodejs npm"), packages=packages)


TOOLCHAINS = {
    "c": _apt("build-essential pkg-config"),
    "go": _apt("golang-go gcc libc6-dev"),
    "java": _apt("default-jdk-headless maven"),
    "node": f"command -v npm || {{ {_apt('nodejs npm')}; }}",
    "pnpm": _npm("pnpm@10"),
    "python": _apt("python-is-python3 python3-pip python3-pytest python3-pytest-cov")
    # The container is thrown away, so pip may install into it.
    + r" && printf '[global]\nbreak-system-packages = true\n' >/etc/pip.conf",
    "ruby": _apt("ruby ruby-bundler"),
    "rust": _apt("rustc cargo gcc libc6-dev pkg-config"),
    "swift": _apt("swiftlang swiftlang-dev g++"),
    "typescript": _npm("typescript@5"),
}
ALIASES = {"c++": "c", "cpp": "c", "golang": "go", "javascript": "node", "nodejs": "node", "python3": "python"}


def toolchain_layers(task: Task) -> list[Recipe]:
    """Without parents; `languages/NAME.Dockerfile` beside the task file comes before our own."""
    context = trust_tree()
    layers = {}
    for index, written in enumerate(task.file.languages):
        name = ALIASES.get(written.lower(), written.lower())
        own = task.folder / "languages" / f"{written}.Dockerfile"
        if re.fullmatch(r"[\w.+-]{1,64}", written) and own.is_file():
            dockerfile = read_text(own)
        elif name in TOOLCHAINS:
            dockerfile = _dockerfile(TOOLCHAINS[name])
        elif re.fullmatch(r"apt:[a-z0-9][a-z0-9.+-]+", name):
            dockerfile = _dockerfile(_apt(name.removeprefix("apt:")))
        else:
            raise task.error(
                ("languages", index),
                f"there is no toolchain for {written!r}.{suggestion(name, TOOLCHAINS)} Known: {', '.join(TOOLCHAINS)}. "
                f"To add one, list its Debian package as `apt:PACKAGE`, or write languages/{written}.Dockerfile "
                "beside the task file, starting with `ARG BASE` and `FROM ${BASE}`.",
            )
        layers[name] = Recipe("toolchain", dockerfile.encode(), None, context, f"the {name} toolchain")
    return list(layers.values())


def _dockerfile(command: str) -> str:
    return f"ARG BASE\nFROM ${{BASE}}\nCOPY build /build\nRUN {command} && rm -rf /build /root/.npm\n"
