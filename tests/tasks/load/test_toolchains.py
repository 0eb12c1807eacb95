"""Each toolchain builds a small project with its own build tool: offline, and as the agent's user."""

import pytest

from helpers.tasks import record_in, text_in, write_files, write_task

SWIFT_PACKAGE = """\
// swift-tools-version:5.9
import PackageDescription
let package = Package(name: "answer", targets: [.executableTarget(name: "answer")])
"""
# For each language: the project's files, and the command that builds and runs it.
PROJECTS = {
    "c": (
        {"a.c": '#include <stdio.h>\nint main(void) { printf("%d\\n", 6 * 7); }\n', "b.cpp": "#include <vector>\n"},
        "make -s a b.o && ./a",
    ),
    "go": (
        {"go.mod": "module answer\n\ngo 1.21\n", "main.go": "package main\n\nfunc main() { println(6 * 7) }\n"},
        "go run . 2>&1",
    ),
    "java": (
        {"A.java": "class A { public static void main(String[] a) { System.out.println(6 * 7); } }\n"},
        "mvn --version >&2 && javac -d /tmp/classes A.java && java -cp /tmp/classes A",
    ),
    "ruby": ({"Gemfile": "", "a.rb": "puts 6 * 7\n"}, "bundle exec ruby a.rb"),
    "rust": (
        {
            "Cargo.toml": '[package]\nname = "answer"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/main.rs": 'fn main() { println!("{}", 6 * 7); }\n',
        },
        "cargo run --quiet --offline",
    ),
    "swift": (
        {"Package.swift": SWIFT_PACKAGE, "Sources/answer/main.swift": "print(6 * 7)\n"},
        "swift build >&2 && .build/debug/answer",
    ),
}


@pytest.mark.heavy
@pytest.mark.parametrize("language", PROJECTS)
def test_a_toolchain_builds_and_runs_a_program(cli, engine, tmp_path, language):
    files, command = PROJECTS[language]
    write_files(tmp_path / "project", files)
    task = write_task(tmp_path, workspace="project", languages=[language])
    done = cli("task", "run", task, "--prompt", command, "--out", "out", timeout=3000)
    log = text_in(tmp_path / "out/agent.log")
    assert done.returncode == 0 and log.splitlines()[-1] == "42", log + done.stderr
    assert record_in(tmp_path / "out")["image"].startswith("shellproof/toolchain:")
