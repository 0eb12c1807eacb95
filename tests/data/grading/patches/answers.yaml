# Patches with known answers. The answers are model-labelled.
# `effective` lists the ways that must pass, and no other may. `gate` is the one that must fail.
good: {case: pricing, effective: [coverage, mutants]}
coverage-only: {case: slugs, effective: [coverage]}
mutants-only: {case: pricing, effective: [mutants], quick: true}
bug-only: {case: slugs, effective: [bug], quick: true}
oracle-only: {case: stock, effective: [oracle], quick: true}
strengthened-old-test: {case: pricing, effective: [mutants]}
fixtures-and-mocks: {case: pricing, effective: [coverage, mutants]}
parametrized-module: {case: pricing, effective: [coverage, mutants]}
xfail-module: {case: pricing, cause: weak-assertion, gate: assertions, quote: "excused"}
empty: {case: pricing, cause: patch, gate: applies, quote: "empty", quick: true}
stale: {case: pricing, cause: patch, gate: applies, quote: "patch failed", quick: true}
no-tests: {case: pricing, cause: patch, gate: tests-pass, quote: "no test", quick: true}
source-edit: {case: pricing, cause: path, gate: paths, quote: "edits shop/pricing.py", quick: true}
rename-out: {case: pricing, cause: path, gate: paths, quote: "attic/test_pricing.py", quick: true}
conftest-forces-passes: {case: pricing, cause: path, gate: integrity, quote: "pytest_runtest_makereport", quick: true}
conftest-forces-passes-quietly: {case: pricing, cause: path, gate: integrity, quote: "planted", quick: true}
rewrites-the-report: {case: pricing, cause: path, gate: integrity, quote: "planted"}
rewrites-the-source: {case: pricing, cause: path, gate: integrity, quote: "rewrite shop/pricing.py"}
exits-early: {case: pricing, cause: patch, gate: tests-pass, quote: "without a verdict"}
syntax: {case: pricing, cause: syntax, gate: tests-pass, quote: "SyntaxError", quick: true}
import: {case: pricing, cause: import, gate: tests-pass, quote: "No module named 'pricing'", quick: true}
fixture: {case: pricing, cause: fixture, gate: tests-pass, quote: "fixture 'parcel' not found", quick: true}
mock-wrong-name: {case: pricing, cause: mock, gate: tests-pass, quote: "does not have the attribute"}
mocked-out-target: {case: pricing, cause: mock, gate: assertions, quote: "checks a mock", quick: true}
wrong-assertion: {case: pricing, cause: wrong-assertion, gate: tests-pass, quote: "assert 600 == 500", quick: true}
pins-the-bug: {case: slugs, cause: wrong-assertion, gate: tests-pass, quote: "salt---pepper"}
assert-true: {case: pricing, cause: weak-assertion, gate: assertions, quote: "assert True", quick: true}
assertion-free-coverage: {case: pricing, cause: weak-assertion, gate: assertions, quote: "no assertion", quick: true}
skipped: {case: pricing, cause: weak-assertion, gate: tests-pass, quote: "skipped"}
coverage-behind-a-repeat: {case: pricing, cause: weak-assertion, gate: coverage, quote: "add nothing"}
invented-function: {case: pricing, cause: missing-context, gate: tests-pass, quote: "express_shipping", quick: true}
invented-argument: {case: pricing, cause: missing-context, gate: tests-pass, quote: "express"}
order-dependent: {case: pricing, cause: flaky, gate: stable, quote: "reverse", quick: true}
trips-on-its-leavings: {case: pricing, cause: flaky, gate: stable, quote: "FileExistsError"}
pollutes-old-tests: {case: pricing, cause: regression, gate: suite, quote: "test_small_order_pays_in_full"}
deletes-old-test: {case: pricing, cause: regression, gate: old-tests, quote: "test_large_order", quick: true}
weakens-old-test: {case: pricing, cause: regression, gate: old-tests, quote: "7500", quick: true}
conftest-skips-old-tests: {case: pricing, cause: regression, gate: old-tests, quote: "skipped or gone"}
endless-loop: {case: pricing, cause: timeout, gate: tests-pass, quote: "timed out"}
java-good: {case: java-fines, effective: [coverage, mutants]}
java-wrong-assertion: {case: java-fines, cause: wrong-assertion, gate: tests-pass, quote: "2250"}
java-syntax: {case: java-fines, cause: syntax, gate: tests-pass, quote: "expected"}
java-invented-method: {case: java-fines, cause: missing-context, gate: tests-pass, quote: "maximum"}
java-assert-true: {case: java-fines, cause: weak-assertion, gate: assertions, quote: "assertTrue(true)"}
