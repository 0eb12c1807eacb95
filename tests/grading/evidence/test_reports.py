import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shellproof.grading.evidence.causes import cause_of, classify, classify_output
from shellproof.grading.evidence.reports import (
    BadReport,
    ReportedTest,
    read_coverage,
    read_mutation_report,
    read_results,
)
from shellproof.grading.trees import File

FINES = "src/main/java/library/Fines.java"
PROJECT = {"shop/pricing.py": File(b"def shipping(): ...\n"), "shop/rates.py": File(b"RATES = {}\n")}

JUNIT = b"""<testsuites><testsuite><testsuite>
<testcase classname="a.B" name="ok[1]"/>
<testcase classname="a.B" name="bad()"><failure type="AssertionFailedError" message="no">trace</failure></testcase>
<testcase classname="a.B" name="broken"><error message="boom"/></testcase>
<testcase classname="a.B" name="later"><skipped/></testcase>
<testcase classname="a.B" name="lucky"><flakyFailure message="at first"/></testcase>
</testsuite></testsuite></testsuites>"""
COBERTURA = b"""<!DOCTYPE coverage SYSTEM "coverage-04.dtd"><coverage><sources><source>/workspace/src</source></sources>
<packages><package><classes><class filename="a/util.py"><lines>
<line number="1" hits="3"/><line number="2" hits="1" branch="true" condition-coverage="50% (1/2)"/>
<line number="3" hits="0"/></lines></class>
<class filename="util.py"><lines><line number="9" hits="1"/></lines></class></classes></package></packages>
</coverage>"""
JACOCO = b"""<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">
<report><group><package name="library">
<sourcefile name="Fines.java"><line nr="8" mi="0" ci="2" mb="1" cb="1"/><line nr="9" mi="2" ci="0" mb="0" cb="0"/>
</sourcefile></package></group></report>"""


def pit(status, line, owner="library.Fines"):
    return (
        f"<mutation detected='true' status='{status}'><sourceFile>Fines.java</sourceFile>"
        f"<mutatedClass>{owner}</mutatedClass><mutatedMethod>f</mutatedMethod><methodDescription>(I)I"
        f"</methodDescription><lineNumber>{line}</lineNumber><mutator>org.pitest.MathMutator</mutator>"
        "<indexes><index>5</index></indexes></mutation>"
    )


@pytest.mark.parametrize("data", [JUNIT, b"\xef\xbb\xbf" + JUNIT, JUNIT.decode().encode("utf-16")])
def test_junit(data):
    results = read_results({"any.xml": data, "other.xml": JACOCO})
    assert [each.status for each in results] == ["passed", "failed", "error", "skipped", "failed"]
    assert [each.function for each in results[:2]] == ["a.B::ok", "a.B::bad"]
    assert results[1].message == "AssertionFailedError: no"


def test_no_report_differs_from_an_empty_one():
    assert read_results({"c.xml": JACOCO}) is read_coverage({}, [FINES]) is read_mutation_report({}, [FINES]) is None
    assert read_results({"a.xml": b"<testsuite/>"}) == []


def test_cobertura_keeps_files_of_one_name_apart():
    assert read_coverage({"c.xml": COBERTURA}, ["src/a/util.py"]) == {"src/a/util.py": {1: 0, 2: 1}}


def test_jacoco():
    assert read_coverage({"j.xml": JACOCO}, [FINES]) == {FINES: {8: 1}}


def test_pit_counts_only_the_targets_and_no_timeout_as_a_kill():
    statuses = ["KILLED", "SURVIVED", "NO_COVERAGE", "TIMED_OUT", "NON_VIABLE"]
    body = "".join(pit(status, line) for line, status in enumerate(statuses)) + pit("KILLED", 1, "other.Fines")
    mutants = read_mutation_report({"mutations.xml": f"<mutations>{body}</mutations>".encode()}, [FINES]).states
    assert list(mutants.values()) == ["killed", "missed", "missed", "unclear", "unclear"]
    assert next(iter(mutants)) == "library.Fines.f(I)I:0:MathMutator@5"


def test_mutmut():
    meta = json.dumps({"exit_code_by_key": {"a": 1, "b": 0, "c": 33, "d": -24}}).encode()
    mutants = read_mutation_report(
        {"shop/pricing.py.meta": meta, "shop/rates.py.meta": b"?"}, ["shop/pricing.py"]
    ).states
    assert mutants == {"a": "killed", "b": "missed", "c": "missed", "d": "unclear"}


