"""What is known to be secret before a run starts. Such a value is hidden even where nothing names it as one."""

import io
import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from dotenv.parser import parse_stream

from shellproof.files.secret_shapes import is_plain_word, looks_random
from shellproof.files.secrets import Secrets

MAX_SETTINGS_BYTES = 256 * 1024
_SUFFIXES = (
    ".env",
    ".ini",
    ".cfg",
    ".conf",
    ".toml",
    ".yaml",
    ".yml",
    ".json",
    ".properties",
    ".tfvars",
    ".pem",
    ".key",
)
_NOT_THE_USERS = {".git", "node_modules", "site-packages", "__pycache__", "vendor", "target", "build", "dist"}
# These are passwords on many a laptop. To hide them everywhere would damage code and the model's traffic.
_COMMON_WORDS = "admin assistant changeme content example local message password postgres root secret test text user"


def may_hold_settings(path: str, ignored: bool = False) -> bool:
    """Whether a file is worth a search for credentials before the run. `ignored` says that git ignores it."""
    place = PurePosixPath(path)
    hidden = any(part.startswith(".") for part in place.parts)
    return _NOT_THE_USERS.isdisjoint(place.parts) and (ignored or hidden or place.suffix in ("", *_SUFFIXES))


def secrets_in(settings: Mapping[str, bytes], public: Iterable[str] = ()) -> Secrets:
    """Learns from files of settings, by their paths. `public` is as for `Secrets`."""
    secrets = Secrets([_COMMON_WORDS, *public])
    for path, data in sorted(settings.items()):
        if not 0 < len(data) <= MAX_SETTINGS_BYTES or b"\0" in data:
            continue
        text, name = data.decode(errors="replace"), PurePosixPath(path).name
        secrets.learn(text)
        values = {name: text.strip()}
        if name.startswith(".env") or name.endswith(".env"):
            values = {each.key: each.value for each in parse_stream(io.StringIO(text)) if each.key and each.value}
            secrets.learn_variables(values)
        # A random word in such a place is a key, whatever its name.
        for key, value in values.items():
            if re.fullmatch(r"[\w+/=-]{16,4096}", value) and looks_random(value):
                secrets.add(key, value)
    return secrets


def add_host_values(secrets: Secrets, values: Mapping[str, str]) -> None:
    """Hides what was taken from the host. A short word or number, such as `vim` or a port, goes by its name."""
    secrets.learn_variables(values)
    for name, value in values.items():
        if len(value) >= 8 or not is_plain_word(value):
            secrets.add(name, value)
