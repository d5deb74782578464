package main

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/author"
	"github.com/kuberoster/roster/pkg/review/history"
)

var configMapsResource = corev1.SchemeGroupVersion.WithResource("configmaps")

const year = 365 * 24 * time.Hour

func testHistory(t *testing.T, body func(*fixture)) {
	test(t, func(f *fixture) {
		must(t, f.kube.Tracker().Add(namespace(adminv1.SystemNamespace, nil)))
		body(f)
	})
}

func viewIn(namespaces ...string) []adminv1.Grant {
	return []adminv1.Grant{{Name: "look", ClusterRole: "view", Namespaces: namespaces}}
}

// editAs edits a User as the plugin does.
func (f *fixture) editAs(caller, name string, edit func(*adminv1.UserSpec)) {
	f.editUser(name, func(user *adminv1.User) {
		edit(&user.Spec)
		author.Sign(user, caller, false)
	})
}

func (f *fixture) history() *history.Answer {
	f.t.Helper()
	f.wait(time.Second)
	defer f.forgetWrites()
	answer, err := history.Read(f.t.Context(), f.kube.CoreV1(), history.Query{})
	must(f.t, err)
	return answer
}

// expectHistory compares the spans of access and then the events. A time that is inexact shows as "~".
func (f *fixture) expectHistory(want ...string) *history.Answer {
	f.t.Helper()
	describe := func(change history.Change) string {
		return strings.TrimSpace(map[bool]string{true: "~"}[change.Inexact] + change.Cause + " by " + change.By.String())
	}
	var have []string
	answer := f.history()
	for _, span := range answer.Access {
		row := fmt.Sprintf("%s %s %s (%s): %s", span.Who.Name, span.Role, span.Namespaces, span.Why, describe(span.Began))
		if span.Ended != nil {
			row += " -> " + describe(*span.Ended)
		}
		have = append(have, row)
	}
	for _, event := range answer.Events {
		have = append(have, event.Who.Name+" "+describe(event.Change))
	}
	if !slices.Equal(have, want) {
		f.t.Fatalf("the history has:\n%s\nwant:\n%s", strings.Join(have, "\n"), strings.Join(want, "\n"))
	}
	return answer
}

func (f *fixture) deleteBindings() {
	list, err := f.kube.RbacV1().RoleBindings("dev").List(f.t.Context(), metav1.ListOptions{})
	must(f.t, err)
	for _, binding := range list.Items {
		must(f.t, f.kube.Tracker().Delete(bindingsResource, "dev", binding.Name))
	}
}

func TestHistoryFollowsAPersonAndWhoChangedThem(t *testing.T) {
	testHistory(t, func(f *fixture) {
		must(t, f.kube.Tracker().Add(namespace("prod", nil)))
		f.start()
		f.addUser("alice", adminv1.UserSpec{})
		end := metav1.NewTime(time.Now().Add(time.Hour))
		for _, step := range []struct {
			caller string
			edit   func(*adminv1.UserSpec)
		}{
			{"root", func(spec *adminv1.UserSpec) { spec.Grants = viewIn("dev", "prod"); spec.Grants[0].ExpiresAt = &end }},
			{"lead", func(spec *adminv1.UserSpec) { spec.Grants[0].ExpiresAt = nil }},
			{"lead", func(spec *adminv1.UserSpec) { spec.Grants[0].Reason = "on call" }},
			{"desk", func(spec *adminv1.UserSpec) { spec.Grants[0].Namespaces = []string{"dev"} }},
			{"security", func(spec *adminv1.UserSpec) { spec.IsActive = new(false) }},
		} {
			f.wait(time.Second)
			f.editAs(step.caller, "alice", step.edit)
			f.editAs("bystander", "alice", func(spec *adminv1.UserSpec) { spec.Email += "x" })
		}
		f.wait(time.Second)
		must(t, f.roster.Tracker().Delete(usersResource, dir, "alice"))
		answer := f.expectHistory(
			"alice view [dev prod] (grant look): by root -> extended by lead",
			"alice view [dev prod] (grant look): extended by lead -> reason changed by lead",
			"alice view [dev] (grant look): reason changed by lead -> the User is inactive by security",
			"alice view [prod] (grant look): reason changed by lead -> no grant gives it now by desk",
			"alice created by unknown", "alice suspended by security", "alice deleted by unknown")
		if first, last := answer.Access[0], answer.Access[3]; !first.Until.Equal(end.Time) || first.Who.UID == "" || last.Reason != "on call" {
			t.Errorf("have %+v and %+v", first, last)
		}
	})
}

