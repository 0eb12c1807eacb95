"""install-jars maven|gradle|debian MODULE [GROUP:ARTIFACT[:VERSION]...]: fills /opt/jars.

The project's build tool fetches the libraries of its tests. If it can't, as behind a firewall, Debian's builds of the
named libraries stand in, in whatever version Debian has.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

JARS, DEBIAN = Path("/opt/jars"), Path("/usr/share/maven-repo")
# The lab's runner brings its own JUnit 5, whose parts must all be of one version.
JUNIT_5 = re.compile(r"junit-(?:jupiter|platform|vintage|bom)|opentest4j|apiguardian")
# Debian has one Hamcrest, which the lab's runner brings too.
IN_THE_IMAGE = re.compile(rf"(?:{JUNIT_5.pattern}|hamcrest).*|junit")
# A project may pin a version of this plugin that is too old for the JDK.
COPIER = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"
GRADLE_TASK = """
allprojects { project ->
    project.tasks.create("copyTestJars").doLast {
        ["compileClasspath", "testCompileClasspath", "testRuntimeClasspath"].each { name ->
            project.copy { from project.configurations.getByName(name); include "*.jar"; into "/opt/jars" }
        }
    }
}
"""


def run(*command: str, cwd: str = ".") -> bool:
    return subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL).returncode == 0


def trust_the_host() -> None:
    """Java reads none of the variables that name the host's certificates."""
    bundle = Path(os.environ.get("SSL_CERT_FILE", "/nonexistent"))
    if bundle.is_file():
        store = Path(tempfile.mkdtemp(dir="/build"), "trust.p12")
        if run("java", str(Path(__file__).with_name("TrustStore.java")), str(bundle), str(store)):
            options = f"-Djavax.net.ssl.trustStore={store} -Djavax.net.ssl.trustStorePassword=public"
            os.environ["JAVA_TOOL_OPTIONS"] = options


def with_maven(module: str) -> bool:
    """`compile` lets Maven find the project's other modules."""
    chosen = ["--projects", module, "--also-make", "compile"] if module != "." and Path("pom.xml").is_file() else []
    options = ["--batch-mode", "--quiet", "-Dmaven.repo.local=/build/maven", "-Dmaven.main.skip", "-Denforcer.skip"]
    goal = [f"{COPIER}:copy-dependencies", f"-DoutputDirectory={JARS}", "-DincludeTypes=jar"]
    folder = "." if Path("pom.xml").is_file() else module
    # Maven would copy the project's own modules as folders, which fails, so their group is left out.
    pom = ElementTree.parse(Path(module, "pom.xml"))
    group = pom.findtext("{*}groupId") or pom.findtext("{*}parent/{*}groupId") or ""
    siblings = [f"-DexcludeGroupIds={group}"] if chosen else []
    return run("mvn", *options, *chosen, *goal, *siblings, cwd=folder)


def with_gradle(module: str) -> bool:
    Path("/build/init.gradle").write_text(GRADLE_TASK)
    gradle = ["sh", "gradlew"] if Path("gradlew").is_file() else ["gradle"]
    options = ["--no-daemon", "--quiet", "--gradle-user-home=/build/gradle", "--init-script=/build/init.gradle"]
    options += ["-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.unsafe.configuration-cache=false"]
    return bool(shutil.which(gradle[0])) and run(*gradle, *options, f"--project-dir={module}", "copyTestJars")


def by_name(libraries: tuple[str, ...]) -> bool:
    """For a project whose Gradle is missing, or too old for the JDK: Maven fetches what the build script names."""
    pom = ElementTree.fromstring(
        "<project><modelVersion>4.0.0</modelVersion><groupId>lab</groupId><artifactId>lab</artifactId>"
        "<version>1</version></project>"
    )
    listed = ElementTree.SubElement(pom, "dependencies")
    for library in (each for each in libraries if not JUNIT_5.match(each.split(":")[1])):
        dependency = ElementTree.SubElement(listed, "dependency")
        for tag, text in zip(("groupId", "artifactId", "version"), [*library.split(":"), "RELEASE"], strict=False):
            ElementTree.SubElement(dependency, tag).text = text
    ElementTree.ElementTree(pom).write("pom.xml")
    return with_maven(".")


def from_debian(libraries: list[str]) -> None:
    # Debian builds no bundles such as mockito-all, only their parts.
    libraries = [re.sub(r"-all$", "-core", each) for each in libraries]
    wanted = [each for each in libraries if not IN_THE_IMAGE.fullmatch(each.partition(":")[2])]
    if not wanted:
        return
    subprocess.run(["apt-get", "update"], check=True)
    known = set(subprocess.run(["apt-cache", "pkgnames", "lib"], capture_output=True, text=True).stdout.split())
    packages = {name for each in wanted for name in [name for name in package_names(each) if name in known][:1]}
    if packages:
        subprocess.run(["apt-get", "install", "-y", "--no-install-recommends", *sorted(packages)], check=True)
    shutil.rmtree("/var/lib/apt/lists")
    seen: set[str] = set()
    for library in wanted:
        link_with_dependencies(library, seen)
        print(f"{library}: {'from Debian' if library in seen else 'not found in Debian'}")


def package_names(library: str) -> list[str]:
    """Debian names a library's package after its artifact, or after the project that the artifact is a part of."""
    group, _, artifact = library.lower().partition(":")
    parts, owners = artifact.split("-"), group.split(".")[:0:-1]
    stems = ["-".join(parts[:end]) for end in range(len(parts), 0, -1)]
    names = [artifact, *(f"{owner}-{artifact}" for owner in owners), f"{parts[0]}2-{'-'.join(parts[1:])}", *stems]
    return [f"lib{name}-java" for name in (*names, artifact.replace("-", ""), *owners[:1])]


def link_with_dependencies(library: str, seen: set[str]) -> None:
    group, _, artifact = library.partition(":")
    poms = sorted(DEBIAN.joinpath(*group.split("."), artifact).glob("*/*.pom"))
    if library in seen or not poms or IN_THE_IMAGE.fullmatch(artifact):
        return
    seen.add(library)
    if (jar := poms[-1].with_suffix(".jar")).is_file():
        (JARS / f"{group}.{artifact}.jar").symlink_to(jar)
    for each in ElementTree.parse(poms[-1]).findall("{*}dependencies/{*}dependency"):
        if each.findtext("{*}scope") != "test":
            other = each.findtext("{*}groupId", "").replace("${project.groupId}", group)
            link_with_dependencies(f"{other}:{each.findtext('{*}artifactId')}", seen)


def main(tool: str, module: str, *libraries: str) -> None:
    JARS.mkdir(exist_ok=True)
    if tool != "debian":
        trust_the_host()
        # The build tools work in a copy, so that they leave nothing in the workspace.
        os.chdir(shutil.copytree(".", "/build/project", symlinks=True))
        if with_maven(module) if tool == "maven" else with_gradle(module) or by_name(libraries):
            for jar in JARS.iterdir():
                if JUNIT_5.match(jar.name):
                    jar.unlink()
            return
        print(f"warning: {tool} couldn't fetch the project's libraries, so Debian's stand in.", flush=True)
        shutil.rmtree(JARS)
        JARS.mkdir()
    from_debian([":".join(each.split(":")[:2]) for each in libraries])
    (JARS / "from-debian").touch()


if __name__ == "__main__":
    main(*sys.argv[1:])
