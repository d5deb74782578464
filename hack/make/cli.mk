# The kubectl plugin.
.PHONY: verify-cli bench-cli

verify: verify-cli

verify-cli: ## Run the commands in docs/cli.md, docs/review.md and the runbooks
	go test -C hack -tags tools -count=1 -timeout 20m ./e2e/cli -run '^(TestManual|TestRunbooks)$$' $(ARGS)

bench-cli: ## Time the plugin's commands among 10,000 Users (ARGS=-users=N for another number)
	go test -C hack -timeout 30m ./e2e/cli -run '^$$' -bench '^BenchmarkCommands$$' -benchtime 5x $(ARGS)
