package ledger

import (
	"fmt"
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"
)

func TestAStoredPageLoads(t *testing.T) {
	text, err := os.ReadFile("testdata/page-v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var page corev1.ConfigMap
	if err := yaml.UnmarshalStrict(text, &page); err != nil {
		t.Fatal(err)
	}
	want := []entry{{cache.NewObjectName("roster-users", "alice"), "6d2f0c0e-5d0b-4c57-9d0e-0a7f3b1c2d4e"}, {cache.NewObjectName("shop", "deploy-bot"), unknownUID}}
	if have := decode(&page); !slices.Equal(have, want) {
		t.Errorf("have %v", have)
	}
}

func TestOnlyChangedPagesAreWritten(t *testing.T) {
	wanted := sets.New[entry]()
	for i := range 2500 {
		wanted.Insert(entry{cache.NewObjectName("people", fmt.Sprint(i)), "uid"})
	}
	pages := changedPages(nil, wanted.Clone(), metav1.OwnerReference{})
	if len(pages) != 3 || !sets.New(slices.Concat(decode(pages[0]), decode(pages[1]), decode(pages[2]))...).Equal(wanted) {
		t.Fatalf("%d pages do not list everyone", len(pages))
	}
	if again := changedPages(pages, wanted.Clone(), metav1.OwnerReference{}); len(again) != 0 {
		t.Errorf("%d settled pages are written again", len(again))
	}

	wanted.Delete(decode(pages[1])[0]).Delete(decode(pages[2])...).Insert(entry{cache.NewObjectName("people", "new"), "uid"})
	changed := changedPages(pages, wanted, metav1.OwnerReference{})
	if len(changed) != 2 || changed[0].Name != "roster-ledger-1" || len(decode(changed[0])) != pageSize || changed[1].Data != nil {
		t.Errorf("want the second page refilled and the third deleted, have %d changes", len(changed))
	}
}

func FuzzPage(f *testing.F) {
	for _, seed := range []string{"a/b uid\n", "a/b\n\n /  \r\nc/d e f", "/b uid"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries := decode(&corev1.ConfigMap{Data: map[string]string{pageKey: text}})
		if again := decode(&corev1.ConfigMap{Data: encode(entries)}); !slices.Equal(entries, again) {
			t.Errorf("%v came back as %v", entries, again)
		}
	})
}