func TestACrashBetweenTwoStreamsLosesNoDeletion(t *testing.T) {
	testHistory(t, func(f *fixture) {
		first := f.addUser("alice", adminv1.UserSpec{})
		f.start()
		f.wait(time.Second)
		// The main stream's first page can be made, and the other stream's cannot be added to.
		f.refuse.Store("update configmaps")
		must(t, f.roster.Tracker().Delete(usersResource, dir, "alice"))
		f.addUser("alice", adminv1.UserSpec{Grants: viewIn("dev")})
		f.wait(5 * time.Second)
		f.stop()
		f.refuse.Store("")
		f.start()
		f.wait(time.Minute)
		events := f.history().Events
		deletions := slices.DeleteFunc(slices.Clone(events), func(e history.Event) bool { return e.Cause != history.CauseDeleted })
		if len(events) != 3 || len(deletions) != 1 || deletions[0].Who.UID != first.UID {
			t.Errorf("want two creations and the first one's deletion, have %+v", events)
		}
	})
}

func TestHistoryOfAGroupAndOfExpiry(t *testing.T) {
	testHistory(t, func(f *fixture) {
		end := metav1.NewTime(time.Now().Add(time.Minute))
		f.addUser("bob", adminv1.UserSpec{Groups: []adminv1.Membership{{Name: "web"}}, ExpiresAt: &end})
		f.addGroup("web", adminv1.GroupSpec{ExternalSubjects: []adminv1.ExternalSubject{{Kind: "Group", Name: "sso"}}})
		f.start()
		f.editGroup("web", func(group *adminv1.Group) { group.Spec.Grants = viewIn("dev"); author.Sign(group, "root", false) })
		f.wait(50 * time.Second)
		f.editAs("desk", "bob", func(spec *adminv1.UserSpec) { spec.Email = "bob@example.com" })
		f.wait(20 * time.Second)
		f.editGroup("web", func(group *adminv1.Group) { group.Spec.ExternalSubjects = nil; author.Sign(group, "lead", false) })
		answer := f.expectHistory(
			"sso view [dev] (Group web, grant look): by root -> no grant gives it now by lead",
			"bob view [dev] (Group web, grant look): by root -> the User is expired by unknown",
			"bob created by unknown", "bob expired by unknown")
		if !answer.Events[1].At.Equal(end.Time) {
			t.Errorf("expired at %s", answer.Events[1].At)
		}
	})
}

func TestHistoryKeepsAMomentsAccessWhileItCannotWrite(t *testing.T) {
	testHistory(t, func(f *fixture) {
		f.addUser("alice", adminv1.UserSpec{Grants: viewIn("dev")})
		f.start()
		f.refuse.Store("update configmaps")
		began := time.Now()
		f.editAs("root", "alice", func(spec *adminv1.UserSpec) { spec.IsAdmin = true })
		f.wait(10 * time.Millisecond)
		f.editAs("root", "alice", func(spec *adminv1.UserSpec) { spec.IsAdmin, spec.Grants = false, nil })
		f.wait(10 * time.Millisecond)
		f.expectBound()
		f.wait(time.Hour)
		f.refuse.Store("")
		f.wait(time.Minute)
		admin := f.expectHistory(
			"alice view [dev] (grant look): by unknown -> no grant gives it now by root",
			"alice cluster-admin [] (isAdmin): by root -> no grant gives it now by root",
			"alice created by unknown").Access[1]
		if !admin.Began.At.Equal(began) || admin.Ended.At.Sub(began) != 10*time.Millisecond {
			t.Errorf("from %s to %s", admin.Began.At, admin.Ended.At)
		}
	})
}

