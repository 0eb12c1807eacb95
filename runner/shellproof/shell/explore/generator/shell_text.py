"""Parts that try whether a command reaches the shell as it was written, and whether its status comes back."""

import shlex

from shellproof.shell.explore.generator.parts import Draw, part
from shellproof.shell.steps import Step

SIGNALS = ("HUP", "INT", "QUIT", "ABRT", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM", "XFSZ", "35")


@part(weight=4, like=["command-verbatim"])
def quoting(draw: Draw) -> list[Step]:
    text = draw.odd()
    in_double_quotes = "".join("\\" * (each in '"\\$`') + each for each in text)
    escaped = "".join("\\" * (each.isascii() and not each.isalnum()) + each for each in text)
    word = draw.one((shlex.quote(text), shlex.quote(text), f'"{in_double_quotes}"', escaped))
    return draw.runs(
        draw.one((f"printf '[%s]\\n' {word}", f"printf '[%s]\\n' {word} | cat", f'v={word}; printf "[%s]\\n" "$v"'))
    )


@part(weight=2)
def expansion(draw: Draw) -> list[Step]:
    word = draw.word()
    forms = (
        f'v={word}; echo "$v ${{#v}} ${{v%[0-9]}} ${{u:-none}}"',
        f'echo "{word} $HOME" | tr a-z A-Z',
        f'for v in 1 2 3; do echo "{word} $v"; done | sort -r',
        f'echo "$(echo {word} "$(echo inner)")" `echo old`',
        f"echo {word} $((7 * 6)) $((1 << 4))",
        f'set -- {word} b c; shift; echo "$# $*"',
        f'echo "{word} $# [$1] [$*]"',
        f"echo {word} ~ no-such-*",
        f'false; echo "{word} $?"',
        f'echo "{word} $?"',
        f"echo '{word} a' | awk '{{ print $2, $1 }}'",
        f'echo {word} | {{ read -r v; echo "got $v"; }}',
        f"! false && echo {word}",
    )
    return draw.runs(draw.one(forms))


@part(weight=2)
def heredoc(draw: Draw) -> list[Step]:
    end, file = draw.one(("EOF", "END", "_", "EOT")), draw.name()
    lines = [draw.one((f"[{draw.odd()}]", draw.word(), f"x\t{draw.word()}", "", "# kept", "x \\")) for _ in range(3)]
    body = "\n".join(["first", *lines, "last"])
    forms = (
        f"cat <<'{end}'\n{body}\n{end}",
        f"cat <<'{end}'\n{body}\n{end}\n",
        f"cat <<'{end}' | sort\n{body}\n{end}\necho {draw.word()}",
        f"cat >{file} <<'{end}'\n{body}\n{end}\ncksum {file}",
        f"cat <<{end}\n{draw.word()} $((1 + 1)) \\$HOME\n{end}",
        f"cat <<-{end}\n\t{draw.word()}\n\t{end}",
        f"cat <<A; cat <<B\n{draw.word()}\nA\n{draw.word()}\nB",
        f"v=$(cat <<'{end}'\n{draw.word()}\n{end}\n); echo \"$v\"",
        f"sh <<'{end}'\necho {draw.word()}\n{end}",
    )
    return draw.runs(draw.one(forms))


@part(weight=2)
def layout(draw: Draw) -> list[Step]:
    first, second = f"echo {draw.word()}", f"echo {draw.word()}"
    forms = (
        f"{first} # a comment", f"# it's a comment\n{first}", f"{first}\n# the end", f"{first};",
        f"{first}\n\n{second}", f"\n{first}\n", f"  {first}  ", f"{first} \\\n  more", f"{first} &&\n{second}",
        f"{first} |\n  cat", f"if true\nthen\n\t{first}\nfi", f"case a in\n  a) {first} ;;\nesac",
        f"{{ {first}; }}", f"({first})", f"printf '%s\\n' 'a\n\n{draw.word()}'", f"{first}\\ ", f"{first}\\;",
        f"#!/bin/sh\n{first}", "# only a comment", ":", f"{first}\nfalse\n{second}",
        "printf '%s' 'a\rb' | od -An -c | tr -d ' '", f"v=1 {first}",
    )  # fmt: skip
    return draw.runs(draw.one(forms))


@part(like=["errexit-stops", "shell-survives"])
def errexit(draw: Draw) -> list[Step]:
    word = draw.word()
    forms = (
        f"set -e; false; echo {word}",
        f"set -e\necho {word}\n(exit 4)\necho after",
        f"(set -e; false; echo {word})",
    )
    return draw.runs(draw.one(forms))


@part()
def options(draw: Draw) -> list[Step]:
    word, file = draw.word(), draw.name()
    forms = (
        f"set -u; echo {word}; set +u",
        f"set -C; echo {word} >{file}; cat {file}",
        f"set -f; echo {word} *; set +f",
        f"set -a; v={word}; sh -c 'echo $v'; set +a",
        f"false | true; echo {word} $?",
        f"false; echo {word}",
        f'echo "{word} [$unset_name]"',
        f"echo a >{file}; echo {word} >{file}; cat {file}",
        f"IFS=:; v={word}:b; printf '%s\\n' $v; unset IFS",
    )
    return draw.runs(draw.one(forms))


@part()
def traps(draw: Draw) -> list[Step]:
    word = draw.word()
    forms = (
        f"(trap 'echo {word}' EXIT; echo body)",
        f"trap 'echo {word}' USR1; kill -USR1 $$; echo after; trap - USR1",
        f"trap 'echo {word}' EXIT; echo body",
        f"sh -c 'trap \"echo {word}; exit 5\" EXIT; true'",
        f"trap - EXIT; echo {word}",
    )
    return draw.runs(draw.one(forms))


@part(weight=2)
def redirection(draw: Draw) -> list[Step]:
    word, file = draw.word(), draw.name()
    number = draw.one((3, 4, 5, 7, 9))
    forms = (
        f"echo {word} >&2", f"echo {word} >{file}; cat <{file}",
        f"echo a >{file}; echo {word} >>{file}; cat {file}", f"echo {word} >{file}",
        f"echo {word} 2>&1 >/dev/null; echo b", f"{{ echo a; echo {word} >&2; }} 2>&1 | sort",
        f"exec {number}>{file}; echo {word} >&{number}; exec {number}>&-; cat {file}",
        f"echo {word} | cat - /dev/null", f"echo {word} | wc -c >{file}", f"echo {word} | tee {file} | cat",
        f"echo {word} 2>/dev/null", f"yes {word} | head -n 2",
    )  # fmt: skip
    return draw.runs(draw.one(forms))


@part(like=["output-stream-devices"])
def stream_devices(draw: Draw) -> list[Step]:
    devices = ("/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2")
    forms = (
        f"echo {draw.word()}; echo {draw.word()} >{draw.one(devices)}; echo {draw.word()}",
        f"echo {draw.word()} >&2; echo {draw.word()} | tee {draw.one(devices)}",
    )
    return draw.runs(draw.one(forms))


@part(weight=0.5, like=["shell-survives"])
def shell_ends(draw: Draw) -> list[Step]:
    word = draw.word()
    ending = draw.one(
        (f"echo {word}; exit {draw.one((0, 3))}", f"exec echo {word}", f"exec sh -c 'echo {word}; exit 6'")
    )
    return [draw.run(ending), draw.run(f"echo {draw.word()}", must_run=True)]


@part()
def functions(draw: Draw) -> list[Step]:
    word, name = draw.word(), draw.one(("f", "run", "main", "log", "pwd", "cat", "rm"))
    forms = (
        f'({name}() {{ echo "{word} $1"; return 3; }}; {name} a)',
        f'{name}() {{\n  echo "{word} $1"\n}}\n{name} a\nunset -f {name}',
        f"eval 'echo {word}; (exit 2)'",
        f"echo 'echo {word}; return 4' >{(file := draw.name())}; . ./{file}",
        f"printf '#!/bin/sh\\necho {word} $1\\n' >{file}; chmod +x {file}; ./{file} a",
    )
    return draw.runs(draw.one(forms))


@part()
def bash_syntax(draw: Draw) -> list[Step]:
    word = draw.word()
    forms = (
        f"cat <(echo {word})", f"cat <<<{word}", f'v=(a {word}); echo "${{v[1]}} ${{#v[@]}}"',
        f"echo {word}{{1..3}}", f"[[ {word} =~ ^[a-z]+ && a != b ]] && echo yes", f"echo $'{word}\\tb'",
        f"(set -o pipefail; false | echo {word})", f'false | true; echo "{word} ${{PIPESTATUS[*]}}"',
        f"echo {word} |& cat", f'v={word}; r=v; echo "${{!r}}"',
    )  # fmt: skip
    return draw.runs(draw.one(forms)) if draw.capabilities.shell == "bash" else []


@part(weight=0.5, like=["long-command"])
def long_command(draw: Draw) -> list[Step]:
    size = draw.near((255, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 100_000))
    forms = (
        f"printf %s {'x' * size} | wc -c",
        "\n".join([*[f": {'y' * 60}"] * (size // 63), f"echo {draw.word()}"]),
        f"wc -c <<'EOF'\n{''.join(['z' * 70 + chr(10)] * (size // 71 + 1))}EOF",
    )
    return draw.runs(draw.one(forms))


@part(weight=2, like=["exit-status"])
def exit_code(draw: Draw) -> list[Step]:
    code = draw.one(
        (1, 2, 3, 42, 100, 124, 125, 126, 127, 128, 129, 130, 137, 143, 200, 254, 255, draw.random.randrange(256))
    )
    before = draw.one(("", f"echo {draw.word()}; ", f"echo {draw.word()} >&2; ", f"printf {draw.word()}; "))
    return draw.runs(f"{before}(exit {code})")


@part()
def failing_tool(draw: Draw) -> list[Step]:
    forms = (
        "echo a | grep b",
        "test -e nowhere",
        "ls nowhere",
        "cmp /dev/null /etc/passwd",
        "./nowhere",
        "/etc/passwd",
        "false",
    )
    return draw.runs(draw.one(forms))


@part(like=["signal-exit-status", "broken-pipe"])
def own_signal(draw: Draw) -> list[Step]:
    """A signal that the harness leaves ignored or blocked shows here too."""
    after = draw.one(("", "", " 2>/dev/null; echo $?"))
    dying = f"python3 -c 'import os, signal; os.kill(os.getpid(), {draw.one((1, 6, 9, 10, 11, 14, 15))})'"
    with_shell = f"sh -c 'kill -{draw.one(SIGNALS)} $$; echo survived'"
    return draw.runs(f"{{ {draw.one((with_shell, with_shell, with_shell, dying))}; }} 2>/dev/null{after}")


@part(weight=0.5, like=["stdin-eof"])
def reads_input(draw: Draw) -> list[Step]:
    forms = ("cat", "wc -c", "read -r v", "head -n 1")
    waits = draw.capabilities.input or "stdin" in draw.capabilities.tty or draw.launch.pty
    return [] if waits else draw.runs(f"{draw.one(forms)}; echo {draw.word()} $?")
