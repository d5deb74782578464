package members

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestProgressWaitsForAllThatANewListChanged(t *testing.T) {
	at := func(name, version string) metav1.Object {
		return &metav1.ObjectMeta{Name: name, ResourceVersion: version}
	}
	var p progress
	cached := []metav1.Object{at("ann", "1"), at("bob", "2"), at("cem", "3")}
	expect := func(when, wantVersion string, wantCount int64) {
		t.Helper()
		if version, count := p.reached(slices.Values(cached)); version != wantVersion || count != wantCount {
			t.Errorf("%s: have %d objects at %q, want %d at %q", when, count, version, wantCount, wantVersion)
		}
	}
	for _, object := range cached {
		p.handled(object, false)
	}
	expect("at the start", "3", 3)

	// While the watch was broken, Cem was deleted, then Bob was suspended, and then Ann changed.
	cached = []metav1.Object{at("ann", "9"), at("bob", "7")}
	p.handled(cached[0], false)
	expect("before Bob's suspension", "3", 3)
	p.handled(cached[1], false)
	expect("before Cem's deletion", "3", 3)
	p.handled(at("cem", "3"), true)
	expect("at the end", "9", 2)
}
