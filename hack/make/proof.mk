# The long checks.
KUBERNETES ?= 1.30.3 1.34.3
SUITES ?= ...
SEEDS ?= 20
FUZZTIME ?= 10s

.PHONY: test-kubernetes test-faults test-churn fuzz

test-kubernetes: control-plane ## Run the end-to-end tests on older releases (KUBERNETES=, SUITES=; needs micromamba)
	for version in $(KUBERNETES); do \
		hack/install-tools.sh kubernetes-$$version && \
		ROSTER_KUBE_BIN=$$(hack/install-tools.sh --dir)/kubernetes-$$version/bin $(E2E) $(addprefix ./e2e/,$(SUITES)) || exit 1; \
	done

test-faults: control-plane ## Run the fault test on SEEDS= seeds (ARGS='-seed=7 -rounds=3' picks the first and lengthens each)
	go test -C hack -count=1 -parallel 4 -timeout 0 -v ./e2e/faults -run '^TestFaults$$' -seeds $(SEEDS) -outage 50s $(ARGS)

test-churn: control-plane ## Check for 20 minutes that the controller does not grow
	go test -C hack -timeout 0 ./e2e/faults -run '^$$' -bench Churn -benchtime 1x $(ARGS)

fuzz: ## Run every fuzz target for FUZZTIME=
	set -o pipefail; grep -rEo '^func Fuzz[A-Za-z0-9]+' --include='*_test.go' pkg | while IFS=': ' read -r file _ target; do \
		go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s || exit 1; \
	done
