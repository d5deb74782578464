# Manifests, the image, releases, KCL and Terraform.
TOOLS := $(shell hack/install-tools.sh --dir)
WITH_TOOLS := PATH="$(TOOLS)/bin:$$PATH"

.PHONY: tools generate-manifests

tools: ## Install what generate, release and verify need beyond Go
	hack/install-tools.sh

tool-%:
	@hack/install-tools.sh $*

generate: generate-manifests

generate-manifests: generate-code tool-helm
	go run -C hack ./cmd/schemas ../artifacts
	$(WITH_TOOLS) hack/update-manifests.sh
