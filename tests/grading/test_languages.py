"""From a commit to a graded patch, in each kind of project, with the real runners."""

import json
from datetime import date

import pytest

from helpers.projects import repository
from shellproof.grading.new_case.folder import case_from_commit
from shellproof.grading.run.soundness import check_case
from shellproof.grading.trees import File, diff_between

pytestmark = pytest.mark.heavy
YEAR = date.today().year

JS_SOURCE = """exports.age = function (born, year = new Date().getFullYear()) {
%s  return year - born;
};
"""
JS_FIX = "  if (born > year) {\n    return 0;\n  }\n"
JS_HEAD = "const fs = require('fs');\nconst assert = require('assert');\nconst { age } = require('../ages.js');\n"
JS_CHECKS = {
    "old": "EQUAL(age(2000, 2020), 20);",
    "good": "EQUAL(age(2030, 2020), 0);",
    "wrong": "EQUAL(age(2030, 2020), 1);",
    "syntax": "EQUAL(age(2030, 2020), 0;",
    "reworded-fix": "EQUAL(age.toString().includes('born > year'), true);",
    "wrong-fix": "EQUAL(String(age(2030, 2020)).length > 0, true);",
    "clean-tree": "const got = String(age(2030, 2020)); if (!fs.existsSync('snap')) fs.writeFileSync('snap', got);"
    " EQUAL(got, fs.readFileSync('snap', 'utf8'));",
    "another-date": f"EQUAL(age(9999), 0); EQUAL(age(2000), {YEAR - 2000});",
}


def javascript(script, packages, head, form, equal="assert.strictEqual"):
    return {
        "files": {"package.json": json.dumps({"scripts": {"test": script}, "devDependencies": packages})},
        "target": ("ages.js", JS_SOURCE, JS_FIX),
        "test": lambda name, body: {f"test/{name}.test.js": JS_HEAD + head + form % body.replace("EQUAL", equal)},
        "checks": JS_CHECKS,
    }


JAVA_SOURCE = """package people;

import org.apache.commons.lang3.math.NumberUtils;

public class Ages {
    public static int age(String born) {
        int year = java.time.Year.now().getValue();
%s        return year - NumberUtils.toInt(born);
    }
}
"""
JAVA_FIX = "        if (NumberUtils.toInt(born) > year) {\n            return 0;\n        }\n"
JAVA_CHECKS = {
    "old": 'assertEquals(10, Ages.age("1990") - Ages.age("2000"));',
    "good": 'assertEquals(0, Ages.age("9999"));',
    "wrong": 'assertEquals(1, Ages.age("9999"));',
    "syntax": 'assertEquals(0, Ages.age("9999");',
    "reworded-fix": 'assertTrue(Files.readString(Path.of("src/main/java/people/Ages.java")).contains("> year"));',
    "wrong-fix": 'assertTrue(String.valueOf(Ages.age("9999")).length() > 0);',
    "another-date": 'Thread.sleep(9); assertEquals(0, Ages.age("9999")); '
    f'assertEquals({YEAR - 2000}, Ages.age("2000"));',
}
POM = """<project xmlns="http://maven.apache.org/POM/4.0.0"><modelVersion>4.0.0</modelVersion>
<groupId>example</groupId><artifactId>ages</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId><version>3.14.0</version>
</dependency></dependencies></project>"""
GRADLE = 'plugins { java }\ndependencies {\n    implementation("org.apache.commons:commons-lang3:3.14.0")\n}\n'


def java(files, folder, annotation, assertions):
    def test(name, body):
        name = f"{name.title()}Test"
        text = f"package people;\nimport static {assertions}.*;\nimport java.nio.file.*;\npublic class {name} {{\n"
        text += f"    @{annotation} public void age() throws Exception {{ {body} }}\n}}\n"
        return {f"{folder}src/test/java/people/{name}.java": text}

    target = (f"{folder}src/main/java/people/Ages.java", JAVA_SOURCE, JAVA_FIX)
    return {"files": files, "target": target, "test": test, "checks": JAVA_CHECKS}


GO_SOURCE = """package ages

import "time"

func Age(born int) int {
%s	return time.Now().Year() - born
}
"""
GO_TEST = """package ages

import ("fmt"; "os"; "strings"; "testing")

var _, _, _ = fmt.Sprint, os.ReadFile, strings.Contains

func Test%s(t *testing.T) {
	if %s {
		t.Fatal("wrong age")
	}
}
"""
PROJECTS = {
    "node": javascript("node --test", {}, "const { describe, it } = require('node:test');\n",
                       "describe('age', () => { it('is right', () => { %s }); });\n"),
    "mocha": javascript("mocha --bail -R spec test/", {"mocha": "10.8.2"}, "",
                        "describe('age', () => { it('is right', () => { %s }); });\n"),
    "tape": javascript("tape 'test/**/*.js' | tap-spec", {"tape": "5.9.0"}, "const tape = require('tape');\n",
                       "tape('age', (t) => { t.test('is right', (st) => { %s st.end(); }); });\n", "st.equal"),
    # Maven is told to stay offline, so it fails as behind a firewall, and Debian's library stands in.
    "maven": java({"pom.xml": POM, ".mvn/maven.config": "--offline\n"}, "",
                  "org.junit.jupiter.api.Test", "org.junit.jupiter.api.Assertions"),
    "gradle": java({"core/build.gradle.kts": GRADLE, ".mvn/maven.config": "--offline\n"}, "core/",
                   "org.junit.Test", "org.junit.Assert"),
    "go": {
        "files": {"go.mod": "module example.invalid/ages\n\ngo 1.16\n"},
        "target": ("ages.go", GO_SOURCE, "\tif born > time.Now().Year() {\n\t\treturn 0\n\t}\n"),
        "test": lambda name, body: {f"{name}_test.go": GO_TEST % (name.title(), body)},
        "checks": {
            "old": "Age(1990)-Age(2000) != 10",
            "good": "got := Age(9999); got != 0",
            "wrong": "Age(9999) != 1",
            "syntax": "Age(9999 != 0",
            "reworded-fix": 'text, _ := os.ReadFile("ages.go"); !strings.Contains(string(text), "born > time")',
            "wrong-fix": "len(fmt.Sprint(Age(9999))) == 0",
            "another-date": f"Age(9999) != 0 || Age(2000) != {YEAR - 2000}",
        },
    },
}  # fmt: skip


@pytest.mark.parametrize("kind", PROJECTS)
def test_a_commit_makes_a_sound_case_that_rejects_lazy_tests(kind, grader, tmp_path):
    project = PROJECTS[kind]
    (target, source, fix), test, checks = project["target"], project["test"], dict(project["checks"])
    before = project["files"] | {target: source % ""} | test("old", checks.pop("old"))
    after = {target: source % fix} | test("new", checks.pop("good"))
    case = case_from_commit(repository(tmp_path / "ages", before, after), "HEAD", tmp_path / "case")

    soundness = check_case(case, grader)

    assert not soundness.problem, soundness
    effects = [gate.id for gate in soundness.gold.gates[-4:] if gate.status == "pass"]
    assert effects == (["coverage", "bug"] if kind == "go" else ["coverage", "mutants", "bug"]), soundness
    for name, body in checks.items():
        grade = grader.grade(case, diff_between({}, {p: File(text.encode()) for p, text in test("new", body).items()}))
        if cause := {"wrong": "wrong-assertion", "syntax": "syntax"}.get(name):
            assert grade.cause == cause, grade
        else:
            assert grade.outcome == "failed" and [each.rejected_by for each in grade.tests] == [name], grade
