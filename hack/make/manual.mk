# The README and docs/.
.PHONY: verify-manual

verify: verify-manual

verify-manual: control-plane tool-helm tool-kcl ## Run the commands of every page, and check the links (ARGS=-v shows them)
	$(E2E) -tags tools ./e2e/manual $(ARGS)