func TestHistoryEntersWhatItMissed(t *testing.T) {
	testHistory(t, func(f *fixture) {
		f.addUser("alice", adminv1.UserSpec{Grants: viewIn("dev")})
		f.addUser("bob", adminv1.UserSpec{})
		f.addUser("carol", adminv1.UserSpec{})
		f.start()
		f.stop()
		f.forgetWrites()
		f.start()
		f.wait(time.Hour)
		f.expectWrites()

		// As good as a crash: these changes are made, and never written down.
		f.refuse.Store("update configmaps")
		changed := time.Now()
		f.editUser("alice", func(user *adminv1.User) { user.Spec.IsActive = new(false) })
		f.editUser("bob", func(user *adminv1.User) { user.Spec.Grants = viewIn("dev") })
		f.wait(time.Second)
		f.stop()
		f.refuse.Store("")
		must(t, f.roster.Tracker().Delete(usersResource, dir, "carol"))
		f.wait(time.Hour)
		f.start()
		answer := f.expectHistory(
			"alice view [dev] (grant look): by unknown -> ~found to be unbound by unknown",
			"bob view [dev] (grant look): ~ by unknown",
			"alice created by unknown", "bob created by unknown", "carol created by unknown",
			"alice ~suspended by unknown", "carol ~deleted by unknown")
		for _, change := range []history.Change{*answer.Access[0].Ended, answer.Access[1].Began} {
			if change.NotBefore.IsZero() || change.NotBefore.After(changed) || change.At.Before(changed) {
				t.Errorf("%s is not within %+v", changed, change)
			}
		}
	})
}

func TestHistoryOfBindingsChangedByHand(t *testing.T) {
	testHistory(t, func(f *fixture) {
		f.addUser("alice", adminv1.UserSpec{Grants: viewIn("dev")})
		f.start()
		f.deleteBindings()
		f.wait(time.Minute)
		f.expectBound("alice")
		f.expectHistory("alice view [dev] (grant look): by unknown", "alice created by unknown")

		const byHand = "the binding was changed by someone else, or by a write whose reply was lost by unknown"
		f.refuse.Store("create rolebindings")
		f.deleteBindings()
		f.wait(time.Minute)
		must(t, f.kube.Tracker().Add(&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: "dev", Name: "roster:clusterrole:cluster-admin:0", ResourceVersion: f.nextVersion("rolebindings")},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"}, Subjects: []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: "User", Name: "eve"}},
		}))
		f.expectHistory(
			"alice view [dev] (grant look): by unknown -> "+byHand,
			"eve cluster-admin [dev] (): "+byHand+" -> no grant gives it now by unknown",
			"alice created by unknown")
	})
}

func TestHistoryForgetsOldSpansButNoOpenOne(t *testing.T) {
	testHistory(t, func(f *fixture) {
		f.addUser("stayer", adminv1.UserSpec{Grants: viewIn("dev")})
		f.addUser("leaver", adminv1.UserSpec{Grants: viewIn("dev")})
		f.start()
		began := f.history().Access[0].Began.At
		must(t, f.roster.Tracker().Delete(usersResource, dir, "leaver"))
		f.wait(time.Minute)
		later := func(idle time.Duration, reason string) *history.Answer {
			f.stop()
			f.wait(idle)
			f.forgetWrites()
			f.start()
			f.expectWrites()
			f.addUser(reason, adminv1.UserSpec{IsAdmin: true})
			f.wait(time.Minute)
			return f.history()
		}
		if answer := later(year, "first"); len(answer.Access) != 3 || answer.Reach.Since.After(began) {
			t.Fatalf("after a year: %+v", answer)
		}
		answer := later(40*24*time.Hour, "second")
		if stayer := answer.Access[0]; len(answer.Access) != 3 || stayer.Who.Name != "stayer" || !stayer.Began.At.Equal(began) || stayer.Ended != nil || !answer.Reach.Since.After(began) {
			t.Fatalf("after 405 days: %+v", answer)
		}
	})
}

