# "make help" lists the targets.
SHELL := bash
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

BIN ?= $(CURDIR)/bin
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X github.com/kuberoster/roster/pkg/version.Version=$(VERSION)
KUBECTL ?= kubectl
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := $(BIN)/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
DEV := $(BIN)/tools/dev
# The tests mostly wait, so more run at once than there are cores.
E2E := go test -C hack -count=1 -parallel 16 -timeout 20m

# One setting for every build, so that they all share Go's build cache.
export CGO_ENABLED := 0

.PHONY: help demo dev build run install generate generate-code test test-unit test-e2e verify verify-go verify-codegen bench \
	control-plane $(DEV)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: $(DEV) ## Show Roster at work on a throwaway control plane
	@$(DEV)

dev: $(DEV) ## The same, but stay up for you to explore (ARGS=-member adds a second cluster)
	@exec $(DEV) -stay $(ARGS)

build: ## Build the controller, the plugin and the login service into bin/
	go build -ldflags '$(LDFLAGS)' -o $(BIN)/ . ./pkg/cmd/...

install: ## Install all but the workloads into the current cluster
	$(KUBECTL) apply -k artifacts/install
	$(KUBECTL) wait --for=condition=Established crd/users.admin.kuberoster.io crd/groups.admin.kuberoster.io

run: ## Run the controller against the current cluster (ARGS= adds flags)
	go run main.go controller.go $(ARGS)

generate: generate-code ## Regenerate code and manifests

generate-code:
	TOOLS_DIR=$(BIN)/tools hack/update-codegen.sh

test: test-unit test-e2e ## Run the unit tests and the end-to-end tests

test-unit:
	go test ./...

test-e2e: control-plane
	$(E2E) ./controlplane ./e2e/...

control-plane: $(DEV)
	@$(DEV) -build-only

$(DEV):
	@go build -C hack -o $@ ./cmd/dev

verify: verify-go verify-codegen ## Run the linters, the race detector and the checks that need more than Go

verify-go: $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l *.go pkg hack); [ -z "$$unformatted" ] || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	@# This includes go vet. hack/cmd/kube only joins four main functions, and would need all of Kubernetes analysed.
	$(GOLANGCI_LINT) run
	cd hack && $(GOLANGCI_LINT) run --build-tags tools $$(go list -tags tools -f '{{.Dir}}' ./... | grep -v /cmd/kube)
	CGO_ENABLED=1 go test -race ./...

verify-codegen:
	hack/verify-codegen.sh

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

bench: $(if $(RELEASE),tool-kubernetes-$(RELEASE)) ## Measure the controller against the floor (RELEASE=1.34.3 picks Kubernetes; ARGS= adds flags)
	go run -C hack ./cmd/bench $(if $(RELEASE),-servers $(TOOLS)/kubernetes-$(RELEASE)/bin) $(ARGS)

include $(wildcard hack/make/*.mk)
