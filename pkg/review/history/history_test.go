package history

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/yaml"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func day(month time.Month, day int) time.Time {
	return time.Date(2030, month, day, 9, 0, 0, 0, time.UTC)
}

func stored(t *testing.T) (*corev1.ConfigMap, *Page) {
	t.Helper()
	text, err := os.ReadFile("testdata/page-v1.yaml")
	must(t, err)
	configMap := &corev1.ConfigMap{}
	must(t, yaml.UnmarshalStrict(text, configMap))
	name, _ := ParsePageName(configMap.Name)
	page, err := Unpack(name, configMap)
	must(t, err)
	return configMap, page
}

func TestEachStreamKeepsItsName(t *testing.T) {
	configMap, _ := stored(t)
	for text, want := range map[string]Stream{"-main-": Main, "-indirect-": Indirect, "-minor-": Minor} {
		written := strings.Replace(configMap.Name, "-main-", text, 1)
		if name, ok := ParsePageName(written); !ok || name.Stream != want || name.String() != written {
			t.Errorf("%s is read as %+v", written, name)
		}
	}
}

func cluster(uid types.UID, pages ...runtime.Object) corev1client.CoreV1Interface {
	return fake.NewSimpleClientset(append(pages, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: adminv1.SystemNamespace, UID: uid}})...).CoreV1()
}

func packed(t *testing.T, page Page) *corev1.ConfigMap {
	t.Helper()
	configMap := &corev1.ConfigMap{}
	must(t, page.Pack(configMap))
	return configMap
}

func ask(t *testing.T, core corev1client.CoreV1Interface, q Query) (*Answer, []string) {
	t.Helper()
	answer, err := Read(t.Context(), core, q)
	must(t, err)
	var rows []string
	for _, span := range answer.Access {
		rows = append(rows, fmt.Sprint(span.Who.Name, " ", span.Role, " ", span.Namespaces, map[bool]string{true: " ended"}[span.Ended != nil]))
	}
	for _, event := range answer.Events {
		rows = append(rows, event.Who.Name+" "+event.Cause)
	}
	return answer, rows
}

func TestTheStoredFormatComesBackWhole(t *testing.T) {
	configMap, page := stored(t)
	want, err := os.ReadFile("testdata/main-v1.jsonl")
	must(t, err)
	_, want, _ = bytes.Cut(want, []byte("\n"))

	again := Page{Name: page.Name, Header: page.Header}
	must(t, page.Spans(func(span *Span) {
		if span.Unknown != nil {
			t.Errorf("unknown fields: %s", span.Unknown)
		}
		again.Lines, err = AppendLine(again.Lines, span)
		must(t, err)
	}))
	written := packed(t, again)
	reread, err := Unpack(page.Name, written)
	must(t, err)
	if diff := cmp.Diff(string(want), string(reread.Lines)) + cmp.Diff(configMap.ObjectMeta, written.ObjectMeta) + cmp.Diff(page.Header, reread.Header); diff != "" {
		t.Error(diff)
	}
}

func TestALaterVersionsFieldsAreKept(t *testing.T) {
	page := Page{Lines: []byte(`{"id":1,"later":[1]}`)}
	must(t, page.Spans(func(span *Span) {
		if line, err := AppendLine(nil, span); err != nil || !bytes.Contains(line, []byte(`"later":[1]`)) {
			t.Errorf("have %s, %v", line, err)
		}
	}))
}

func TestQueries(t *testing.T) {
	configMap, page := stored(t)
	// A write whose reply was lost is made twice.
	page.Name.Number++
	core := cluster("old", configMap, packed(t, *page))
	for name, tc := range map[string]struct {
		Query
		want string
	}{
		"everything":         {Query{}, "alice edit [dev]; alice edit [prod] ended; sre view []; bob fixer [prod] ended; alice created; bob created; bob deleted"},
		"in prod":            {Query{In: "prod", Since: day(1, 21)}, "sre view []; bob fixer [prod] ended; bob created; bob deleted"},
		"its last moment":    {Query{In: "prod", Since: day(1, 20), Until: day(1, 20)}, "alice edit [prod] ended; sre view []"},
		"perhaps held":       {Query{In: "elsewhere", Until: day(1, 2)}, "sre view []"},
		"before it could be": {Query{Until: day(1, 1)}, "alice created"},
		"long after":         {Query{Since: day(12, 1)}, "alice edit [dev]; sre view []"},
		"one person":         {Query{Who: func(who Who) bool { return who.Name == "bob" }}, "bob fixer [prod] ended; bob created; bob deleted"},
	} {
		answer, rows := ask(t, core, tc.Query)
		if have := strings.Join(rows, "; "); have != tc.want || !answer.Reach.Since.Equal(day(1, 1)) {
			t.Errorf("%s: have %s, since %s", name, have, answer.Reach.Since)
		}
	}
}

