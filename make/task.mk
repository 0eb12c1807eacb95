export T AGENT

.PHONY: task

task: ready ## Run an agent on a task: T=fixtures/tasks/slugify [AGENT=claude-code]
	@test -n "$$T" || { echo "error: name a task file, as in: make task T=fixtures/tasks/slugify AGENT=claude-code" >&2; exit 2; }
	@$(SHELLPROOF) task run "$$T" $${AGENT:+--agent "$$AGENT"} $(ARGS)
