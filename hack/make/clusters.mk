# Many clusters.
MEMBER_RELEASES ?= 1.30.3 1.34.3

.PHONY: test-clusters bench-clusters

test-clusters: control-plane ## Test a hub with members on two older releases (ARGS='-seed=7' picks the faults; needs micromamba)
	hack/install-tools.sh $(addprefix kubernetes-,$(MEMBER_RELEASES))
	tools=$$(hack/install-tools.sh --dir); $(E2E) ./e2e/clusters -steps 240 $(ARGS) \
		-member-servers $$tools/kubernetes-$(word 1,$(MEMBER_RELEASES))/bin,$$tools/kubernetes-$(word 2,$(MEMBER_RELEASES))/bin

bench-clusters: control-plane ## Measure a suspension across clusters, a new member, and the hub's memory
	go test -C hack -timeout 0 ./e2e/clusters -run '^$$' -bench Suspension -benchtime 30x
	go test -C hack -timeout 0 ./e2e/clusters -run '^$$' -bench NewMember -benchtime 1x $(ARGS)