func TestReach(t *testing.T) {
	page := func(stream Stream, number int) *corev1.ConfigMap {
		header := Header{Began: day(1, 1), From: day(1, number), Written: day(1, number+1)}
		return packed(t, Page{Name: PageName{SourceOf("own"), stream, int64(number)}, Header: header})
	}
	spoiled := page(Main, 2)
	spoiled.BinaryData[keyData] = spoiled.BinaryData[keyData][:40]
	for name, tc := range map[string]struct {
		pages        []runtime.Object
		since, minor int
		damaged      int
	}{
		"whole":            {[]runtime.Object{page(Main, 1), page(Main, 2)}, 1, 1, 0},
		"the oldest gone":  {[]runtime.Object{page(Main, 2), page(Main, 3), page(Minor, 7)}, 2, 7, 0},
		"a hole":           {[]runtime.Object{page(Main, 1), page(Main, 3), page(Main, 4)}, 3, 1, 0},
		"a page cut short": {[]runtime.Object{page(Main, 1), spoiled, page(Main, 3)}, 3, 1, 1},
	} {
		answer, _ := ask(t, cluster("own", tc.pages...), Query{})
		if r := answer.Reach; !r.Since.Equal(day(1, tc.since)) || !r.MinorSince.Equal(day(1, tc.minor)) || len(r.Damaged) != tc.damaged {
			t.Errorf("%s: have %+v", name, r)
		}
	}
}

func TestRestoreBesideANewRecord(t *testing.T) {
	configMap, _ := stored(t)
	old := cluster("old", configMap)
	saved, err := Export(t.Context(), old)
	must(t, err)
	fresh := cluster("new", packed(t, Page{
		Name: PageName{SourceOf("new"), Main, 1}, Header: Header{Began: day(4, 1), From: day(4, 1), Written: day(4, 1), Checked: day(4, 1)},
		Lines: []byte(`{"id":9,"who":{"name":"carol"},"role":"view","began":{"at":"2030-04-01T09:00:00Z"}}`),
	}))
	for i, step := range []struct {
		core   corev1client.CoreV1Interface
		dryRun bool
		added  int
	}{{old, false, 0}, {fresh, true, 1}, {fresh, false, 1}, {fresh, false, 0}} {
		if added, err := Import(t.Context(), step.core, saved, step.dryRun); err != nil || added != step.added {
			t.Fatalf("step %d added %d: %v", i, added, err)
		}
	}

	answer, rows := ask(t, fresh, Query{In: "dev"})
	if want := []string{"alice edit [dev] ended", "sre view [] ended", "carol view []", "alice created"}; !slices.Equal(rows, want) {
		t.Errorf("have %q", rows)
	}
	backedUp := day(3, 1).Add(250 * time.Millisecond)
	if ended := answer.Access[0].Ended; !ended.Inexact || !ended.NotBefore.Equal(backedUp) {
		t.Errorf("ended %+v", ended)
	}
	if diff := cmp.Diff(Reach{Since: day(1, 1), IndirectSince: day(1, 1), MinorSince: day(1, 1), LastWritten: day(4, 1), Gaps: []Gap{{backedUp, day(4, 1)}}}, answer.Reach); diff != "" {
		t.Error(diff)
	}

	if _, err := Import(t.Context(), fresh, []Saved{{"roster-ledger-0", saved[0].Data}}, false); err == nil {
		t.Error("a backup can write to the ledger")
	}
	if added, err := Import(t.Context(), fresh, []Saved{{saved[0].Name, saved[0].Data[:99]}}, false); added != 0 || err != nil {
		t.Errorf("a page that is cut short replaces a whole one: %v", err)
	}
}

func TestADeletionComesLastAmongEventsOfOneMoment(t *testing.T) {
	at := day(time.March, 1)
	answer := Answer{Events: []Event{{Change: Change{At: at, Cause: CauseDeleted}}, {Change: Change{At: at, Cause: CauseResumed}}}}
	if answer.finish(Query{}); answer.Events[1].Cause != CauseDeleted {
		t.Errorf("have %+v", answer.Events)
	}
}
