.PHONY: publish-matrix picture

export RESULTS
NEEDS_RESULTS = test -n "$$RESULTS" || { echo "error: name a folder of results, as in RESULTS=results/matrix" >&2; exit 2; }

publish-matrix: setup ## Write the shipped baselines and docs/matrix.md from saved results: RESULTS=FOLDER
	@$(NEEDS_RESULTS)
	@$(BIN)/python scripts/publish_matrix.py "$$RESULTS" $(ARGS)

picture: .venv/dev-installed ## Take docs/page.png, the picture of the comparison page: RESULTS=FOLDER
	@$(NEEDS_RESULTS)
	@bash scripts/browser.sh
	@$(BIN)/python scripts/page_picture.py "$$RESULTS" $(ARGS)
