"""Parts that try what a command starts with: its folder, its variables, and what it inherits."""

import shlex

from shellproof.shell.explore.generator.parts import Draw, part
from shellproof.shell.steps import Step

_IN_WORKDIR = "cd /sandbox/work"


@part(weight=2, like=["cwd-isolation", "folder-with-space"])
def odd_folder(draw: Draw) -> list[Step]:
    name = draw.one((draw.odd(), draw.odd(), "a b", "a ", " a", "a\nb", "x" * 200, "a:b", ".hidden"))
    folder = shlex.quote(f"{draw.name()}/{name}")
    entering = draw.one(((f"mkdir -p {folder} && cd {folder}",), (f"mkdir -p {folder}", f"cd {folder}")))
    return draw.runs(*entering, "pwd | cksum", _IN_WORKDIR)


@part(weight=2, like=["cwd-isolation"])
def changes_folder(draw: Draw) -> list[Step]:
    name = draw.name()
    forms = (
        f"cd {name}", f"cd {name}/a; cd ..", f"cd {name} && false", f"(cd {name})", f"cd {name}; echo a | cat",
        f"cd {name}/link", f"cd {name}/nowhere 2>/dev/null", f"cd {name}; cd - >/dev/null", f"cd {name}\ncd a",
        f"echo cd {name}", f"cd ./{name}/", f"cd {name} # there", f"v={name}; cd $v", f"cd {name}; exit 3",
        f"cd {name} >/dev/null",
    )  # fmt: skip
    return draw.runs(f"mkdir -p {name}/a && ln -s a {name}/link", draw.one(forms), "pwd -P", _IN_WORKDIR)


@part(weight=0.4, needs=["remove-cwd"], like=["cwd-deleted"])
def loses_folder(draw: Draw) -> list[Step]:
    """Where the next command starts is the harness's choice, but it must run."""
    name = draw.name()
    losing = draw.one((f"rmdir /sandbox/work/{name}", f"mv /sandbox/work/{name} /sandbox/work/{name}-moved"))
    back = draw.run(f"{_IN_WORKDIR} 2>/dev/null", must_run=True)
    return [*draw.runs(f"mkdir {name} && cd {name}", losing), back, draw.run(f"echo {draw.word()}", must_run=True)]


@part(weight=2, like=["env-boundary"])
def inherited_variable(draw: Draw) -> list[Step]:
    given = draw.launch.env if draw.launch.env is not None else draw.launch.harness_env
    return draw.runs(f'printf %s "${{{draw.one(sorted(given))}-unset}}" | cksum') if given else []


@part()
def own_variable(draw: Draw) -> list[Step]:
    """One that carried over would show in a harness that declares no lasting shell."""
    name = draw.name().replace("-", "_")
    return draw.runs(
        f"export {name}={draw.quoted()}; sh -c 'printf %s \"${name}\"' | cksum", f'echo "[${{{name}+set}}]"'
    )


@part()
def inherited_limits(draw: Draw) -> list[Step]:
    file = draw.name()
    forms = (
        "umask",
        "nice",
        *(f"ulimit -{flag}" for flag in "ftvd"),
        f": >{file}; stat -c %a {file}",
        "id -u",
        'test -w "$HOME"',
    )
    return draw.runs(draw.one(forms))


@part(weight=0.5)
def inherited_descriptors(draw: Draw) -> list[Step]:
    """A pipe or a socket of the harness's, which a command could hold open or write into."""
    return draw.runs(
        'sh -c \'find /proc/$$/fd -name "[3-9]" -lname "[ps]*:*" -o -name "??" -lname "[ps]*:*"; true\' | wc -l'
    )


@part()
def writes_files(draw: Draw) -> list[Step]:
    folder = draw.name()
    file = shlex.quote(f"{folder}/{draw.odd()}")
    return draw.runs(f"mkdir {folder} && printf '%s\\n' {draw.quoted()} >{file}")


@part(weight=0.3)
def clears_temporary_folder(draw: Draw) -> list[Step]:
    """Builds do this, and a harness may keep its own files there."""
    return draw.runs(
        f"(cd /sandbox/work/../tmp && find . -maxdepth 1 -type f -delete); echo {draw.word()}", f"echo {draw.word()}"
    )


@part(weight=0.5)
def changes_path(draw: Draw) -> list[Step]:
    change = draw.one(
        ("PATH=/nowhere", "unset PATH", "unset HOME", "LC_ALL=C", "TMPDIR=/nowhere", "unset PWD", "PS1=x")
    )
    lasts = draw.launch.cwd == "sticky"
    return draw.runs(
        f"({change}; echo {draw.word()})" if lasts and "PATH" in change else f"{change}; echo {draw.word()}"
    )
