"""Finds credentials in text: by the shape that their issuer gives them, and by the name that they stand under."""

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# The keyword comes first in this pattern, since a search that starts at every word is slow on a flood of output.
_KEYWORD = r"token|secret|passw(?:or)?d|passphrase|pass|pwd|pat|key|credentials?|auth(?:orization)?|cookie"
_SETTING = re.compile(
    rf"""(?i:{_KEYWORD})[\w-]{{0,40}}+(?=\\?["']?(?P<sign>[ \t]{{0,20}}[:=][ \t]{{0,20}}|[ \t]{{1,20}})
    (?i:(?P<scheme>bearer|basic|token)[ ])?
    (?:(?P<quote>\\?["'])(?P<quoted>[^\n]{{1,4096}}?)(?P=quote)|(?P<bare>[^\s"'`;,&|<>\\)}}]{{1,4096}})))""",
    re.VERBOSE,
)
_PASSWORD_NAME = re.compile(r"(?:passw(?:or)?d|passphrase|_pass|_pwd)_?\d*$")
_SECRET_NAME = re.compile(
    r"(?:token|secret|credentials?|(?:^|_)(?:auth|authorization|cookie|pat)|(?:api|access|secret|private)_?key)_?\d*$"
)
_POSSIBLY_SECRET_NAME = re.compile(r"(?:^|_)(?:token|secret|password|apikey)_|._key(?:_|$)")
_PUBLIC_NAME = re.compile(r"(?:^|_)(?:public|signing|gpg|cache|idempotency|host)_?key|_(?:id|url|file|path|name)$")
# A switch, a small number, a path, or a reference to a value that is kept elsewhere.
_NO_VALUE = re.compile(
    r"(?i:true|false|yes|no|on|off|none|null|bearer|basic)|\d{1,3}|\W*|(?:[$%{<\[(*`]|~/|\.{1,2}/|/[a-z]+/).*"
)
# What Kingfisher leaves alone, as it is tuned to raise few alarms: keys that are cut short or of a new length, an AWS
# key's id with no secret near it, and any password in an address.
_LOOSE_SHAPES = {
    "API_KEY": re.compile(r"(?<![A-Za-z0-9])((?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|AIza)"
                          r"(?=[\w-]{0,40}\d)[\w-]{16,})", re.ASCII),
    "AWS_ACCESS_KEY_ID": re.compile(r"(A[KS]IA[0-9A-Z]{16})\b"),
    "JWT": re.compile(r"(eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,8000}+\.[\w-]{16,})", re.ASCII),
    "URL_PASSWORD": re.compile(r"://[^\s:/@]{0,200}:([^\s/@]{1,200})@"),
    "PRIVATE_KEY": re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[rn])*((?:[\w+/=]{16,}(?:\s|\\+[rn])+)*[\w+/=]+)"),
}  # fmt: skip
_LONG_WORD = re.compile(r"[\w+/=.-]{17,}", re.ASCII)
_RANDOM_RUN = re.compile(r"[A-Za-z0-9]{12,}")


class Found(NamedTuple):
    name: str
    value: str
    # Where the value stands, or -1 for one that the text holds only in an encoded form.
    start: int


def looks_random(text: str) -> bool:
    """Whether it has a long run that mixes letters and digits, or has more capitals among them than words do."""
    return any(
        not run.isdigit() and (not run.isalpha() or len(run) / 4 < sum(map(str.isupper, run)) < len(run))
        for run in _RANDOM_RUN.findall(text)
    )


def is_plain_word(value: str) -> bool:
    """Whether the value could as well stand in a text for another reason."""
    return re.fullmatch(r"[A-Za-z_. -]{0,19}|\d{0,11}|.{0,5}", value) is not None and not looks_random(value)


def is_secret_setting(name: str, value: str, literal: bool = True) -> bool:
    """Whether the name says that the value is a credential. Without `literal`, the value may be a program's code."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).lower()
    if (_NO_VALUE.fullmatch(value) and not looks_random(value)) or value.startswith(("$", "{{", "[secret:")):
        return False
    if _PASSWORD_NAME.search(words) or _SECRET_NAME.search(words):
        could_be_code = is_plain_word(value) or re.search(r"[ (\[]|^[A-Za-z_.]+$", value)
        return literal or not could_be_code or (looks_random(value) and not re.search(r"[(\[]", value))
    return bool(_POSSIBLY_SECRET_NAME.search(words)) and not _PUBLIC_NAME.search(words) and looks_random(value)


def by_name(text: str, settings_file: bool) -> Iterator[Found]:
    """The values of variables, options, headers and keys that are named as credentials."""
    for match in _SETTING.finditer(text):
        before = text[max(0, match.start() - 60) : match.start()]
        name = re.split(r"\\[nrt]|[^\w.-]", before)[-1] + match[0]
        part = "quoted" if match["quote"] else "bare"
        is_password = bool(re.search(r"(?i)passw(?:or)?d$|passphrase$", name))
        is_variable = name.isupper() and match["sign"] == "="
        is_option = name.startswith("--") and (match["sign"] == "=" or is_password)
        # In prose, any word may follow "token". A .netrc and a fish variable have no sign either.
        is_netrc = settings_file and is_password and "machine " in text
        if not (match["sign"].strip() or name.startswith("--") or name.isupper() or is_netrc):
            continue
        literal = is_variable or is_option or (is_password and (settings_file or part == "quoted"))
        if is_secret_setting(name, match[part], literal or (bool(match["scheme"]) and "uthorization" in name)):
            yield Found(name, match[part], match.start(part))


def by_loose_shape(text: str) -> Iterator[Found]:
    for name, pattern in _LOOSE_SHAPES.items():
        for match in pattern.finditer(text):
            if not match[1].startswith(("$", "{", "<", "%s", "*")):
                yield Found(name, match[1], match.start(1))


def random_words(text: str) -> Iterator[Found]:
    """Every word that could be a key. Most are hashes and ids."""
    return (Found("WORD", word[0], word.start()) for word in _LONG_WORD.finditer(text) if looks_random(word[0]))


def by_issuer(text: str) -> Iterator[Found]:
    """What Kingfisher's rules know. They take half a second to load, so a text with no possible key skips them."""
    if any(random_words(text)) or "curl" in text:
        for finding in scanner().scan(text.encode(errors="replace")):
            if finding.visible:
                yield Found(re.split(r"[./]", finding.rule_id)[-1], finding.secret, text.find(finding.secret))


@functools.cache
def scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    # It only matches patterns. Asking an issuer whether a key is live is another class, which the lab never uses.
    return Scanner()