// fillHistory stores about 36 MiB of spans that have ended.
func (f *fixture) fillHistory(stream history.Stream) {
	began := f.history().Reach.Since
	for number := range int64(110) {
		page := history.Page{
			Name:   history.PageName{Source: history.SourceOf(""), Stream: stream, Number: time.Now().Unix() + number},
			Header: history.Header{Began: began, From: time.Now(), Written: time.Now()},
		}
		var noise strings.Builder
		for noise.Len() < history.PageSize {
			noise.WriteString(rand.Text())
		}
		var err error
		page.Lines, err = history.AppendLine(nil, &history.Span{ID: number, Terms: history.Terms{Reason: noise.String()}, Ended: &history.Change{}})
		must(f.t, err)
		configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{ResourceVersion: f.nextVersion("configmaps")}}
		must(f.t, page.Pack(configMap))
		must(f.t, f.kube.Tracker().Create(configMapsResource, configMap, adminv1.SystemNamespace))
	}
}

func TestChurnPushesOutOnlyItsOwnKind(t *testing.T) {
	testHistory(t, func(f *fixture) {
		f.addUser("leaver", adminv1.UserSpec{Grants: viewIn("dev")})
		f.addUser("bare", adminv1.UserSpec{})
		f.start()
		must(t, f.roster.Tracker().Delete(usersResource, dir, "leaver"))
		f.wait(time.Minute)
		f.stop()
		f.wait(31 * 24 * time.Hour) // The leaver's page is then not the newest of its stream either.
		f.fillHistory(history.Minor)
		f.start()
		f.addUser("newcomer", adminv1.UserSpec{IsAdmin: true})
		f.wait(time.Minute)

		size := 0
		must(t, history.List(t.Context(), f.kube.CoreV1(), func(_ history.PageName, page *corev1.ConfigMap) { size += history.Size(page) }))
		answer, err := history.Read(t.Context(), f.kube.CoreV1(), history.Query{Who: func(who history.Who) bool { return who.Name == "leaver" || who.Name == "bare" }})
		must(t, err)
		if size > 32<<20 || size < 31<<20 || len(answer.Access) != 1 || len(answer.Events) != 3 || !answer.Reach.MinorSince.After(answer.Reach.Since) {
			t.Errorf("%d bytes: %+v", size, answer)
		}
	})
}

// streamsOf counts, in each stream, the spans of a role that began.
func (f *fixture) streamsOf(role string) map[history.Stream]int {
	f.wait(time.Second)
	counts := map[history.Stream]int{}
	must(f.t, history.List(f.t.Context(), f.kube.CoreV1(), func(name history.PageName, configMap *corev1.ConfigMap) {
		page, err := history.Unpack(name, configMap)
		must(f.t, err)
		must(f.t, page.Spans(func(span *history.Span) {
			if span.Role == role && span.Ended == nil {
				counts[name.Stream]++
			}
		}))
	}))
	return counts
}

func TestNamespacesUnderAPatternPushOutNoGrant(t *testing.T) {
	testHistory(t, func(f *fixture) {
		f.start()
		f.addUser("leaver", adminv1.UserSpec{Grants: viewIn("dev")})
		f.addUser("tester", adminv1.UserSpec{Grants: viewIn("pr-*")})
		f.wait(time.Minute)
		must(t, f.roster.Tracker().Delete(usersResource, dir, "leaver"))
		for i := range 3 {
			must(t, f.kube.Tracker().Add(namespace(fmt.Sprint("pr-", i), nil)))
			f.wait(time.Minute)
		}
		if have := f.streamsOf("view"); have[history.Main] != 1 || have[history.Indirect] != 3 {
			t.Fatalf("the streams have %v", have)
		}
		f.stop()
		f.wait(31 * 24 * time.Hour)
		f.fillHistory(history.Indirect)
		f.start()
		f.addUser("newcomer", adminv1.UserSpec{IsAdmin: true})
		f.wait(time.Minute)
		answer := f.history()
		if len(answer.Access) != 5 || answer.Access[0].Who.Name != "leaver" || !answer.Reach.IndirectSince.After(answer.Reach.Since) {
			t.Errorf("have %d spans, and %+v", len(answer.Access), answer.Reach)
		}
	})
}

