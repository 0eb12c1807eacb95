.PHONY: browser

# After `ready`, which may be using apt itself.
browser: | ready ## Install Chromium for the tests of web pages (root, on Debian)
	@bash scripts/browser.sh

test test-heavy bench: browser