@pytest.mark.parametrize("data", [b"", JUNIT[:90], b'<!DOCTYPE a [<!ENTITY e "x">]><testsuite>&e;</testsuite>'])
def test_damaged_xml_and_entities_are_refused(data):
    with pytest.raises(BadReport, match=r"a\.xml"):
        read_results({"a.xml": data})


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from([JUNIT, COBERTURA, JACOCO]), st.integers(0, 450), st.binary(max_size=4))
def test_a_damaged_report_is_read_or_refused(sample, position, noise):
    reports = {"a.xml": sample[:position] + noise + sample[position + 1 :]}
    try:
        results, coverage = read_results(reports), read_coverage(reports, [FINES])
    except BadReport:
        return
    assert len(results or ()) <= 5
    assert set(coverage or ()) <= {FINES}


@pytest.mark.parametrize(
    ("message", "raised", "cause"),
    [
        ("collection failure", "IndentationError: unexpected indent", "syntax"),
        ("collection failure", "ModuleNotFoundError: No module named 'requests'", "import"),
        ("collection failure", "ModuleNotFoundError: No module named 'shop.coupons'", "missing-context"),
        ("collection failure", "ImportError: cannot import name 'RATES' from 'shop.pricing'", "import"),
        ("collection failure", "ImportError: cannot import name 'TAX' from 'shop.pricing'", "missing-context"),
        ("NameError: name 'pytest' is not defined", "", "import"),
        ("NameError: name 'Basket' is not defined", "", "missing-context"),
        ('failed on setup with "file x, line 1', "fixture 'db' not found", "fixture"),
        ('failed on setup with "KeyError: 1"', "KeyError: 1", "fixture"),
        ("AssertionError: Expected 'send' to have been called once. Called 0 times.", "", "mock"),
        ("AssertionError: assert <MagicMock name='rate()' id='1'> == 3", "", "mock"),
        ("AttributeError: 'Stock' object has no attribute 'give'", "", "missing-context"),
        ("AssertionError: assert 'SyntaxError' == 'ImportError'", "", "wrong-assertion"),
        ("Failed: DID NOT RAISE <class 'ImportError'>", "", "wrong-assertion"),
        ("org.junit.jupiter.api.extension.ParameterResolutionException: No ParameterResolver", "", "fixture"),
        ("java.util.concurrent.TimeoutException: f() timed out after 1 second", "", "timeout"),
    ],
)
def test_causes(message, raised, cause):
    text = f"    # SyntaxError in a comment\nE   {raised}\n" if raised else ""
    found, line = cause_of(ReportedTest("t", "test_a", "failed", message, text), PROJECT)
    assert (found, line) == (cause, f"t::test_a: {raised or message}")


@pytest.mark.parametrize(
    ("name", "message", "text", "cause"),
    [
        ("TestMain", "Failed", "FAIL\tfines [build failed]\n./a_test.go:7:2: expected ';', found x", "syntax"),
        ("[build failed]", "Build error", "./a_test.go:7:9: undefined: Maximum", "missing-context"),
        ("TestMain", "Failed", "FAIL\tfines [setup failed]\na_test.go:4:2: package x is not in std", "import"),
        ("a.test.js", "Test suite failed to run", "SyntaxError: a.test.js: Unexpected token (3:1)", "syntax"),
        ("a.test.js", "Test suite failed to run", "Cannot find module './gone' from 'a.test.js'", "import"),
        ("a.ts", "Test suite failed to run", "a.ts:3:5 - error TS2339: Property 'x' does not exist", "missing-context"),
        ("a.ts", "Test suite failed to run", "a.ts:3:5 - error TS2345: Argument of type 'string'", "syntax"),
        ("works", "TypeError: (0 , _fines.maximum) is not a function", "", "missing-context"),
        ("works", "Error: expect(received).toBe(expected)", "", "wrong-assertion"),
    ],
)
def test_a_compile_error_is_no_wrong_assertion(name, message, text, cause):
    assert cause_of(ReportedTest("", name, "failed", message, text), PROJECT)[0] == cause


def test_what_must_be_repaired_first_is_named():
    failures = [
        ReportedTest("t", "a", "failed", "assert 1 == 2"),
        ReportedTest("t", "b", "failed", "NameError: name 'os' is not"),
    ]
    assert classify(failures, PROJECT)[0] == "import"


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("T.java:3: error: ';' expected", "syntax"),
        ("T.java:3: error: package org.assertj.core does not exist", "import"),
        ("T.java:3: error: cannot find symbol\n  x\n  ^\n  symbol:   method assertEquals(int,int)", "import"),
        ("T.java:3: error: cannot find symbol\n  x\n  ^\n  symbol:   method maximum()", "missing-context"),
        ("[ERROR] /w/T.java:[3,9] ';' expected", "syntax"),
        ("[ERROR] /w/T.java:[3,9] cannot find symbol\n  symbol:   method maximum()", "missing-context"),
        ("./fines_test.go:7:12: undefined: Maximum", "missing-context"),
        ("ImportError while loading conftest\nE   SyntaxError: invalid syntax", "syntax"),
    ],
)
def test_causes_without_results(output, cause):
    assert classify_output(output, PROJECT)[0] == cause
