"""Keeps released names working after they have moved. To move or rename one, add it to a table here.

This file is also copied into containers, where adapters may use old names. Every start loads it, so it imports little.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from operator import attrgetter
from types import ModuleType

# Each old module, and its new path. All paths are below `shellproof`.
MODULES = {
    "execute.announcement": "execute.command_events",
    "execute.feed": "execute.sink_dispatcher",
    "execute.performer": "execute.step_runner",
    "execute.stage": "execute.context",
    "grading.compare.inference": "report.compare.inference",
    "grading.sitting": "grading.case_runner",
    "guest.acp_bridge": "guest.adapter_parts.acp_bridge",
    "guest.acp_session": "guest.adapter_parts.acp_session",
    "guest.acp_terminal": "guest.adapter_parts.acp_terminal",
    "guest.custody": "guest.fixture.reaper",
    "guest.departures": "guest.proxy.replay_diff",
    "guest.errands": "guest.fixture.operations",
    "guest.examiner": "guest.grading.command_runner",
    "guest.masking": "guest.proxy.masking",
    "guest.outbox": "guest.fixture.send_queue",
    "guest.playback": "guest.scripted.playback",
    "guest.procfs": "guest.common.procfs",
    "guest.supervisor": "guest.fixture.supervisor",
    "guest.task_plans": "guest.task.plans",
    "guest.task_supervisor": "guest.task.supervisor",
    "guest.tool_schema": "guest.adapter_parts.tool_schema",
    "guest.treediff": "guest.task.treediff",
    "guest.tunnel": "guest.common.tunnel",
    "guest.usage": "guest.proxy.usage",
    "guest.wire": "guest.common.wire",
    "guest.worker": "guest.fixture.worker",
    "report.inert": "report.escape",
    "report.story": "report.timeline_data",
    "sandbox.exam_room": "grading.container",
    "sandbox.task_box": "tasks.container",
    "sandbox.task_images": "tasks.proxy_image",
}

# Old names, by the module's current path. A name that went to another module is written `module:name`.
# `Class.old` is a renamed method or attribute.
NAMES = {
    "execute.command_events": {"Announcement": "CommandEvents"},
    "execute.context": {"Stage": "AttemptContext"},
    "execute.link": {"Link.errand": "ask_supervisor"},
    "execute.sink_dispatcher": {"Feed": "SinkDispatcher"},
    "execute.step_runner": {"Performer": "StepRunner", "WorkloadLate": "AttemptSpoilt"},
    "grading.case_runner": {
        "Sitting": "CommandSession",
        "Examiner": "CaseRunner",
        "CaseRunner.sitting": "session",
        **{name: f"grading.images:{name}" for name in ("agent_tools", "cache_lock", "case_image", "case_recipe")},
    },
    "grading.compare.findings": {
        "pair_sentence": "report.compare.pairs:pair_sentence",
        "points": "report.compare.formats:points",
    },
    "grading.compare.render": {name: f"report.compare.formats:{name}" for name in ("amount", "percent", "span")},
    "grading.container": {
        "ExamRoom": "GradingContainer",
        "ExamRooms": "GradingContainers",
        "Ran": "CommandResult",
        "toolchain_recipe": "grading.images:toolchain_recipe",
        "trust_tree": "sandbox.staging:trust_tree",
    },
    "grading.evidence.reports": {"Result": "ReportedTest"},
    "grading.grader": {"Grader.examiner": "runner"},
    "guest.dialogue": {"Told": "ToolReply", "LAST_WORD": "FINAL_TURN"},
    "guest.fixture.reaper": {"custody": "reaping"},
    "guest.fixture.send_queue": {"Outbox": "SendQueue"},
    "guest.fixture.worker": {"KEPT_CHARACTERS": "guest.common.text:KEPT_CHARACTERS"},
    "guest.jsonrpc": {"LAST_WORDS_SECONDS": "DRAIN_SECONDS"},
    "guest.proxy.replay_diff": {
        "Question": "RequestSummary",
        "question": "summarize_request",
        "Recording": "RecordedRequests",
    },
    "guest.scripted.playback": {"LAST_WORDS": "FINAL_TEXT"},
    "guest.task.treediff": {"Baseline": "PristineTree"},
    "model.adapter": {"Adapter": "ChosenAdapter"},
    "model.baseline": {"Comparison": "BaselineDiff"},
    "model.history": {"Live": "LiveEvent"},
    "model.steps": {"Launch": "LaunchStep"},
    "report.timeline_data": {"Story": "TimelineData", "Testimony": "RequestData", "story_of": "timeline_data_of"},
    "sandbox.container": {
        "DockerSandbox": "sandbox.docker_sandbox:DockerSandbox",
        "install_in_docker": "sandbox.docker_sandbox:install_in_docker",
    },
    "sandbox.docker_sandbox": {"DockerSandbox.last_words": "stderr_tail"},
    "sandbox.local": {"LocalSandbox.last_words": "stderr_tail"},
    "tasks.container": {"Box": "TaskContainer"},
    "tasks.setup": {"Setup": "TaskSetup"},
}


class _Loader(SourceFileLoader):
    """Loads a module as usual, and then lets it answer to its old names."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        names = NAMES[self.name.removeprefix("shellproof.")]

        def find(old: str) -> object:
            if old not in names:
                raise AttributeError(f"module {self.name!r} has no attribute {old!r}")
            path, _, new = names[old].rpartition(":")
            return getattr(import_module(f"shellproof.{path}") if path else module, new)

        vars(module)["__getattr__"] = find
        for old, new in names.items():
            if "." in old:
                owner, attribute = old.split(".")
                setattr(getattr(module, owner), attribute, property(attrgetter(new)))


class _AliasLoader(SourceFileLoader):
    """Puts the module from the new path under the old path too, so that both are one object."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = import_module(f"shellproof.{MODULES[self.name.removeprefix('shellproof.')]}")


class Finder:
    """The import hook that applies both tables. It leaves every other import alone."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        package, _, inner = name.partition(".")
        if package == "shellproof" and inner in MODULES:
            return ModuleSpec(name, _AliasLoader(name, __file__))
        if package == "shellproof" and inner in NAMES and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _Loader(name, str(spec.origin))
            return spec
        return None
