package main

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/hack/proxy"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// shapes are workloads unlike the comparison's, for Roster alone.
var shapes = []struct {
	name string
	run  func(*stage) string
}{
	{"backlog", func(s *stage) string { return backlog(s, directory, usual) }},
	{"tenant-backlog", func(s *stage) string {
		return backlog(s, team(0), func(int) adminv1.UserSpec { return adminv1.UserSpec{Grants: []adminv1.Grant{viewIn(team(0))}} })
	}},
	{"tenant-edits", tenantEdits},
	{"import", steadyArrivals},
	{"big-group", bigGroup},
	{"new-namespace", newNamespace},
	{"mass-expiry", massExpiry},
	{"foreign-objects", foreignObjects},
	{"delay-floor", func(s *stage) string { return delayed(s, floor) }},
	{"delay", func(s *stage) string { return delayed(s, roster) }},
	{"schema-limits", schemaLimits},
	{"quiet", quiet},
}

func viewIn(namespaces ...string) adminv1.Grant {
	return adminv1.Grant{Name: "view", ClusterRole: "view", Namespaces: namespaces}
}

// settled starts Roster on people with so many holdings in all, and waits until it is done with them.
func (s *stage) settled(people, holdings int, spec func(int) adminv1.UserSpec) {
	s.users(directory, 0, people, spec)
	s.observer.time(s.prepareRoster(), s.observer.shows(people, holdings))
	s.settle()
}

func (s *stage) cost() string {
	mebibytes, seconds := s.usage()
	return fmt.Sprintf("peak %.0f MiB, %.1f s of CPU", mebibytes, seconds)
}

func milliseconds(samples []float64) string {
	return fmt.Sprintf("median %.1f ms, worst %.1f ms of %d", 1000*median(samples), 1000*slices.Max(samples), len(samples))
}

// backlog revokes, and reads as a bystander would, while 10,000 Users wait for their access.
func backlog(s *stage, namespace string, spec func(int) adminv1.UserSpec) string {
	const waiting = 10000
	o := s.observer
	s.settled(teams, 2*teams, usual)
	s.stop()
	s.users(namespace, teams, teams+waiting, spec)
	o.time(s.prepareRoster(), func() bool { return o.accounts > teams })

	var revocations, reads []float64
	for i, more := 0, true; i < teams && more; i++ {
		revocations = append(revocations, o.time(func() {
			must(s.Roster.AdminV1().Users(directory).Patch(s.ctx, person(i), types.MergePatchType, []byte(`{"spec":{"grants":null}}`), metav1.PatchOptions{}))
		}, func() bool {
			more = o.accounts < waiting
			return o.lacks(holding{person(i), "", "view"})() && o.lacks(holding{person(i), team(i), "edit"})()
		}))
		began := time.Now()
		must(s.Kube.CoreV1().Namespaces().Get(s.ctx, "default", metav1.GetOptions{}))
		reads = append(reads, time.Since(began).Seconds())
		time.Sleep(100 * time.Millisecond)
	}
	return fmt.Sprintf("a revocation: %s; an unrelated read: %s", milliseconds(revocations), milliseconds(reads))
}

// steadyArrivals creates Users while the controller runs, so that it never has a backlog to batch.
func steadyArrivals(s *stage) string {
	const people = 5000
	s.settled(teams, 2*teams, usual)
	before := s.settle()
	took := s.observer.time(func() { s.users(directory, teams, teams+people, usual) }, s.observer.shows(teams+people, 2*(teams+people)))
	return fmt.Sprintf("%d Users created and given access in %.2f s, with %.2f writes each by Roster", people, took, float64(s.settle().Writes-before.Writes-people)/people)
}

func (s *stage) group(name string, grants ...adminv1.Grant) {
	group := &adminv1.Group{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: adminv1.GroupSpec{Grants: grants}}
	must(s.Roster.AdminV1().Groups(directory).Create(s.ctx, group, metav1.CreateOptions{}))
}

func bigGroup(s *stage) string {
	const people, places = 1000, 200
	o := s.observer
	s.namespaces(places, func(i int) metav1.ObjectMeta { return metav1.ObjectMeta{Name: fmt.Sprint("app-", i)} })
	s.group("all")
	s.settled(people, 0, func(int) adminv1.UserSpec { return adminv1.UserSpec{Groups: []adminv1.Membership{{Name: "all"}}} })
	setGrants := func(grants string) func() {
		return func() {
			must(s.Roster.AdminV1().Groups(directory).Patch(s.ctx, "all", types.MergePatchType, []byte(`{"spec":{"grants":`+grants+`}}`), metav1.PatchOptions{}))
		}
	}
	before := s.settle()
	given := o.time(setGrants(`[{"name":"apps","clusterRole":"edit","namespaces":["app-*"]}]`), o.shows(people, people*places))
	after := s.settle()
	left := o.time(func() { check(s.Roster.AdminV1().Users(directory).Delete(s.ctx, person(0), metav1.DeleteOptions{})) }, o.shows(people-1, (people-1)*places))
	s.settle()
	taken := o.time(setGrants("null"), o.shows(people-1, 0))
	return fmt.Sprintf("given in %.2f s (%d writes, %d reads), one member deleted in %.2f s, taken away in %.2f s; %s",
		given, after.Writes-before.Writes, after.Reads-before.Reads, left, taken, s.cost())
}

