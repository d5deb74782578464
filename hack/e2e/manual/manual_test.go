//go:build tools

// Package manual runs the commands of the README and of every page under docs, as they are written.
package manual

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

const directory = harness.Directory

// cannotRun has the start of each command that is left out, and the reason.
var cannotRun = map[string]string{
	"make test":                     "it is the test suite itself",
	"make verify":                   "it is the test suite itself",
	"go test ":                      "it is the test suite itself",
	"make bench":                    "it is the benchmark, and needs the peers' programs",
	"make docker-build docker-push": "it needs a registry",
	"gh api ":                       "it needs GitHub",

	"cd artifacts/terraform/examples/private-aks": "it needs Azure",
	"export TF_VAR_": "it needs Azure",
	"terraform ":     "it needs Azure",
}

// A tour follows the pages that can share its clusters.
var tours = map[string]func(*testing.T, manual){"demo": demo, "guide": guide, "runbooks": runbooks, "deployed": deployed}

func TestManual(t *testing.T) {
	m := readManual(t)
	for prefix, reason := range cannotRun {
		if !m.omit(prefix) {
			t.Errorf("no page has %q any more, which was left out because %s", prefix, reason)
		}
	}
	// Otherwise each tour would compile the same packages at once.
	for _, program := range []string{"roster", "kubectl-roster"} {
		_, err := controlplane.Build(program)
		harness.Must(t, err)
	}
	var finished atomic.Int64
	for name, tour := range tours {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tour(t, m)
			finished.Add(1)
		})
	}
	t.Cleanup(func() {
		if int(finished.Load()) < len(tours) {
			return // One has failed, or -run has picked some.
		}
		for name, p := range m {
			for _, e := range p.examples {
				if !e.run.Load() {
					t.Errorf("no tour runs this example of %s; add it to one, or to cannotRun with the reason:\n%s", name, e.script)
				}
			}
		}
	})
}

func emptyCluster(t *testing.T) *harness.Cluster {
	cp, err := controlplane.Start(t.Context(), controlplane.Options{})
	harness.Must(t, err)
	t.Cleanup(cp.Stop)
	return &harness.Cluster{ControlPlane: cp}
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("want %q in:\n%s", phrase, text)
		}
	}
}