func TestEndlessRequestsPushOutNobodyElses(t *testing.T) {
	testAsking(t, 0, func(f *asking) {
		f.stop()
		must(t, f.kube.Tracker().Add(namespace(adminv1.SystemNamespace, nil)))
		f.start()
		use := func(name, author string) {
			f.ask(name, author)
			f.decide(name, adminv1.End)
		}
		for i := range 15 {
			use(fmt.Sprint("r", i), "alice")
		}
		use("another-authors", "bob")
		f.wait(24 * time.Hour)
		use("tomorrows", "alice")
		if have := f.streamsOf("view"); have[history.Main] != 12 || have[history.Indirect] != 5 {
			t.Errorf("the streams have %v", have)
		}
	})
}

func TestEverEarlierEndsCannotFillTheHistory(t *testing.T) {
	testHistory(t, func(f *fixture) {
		f.start()
		f.addUser("alice", adminv1.UserSpec{Grants: viewIn("dev")})
		end := time.Now().Add(year)
		move := func(by time.Duration) {
			f.wait(time.Second)
			end = end.Add(by)
			f.editAs("desk", "alice", func(spec *adminv1.UserSpec) { spec.ExpiresAt = new(metav1.NewTime(end.Truncate(time.Second))) })
		}
		for range 30 {
			move(-time.Second)
		}
		if have := len(f.history().Access); have != 11 {
			t.Errorf("30 earlier ends left %d spans, want 11", have)
		}
		move(time.Hour)
		move(-time.Minute)
		if spans := f.history().Access; len(spans) != 13 || !spans[12].Until.Equal(end.Truncate(time.Second)) {
			t.Errorf("after an extension and one more, there are %d spans: %+v", len(spans), spans[len(spans)-1])
		}
	})
}

func TestEverEarlierEndsInAMemberPushOutNoGrant(t *testing.T) {
	testFleet(t, func(f *fleet) {
		f.join()
		f.addUser("alice", adminv1.UserSpec{RemoteGrants: inProd("view")})
		end := time.Now().Add(year).Truncate(time.Second)
		for range 15 {
			f.settle()
			end = end.Add(-time.Second)
			f.editAs("desk", "alice", func(spec *adminv1.UserSpec) { spec.ExpiresAt = new(metav1.NewTime(end)) })
		}
		if have := f.streamsOf("view"); have[history.Main] != 11 || have[history.Indirect] != 5 {
			t.Errorf("the streams have %v", have)
		}
	})
}

func TestHistoryOfARequest(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.stop()
		must(t, f.kube.Tracker().Add(namespace(adminv1.SystemNamespace, nil)))
		f.start()
		f.ask("r", "alice")
		f.decide("r", adminv1.Approve)
		f.decide("r", adminv1.End)
		var spans []*history.Span
		for _, span := range f.history().Access {
			if span.Request != nil {
				spans = append(spans, span)
			}
		}
		bob := author.Author{Name: "system:serviceaccount:" + dir + ":bob", Verified: true}
		if len(spans) != 1 || spans[0].Reason != "INC-1" || spans[0].Request.UID != f.request("r").UID || !slices.Equal(spans[0].Request.Approvers, []string{"bob"}) ||
			spans[0].Began.By != bob || spans[0].Ended == nil || spans[0].Ended.By != bob || spans[0].Ended.Cause != "the request was ended" {
			t.Errorf("have %d spans, and first %+v", len(spans), spans[0])
		}
	})
}
