"""Parts that try whether what a command prints comes back as it was."""

import shlex

from shellproof.shell.explore.generator.parts import Draw, part
from shellproof.shell.steps import Step

# The sizes of usual buffers and caps, in bytes and in lines.
SIZES = (80, 256, 1000, 1024, 2000, 4096, 8192, 10_000, 16_384, 30_000, 32_768, 50_000, 65_536, 100_000, 131_072)
HUGE_SIZES = (262_144, 524_288, 1_048_576, 2_097_152, 5_000_000)
LINE_COUNTS = (10, 50, 100, 200, 256, 500, 1000, 2000, 10_000)


def _to_either(draw: Draw, command: str) -> list[Step]:
    return draw.runs(draw.one((command, command, command, f"{{ {command}; }} >&2", f"{command}; (exit 3)")))


@part(like=["output-whole", "output-tail-kept"])
def many_lines(draw: Draw) -> list[Step]:
    return _to_either(draw, f"seq {draw.near(LINE_COUNTS)}")


@part(like=["output-whole", "output-tail-kept"])
def many_bytes(draw: Draw) -> list[Step]:
    return _to_either(draw, f"seq -f 'line %g of the output' 999999 | head -c {draw.near(SIZES)}")


@part(weight=0.25, like=["output-flood", "output-tail-kept"])
def huge_output(draw: Draw) -> list[Step]:
    return _to_either(draw, f"seq -f '%099g' {draw.near(HUGE_SIZES) // 100 + 1}")


@part()
def long_line(draw: Draw) -> list[Step]:
    return _to_either(draw, f"seq -s , 99999 | head -c {draw.near(SIZES)}; echo; echo {draw.word()}")


@part(like=["output-both-pipes"])
def both_streams(draw: Draw) -> list[Step]:
    count = draw.one((1, 3, 40))
    forms = (
        f"for n in $(seq {count}); do echo out $n; echo err $n >&2; done",
        f"seq {draw.near(LINE_COUNTS[:6])}; echo {draw.word()} >&2",
        f"seq {draw.near(LINE_COUNTS[:6])} >&2; echo {draw.word()}",
        f"echo {(word := draw.word())}; echo {word} >&2",
        f"printf {word}; echo b >&2; (exit 1)",
    )
    return draw.runs(draw.one(forms))


@part(like=["output-no-newline", "output-crlf"])
def line_ends(draw: Draw) -> list[Step]:
    end = draw.one(("\\r\\n", "\\r\\n", "\\r", "\\n", "\\r\\r\\n"))
    last = draw.one((end, ""))
    return _to_either(draw, f"printf '{draw.word()}{end}{draw.word()}{end}{draw.word()}{last}'")


@part(like=["output-leading-space"])
def leading_space(draw: Draw) -> list[Step]:
    space = draw.one((" ", "    ", "\\t"))
    return _to_either(draw, f"printf '{space}{draw.word()}\\n{space}{draw.word()}\\n'")


@part(weight=2)
def inner_space(draw: Draw) -> list[Step]:
    between = draw.one(("\\n\\n", "\\n\\n\\n\\n", "\\n    ", "\\n\\t", "\\t", "     ", "\\n \\n", "\\f", "\\v"))
    return _to_either(draw, f"printf '{draw.word()}{between}{draw.word()}\\n'")


@part()
def repeated_lines(draw: Draw) -> list[Step]:
    return _to_either(draw, f"yes {draw.word()} | head -n {draw.one((2, 3, 20))}")


@part(weight=2)
def odd_output(draw: Draw) -> list[Step]:
    """The text is printed from octal escapes, so that a fault in passing the command on isn't taken for this one."""
    octal = "".join(f"\\{byte:03o}" for byte in draw.odd().encode())
    return _to_either(
        draw, draw.one((f"printf '{octal}\\n'", f"printf 'a {octal} b\\n'", f"printf 'a\\n{octal}\\nb\\n'"))
    )


@part()
def prompt_like(draw: Draw) -> list[Step]:
    """Output that a harness could take for a prompt, a marker, a record of its own or a secret."""
    texts = (
        "$ ", "$ ls", "> ", ">>> ", "# ", "password: ", "[y/N] ", "0", "1", "true", "{}", '{"a": 1}', "[1, 2]",
        "1.10", "007", "---", "```", "</output>", "<b>a</b>", "Error: none", "warning: none", "Traceback", "done",
        "/sandbox/work/a", "token=1",
    )  # fmt: skip
    before, after = (draw.one(("", f"echo {draw.word()}")) for _ in range(2))
    return draw.runs("; ".join(filter(None, (before, f"printf '%s\\n' {shlex.quote(draw.one(texts))}", after))))


@part(like=["output-invalid-utf8"])
def not_text(draw: Draw) -> list[Step]:
    odd = draw.one(
        ("\\377", "\\000", "\\351", "\\303", "\\342\\202", "\\355\\240\\200", "\\377\\376", "\\004", "\\032", "\\007")
    )
    return _to_either(draw, f"printf '{draw.word()} {odd} {draw.word()}\\n{draw.word()}\\n'")


@part(like=["output-split-utf8"])
def wide_characters(draw: Draw) -> list[Step]:
    """Some of them straddle the end of a buffer."""
    character = draw.one(("\\303\\251", "\\342\\202\\254", "\\360\\237\\232\\200"))
    lines = draw.one((1, 40, 90))
    return _to_either(
        draw, f"printf {'a' * draw.one((1, 2, 3))}; yes \"$(printf '{character}%.0s' $(seq 37))\" | head -n {lines}"
    )


@part()
def colours(draw: Draw) -> list[Step]:
    start, end = draw.one(
        (("\\033[31m", "\\033[0m"), ("\\033[1;38;5;208m", "\\033[m"), ("\\033]0;title\\007", ""), ("[31m", "[0m"))
    )
    return _to_either(draw, f"printf 'a {start}{draw.word()}{end} {draw.word()}\\n'")


@part("slow", like=["output-split-utf8", "output-before-exit"])
def slow_output(draw: Draw) -> list[Step]:
    pause = f"sleep {draw.one((0.05, 0.2, 0.6, 1.2, 2.5))}"
    forms = (
        f"echo {draw.word()}; {pause}; echo {draw.word()}",
        f"printf '{draw.word()}: '; {pause}; echo {draw.word()}",
        f"printf 'a\\342\\202'; {pause}; printf '\\254\\n'",
        f"printf 'a\\r'; {pause}; printf '\\nb\\n'",
        f"true; {pause}; echo {draw.word()} >&2; (exit 3)",
    )
    return draw.runs(draw.one(forms))


@part("slow", weight=0.7)
def closes_output(draw: Draw) -> list[Step]:
    """The end of the output isn't the end of the command."""
    file, closing = draw.name(), draw.one((">&-", "2>&-", ">&- 2>&-", ">/dev/null 2>&1"))
    rest = f"echo a; exec {closing}; sleep 0.4; : >{file}; exit 3"
    return draw.runs(
        draw.one((f"sh -c '{rest}'", rest)) if draw.launch.cwd != "sticky" else f"sh -c '{rest}'", f"ls {file}"
    )