func newNamespace(s *stage) string {
	const places, selectors = 2000, 500
	labelled := func(i int) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: fmt.Sprint("app-", i), Labels: map[string]string{"owner": person(i % selectors)}}
	}
	s.namespaces(places, labelled)
	s.settled(selectors, places, func(i int) adminv1.UserSpec {
		selector := &adminv1.NamespaceSelector{MatchLabels: map[string]adminv1.LabelValue{"owner": adminv1.LabelValue(person(i))}}
		return adminv1.UserSpec{Grants: []adminv1.Grant{{Name: "own", ClusterRole: "edit", NamespaceSelector: selector}}}
	})
	var samples []float64
	for i := places; i < places+20; i++ {
		samples = append(samples, s.observer.time(func() {
			must(s.Kube.CoreV1().Namespaces().Create(s.ctx, &corev1.Namespace{ObjectMeta: labelled(i)}, metav1.CreateOptions{}))
		}, s.observer.has(holding{person(i % selectors), labelled(i).Name, "edit"})))
		time.Sleep(50 * time.Millisecond)
	}
	return milliseconds(samples) + "; " + s.cost()
}

func massExpiry(s *stage) string {
	const people = 5000
	o, end := s.observer, metav1.NewTime(time.Now().Add(time.Minute).Truncate(time.Second))
	s.settled(people, 2*people, func(i int) adminv1.UserSpec {
		spec := usual(i)
		spec.ExpiresAt = &end
		return spec
	})
	if time.Now().After(end.Time) {
		return "not measured: the Users expired before they had settled"
	}
	unbound := must(o.until(func() bool { return len(o.holdings) == 0 }))
	return fmt.Sprintf("all unbound %.2f s after the expiry, all ServiceAccounts deleted after %.2f s",
		unbound.Sub(end.Time).Seconds(), must(o.until(o.shows(0, 0))).Sub(end.Time).Seconds())
}

func summary(r result) string {
	text := fmt.Sprintf("access in %.2f s, Ready in %.2f s", r[access], r[ready])
	if r[memory] > 0 {
		text += fmt.Sprintf(", a grant %.1f ms, a revocation %.1f ms, peak %.0f MiB", r[grant], r[revocation], r[memory])
	}
	return text
}

func foreignObjects(s *stage) string {
	parallel(20000, func(i int) error {
		meta := metav1.ObjectMeta{Name: fmt.Sprint("other-", i), Labels: map[string]string{"app": "other"}}
		if _, err := s.Kube.CoreV1().ServiceAccounts("default").Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: meta}, metav1.CreateOptions{}); err != nil {
			return err
		}
		_, err := s.Kube.RbacV1().RoleBindings("default").Create(s.ctx, &rbacv1.RoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "default", Name: meta.Name}},
		}, metav1.CreateOptions{})
		return err
	})
	return summary(measure(s, roster, 1000))
}

func delayed(s *stage, sys system) string {
	s.slow = must(proxy.Start(s.Config, 0))
	defer s.slow.Stop()
	defer s.stop()
	s.slow.Set(proxy.Faults{Delay: 20 * time.Millisecond})
	return summary(measure(s, sys, 1000))
}

// schemaLimits gives one User as many Groups, grants and globs as the schema admits: 266,240 globs.
func schemaLimits(s *stage) string {
	const most = 64
	var spec adminv1.UserSpec
	for i := range most {
		grant := adminv1.Grant{Name: fmt.Sprint("grant-", i), ClusterRole: "view", Namespaces: make([]string, most)}
		for j := range most {
			grant.Namespaces[j] = fmt.Sprintf("*t*e*a*m*-%d", most-1-j)
		}
		spec.Grants, spec.Groups = append(spec.Grants, grant), append(spec.Groups, adminv1.Membership{Name: fmt.Sprint("group-", i)})
	}
	for _, membership := range spec.Groups {
		s.group(membership.Name, spec.Grants...)
	}
	s.prepareRoster()()
	time.Sleep(3 * time.Second)
	s.settle()
	given := s.observer.time(func() { s.users(directory, 0, 1, func(int) adminv1.UserSpec { return spec }) }, s.observer.shows(1, teams))
	s.settle()
	taken := s.observer.time(func() { check(s.Roster.AdminV1().Users(directory).Delete(s.ctx, person(0), metav1.DeleteOptions{})) }, s.observer.shows(0, 0))
	return fmt.Sprintf("access in %.2f s, taken away in %.2f s; %s", given, taken, s.cost())
}

func quiet(s *stage) string {
	const people = 1000
	s.settled(people, 2*people+people*teams, func(i int) adminv1.UserSpec {
		spec := usual(i)
		spec.Grants, spec.ExpiresAt = append(spec.Grants, viewIn("team-*")), &metav1.Time{Time: time.Now().AddDate(1, 0, 0)}
		return spec
	})
	start := s.prepareRoster()
	writesDuring := func(act func()) int {
		before := s.settle()
		act()
		return s.settle().Writes - before.Writes
	}
	restart := writesDuring(func() { s.stop(); start(); time.Sleep(3 * time.Second) })
	idling := writesDuring(func() { time.Sleep(*idle) })
	create := func(name string) func() { return func() { s.kubectl("", "create", "namespace", name) } }
	with := writesDuring(create("unmatched-1"))
	s.stop()
	return fmt.Sprintf("writes: %d in a restart, %d in %s of idling, %d for a namespace that matches nothing", restart, idling, *idle, with-writesDuring(create("unmatched-2")))
}
