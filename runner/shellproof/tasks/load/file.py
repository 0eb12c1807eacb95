"""The schema of the task file. docs/tasks.md explains each key."""

import ipaddress
import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from shellproof.files.types import Strict
from shellproof.tasks.record import ModelPrice

Port = Annotated[int, Meta(ge=0, le=65535)]
LongSeconds = Annotated[float, Meta(gt=0, le=30 * 86400)]
Command = Annotated[str, Meta(min_length=1, max_length=30_000)]
# Only the user can choose `host`. A task file may be a stranger's.
Network = Literal["open", "model-only", "host"]

# The version that the agent's folder names, and that the lab is tested with.
PINNED = "pinned"
WORKSPACE = "/workspace"
VERIFY_SECONDS = 600
HEADLESS_SECONDS = 1800
MAX_PROMPT_BYTES = 512 * 1024
FILE_NAME = re.compile(r"\w[\w .+@-]{0,99}")
VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Repository(Strict, frozen=True, kw_only=True):
    enabled: bool = True
    url: str = ""
    commit: str = ""


class ProxyEntry(Strict, frozen=True, kw_only=True):
    enabled: bool = True
    listen_host: str = "127.0.0.1"
    listen_port: Port = 58000
    web_port: Port = 8099
    target: str = ""
    flow_filename: str = "cc.flow"


class AgentEntry(Strict, frozen=True, kw_only=True):
    type: str = ""
    version: str = "latest"
    model: str = ""
    source: str = ""
    provider: str = ""


class Environment(Strict, frozen=True, kw_only=True):
    extra_env: dict[str, str | None] = {}


class TaskLimits(Strict, frozen=True, kw_only=True):
    memory_mb: Annotated[int, Meta(ge=128, le=2**30)] = 8192
    processes: Annotated[int, Meta(ge=64, le=2**22)] = 4096


class Verify(Strict, frozen=True, kw_only=True):
    command: Command
    files: str = ""
    timeout: LongSeconds = VERIFY_SECONDS
    protect: tuple[str, ...] = ()
    editable: tuple[str, ...] = ()
    report: Annotated[str, Meta(max_length=1000)] = ""
    # None means that the lab derives the list.
    fail_to_pass: tuple[str, ...] | None = None
    pass_to_pass: tuple[str, ...] | None = None


class Solution(Strict, frozen=True, kw_only=True):
    command: Command
    files: str = ""


class TaskFile(Strict, frozen=True, kw_only=True):
    format: Literal[1] = 1
    test_id: Annotated[str, Meta(min_length=1, max_length=200)]
    description: str = ""
    repository: Repository = Repository()
    workspace: str = ""
    languages: tuple[str, ...] = ()
    network: Literal["open", "model-only"] = "open"
    proxy: ProxyEntry = ProxyEntry()
    agent: AgentEntry | None = None
    agents: dict[str, AgentEntry | None] | None = None
    environment: Environment = Environment()
    limits: TaskLimits = TaskLimits()
    prompt: str = ""
    prompt_file: str = ""
    time_limit: LongSeconds | None = None
    verify: Verify | None = None
    solution: str | Solution | None = None
    prices: dict[str, ModelPrice] = {}


def is_target(url: str) -> bool:
    try:
        place = urlsplit(url)
        plain = re.fullmatch(r"[\w.:/\[\]%~-]+", url, re.ASCII)
        return bool(plain and place.scheme in ("http", "https") and place.hostname and place.port != 0)
    except ValueError:
        return False


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
