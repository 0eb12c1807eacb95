.PHONY: test-platforms

export PLATFORM

test-platforms: ready .venv/dev-installed ## Compare the verdicts on other engines and users (root): [PLATFORM=podman]
	$(BIN)/pytest -v "tests/platforms/compare.py$${PLATFORM:+::test_platform[$$PLATFORM]}" $(ARGS)
