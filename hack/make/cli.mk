# The kubectl plugin.
.PHONY: bench-cli

bench-cli: ## Time the plugin's commands among 10,000 Users (ARGS=-users=N for another number)
	go test -C hack -timeout 30m ./e2e/cli -run '^$$' -bench '^BenchmarkCommands$$' -benchtime 5x $(ARGS)
