# Manifests, the image, releases, KCL and Terraform.
CONTAINER_TOOL ?= docker
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST ?= $(CURDIR)/dist

TOOLS := $(shell hack/install-tools.sh --dir)
WITH_TOOLS := PATH="$(TOOLS)/bin:$$PATH"
TEST_INSTALL := $(WITH_TOOLS) go test -C hack -tags tools -count=1 -timeout 20m ./e2e/install -run
image = $(or $(IMG),$(error name the image: make $@ IMG=REGISTRY/roster:TAG))

.PHONY: tools generate-manifests docker-build docker-push docker-buildx deploy undeploy uninstall release \
	verify-chart verify-kcl verify-terraform verify-image verify-release verify-upgrade verify-platforms verify-workflows

docker-build: ## Build the image IMG= (CONTAINER_TOOL= picks podman or buildah)
	$(CONTAINER_TOOL) build $(BUILD_FLAGS) --build-arg VERSION=$(VERSION) --tag $(image) .

docker-push: ## Push the image IMG=
	$(CONTAINER_TOOL) push $(image)

docker-buildx: ## Build IMG= for amd64 and arm64, and push it
	docker buildx build --platform linux/amd64,linux/arm64 --build-arg VERSION=$(VERSION) --tag $(image) --push .

deploy: ## Install Roster with the image IMG= (CLUSTER_URL= is the address for bots' kubeconfigs)
	set -o pipefail; $(KUBECTL) kustomize artifacts/deploy | \
		sed -e 's|roster:unset|$(image)|' -e 's|--cluster-url=|&$(CLUSTER_URL)|' | $(KUBECTL) apply -f -
	$(KUBECTL) wait --for=condition=Established crd/users.admin.kuberoster.io crd/groups.admin.kuberoster.io

undeploy: ## Remove the workloads; accounts and their access stay
	$(KUBECTL) -n roster-system delete deployments,services,poddisruptionbudgets,networkpolicies,ingresses -l app.kubernetes.io/name=roster

uninstall: ## Say who will lose access, ask, and remove everything (CONFIRM=yes does not ask)
	@KUBECTL='$(KUBECTL)' CONFIRM='$(CONFIRM)' hack/uninstall.sh

release: tool-helm ## Write archives, a krew manifest, the chart and install.yaml to dist/ (VERSION=, IMG=)
	$(WITH_TOOLS) hack/release.sh '$(VERSION)' '$(image)' '$(DIST)' $(PLATFORMS)

tools: ## Install what generate, release and verify need beyond Go
	hack/install-tools.sh

tool-%:
	@hack/install-tools.sh $*

generate: generate-manifests

generate-manifests: generate-code tool-helm
	go run -C hack ./cmd/schemas ../artifacts
	$(WITH_TOOLS) hack/update-manifests.sh

verify: verify-chart verify-kcl verify-terraform verify-image verify-release verify-upgrade verify-platforms verify-workflows

verify-chart: tool-helm tool-promtool
	$(WITH_TOOLS) promtool test rules hack/e2e/install/testdata/alerts_test.yaml
	$(TEST_INSTALL) '^TestChart'

verify-kcl: tool-kcl ## Check the KCL module, and apply its output to a control plane
	$(TOOLS)/kcl/bin/python hack/kcl.py --verify artifacts/kcl
	$(TEST_INSTALL) '^TestKCL'

verify-terraform: tool-terraform ## Check the Terraform modules, and apply the roster module to a control plane
	$(WITH_TOOLS) hack/verify-terraform.sh
	$(TEST_INSTALL) '^TestTerraform'

verify-image: tool-helm
	$(TEST_INSTALL) '^TestImage'

verify-release: tool-helm
	$(TEST_INSTALL) '^TestRelease'

verify-upgrade: ## Install the last release, use it, and upgrade it
	go test -C hack -tags tools -count=1 -timeout 20m ./e2e/upgrade

# Nothing runs these, so the optimiser's time is spared.
verify-platforms:
	GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l -dwarf=false' -o /dev/null ./pkg/cmd/kubectl-roster
	GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l -dwarf=false' -o /dev/null ./pkg/cmd/kubectl-roster

verify-workflows: tool-actionlint
	$(WITH_TOOLS) actionlint
