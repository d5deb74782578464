package clusters

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

var people = flag.Int("people", 1000, "How many people BenchmarkNewMember copies.")

// BenchmarkSuspension times a suspension on the hub, from sending it to the first 403 on a member.
func BenchmarkSuspension(b *testing.B) {
	var times []time.Duration
	for b.Loop() {
		name := fmt.Sprintf("bench-%d", time.Now().UnixNano())
		hire(b, name, adminv1.UserSpec{RemoteGrants: remote("view", "default", "east")})
		token := east.tokenFor(b, signIn(b, name))
		east.waitGets(b, token, "default", allowed)
		confirmUser(b, name)
		start := time.Now()
		hub.PatchUser(b, dir, name, `{"spec":{"isActive":false}}`)
		for east.Gets(b.Context(), token, harness.Pods("default"), allowed)() == nil {
			time.Sleep(time.Millisecond)
		}
		times = append(times, time.Since(start))
		east.gets(b, token, "default", refused, dead)
		confirmUser(b, name)
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
}

func createAll(b *testing.B, c *cluster, prefix string, spec adminv1.UserSpec) {
	var writers errgroup.Group
	writers.SetLimit(16)
	for i := range *people {
		writers.Go(func() error {
			_, err := c.Roster.AdminV1().Users(dir).Create(b.Context(), &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(prefix, i)}, Spec: spec}, metav1.CreateOptions{})
			return err
		})
	}
	must(b, writers.Wait())
}

// timeUntilStored returns how long it takes from the start of write until the cluster has that many more Users.
func timeUntilStored(b *testing.B, c *cluster, write func()) time.Duration {
	ctx, cancel := context.WithTimeout(b.Context(), 10*time.Minute)
	defer cancel()
	list, err := c.Roster.AdminV1().Users(dir).List(ctx, metav1.ListOptions{Limit: 1})
	must(b, err)
	events, err := c.Roster.AdminV1().Users(dir).Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	must(b, err)
	start, took := time.Now(), make(chan time.Duration)
	go func() {
		defer close(took)
		left := *people
		for event := range events.ResultChan() {
			if event.Type == watch.Added {
				if left--; left == 0 {
					took <- time.Since(start)
					return
				}
			}
		}
	}()
	write()
	d, ok := <-took
	if !ok {
		b.Fatal("the watch ended early")
	}
	return d
}

func waitAllReady(b *testing.B, c *cluster, prefix string) {
	for i := range *people {
		c.WaitReady(b, dir, fmt.Sprint(prefix, i))
	}
}

// BenchmarkNewMember times the copying to a member that joins, against 16 direct writers into another. Both members'
// controllers run. It then measures the hub's memory for each member. Run it with -benchtime 1x.
func BenchmarkNewMember(b *testing.B) {
	hub.expect(b, 0, words("cluster remove east --timeout 10m"))
	hub.expect(b, 0, words("cluster remove west --timeout 10m"))
	createAll(b, hub, "person-", adminv1.UserSpec{RemoteGrants: remote("view", "default", "east*")})
	waitAllReady(b, hub, "person-")

	direct := timeUntilStored(b, west, func() {
		createAll(b, west, "direct-", adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant("view", "default")}})
	})
	waitAllReady(b, west, "direct-")
	copied := timeUntilStored(b, east, func() { hub.expect(b, 0, east.joinArgs("--wait=false")) })
	waitAllReady(b, east, "person-")

	times := harness.Times{}
	for _, command := range [][2]string{{"list", "cluster list"}, {"remove", "cluster remove east --timeout 10m"}} {
		times.Time("cluster-"+command[0], func() { hub.expect(b, 0, words(command[1])) })
	}
	times.Time("cluster-add", func() { hub.expect(b, 0, east.joinArgs("--timeout=10m")) })
	times.Report(b)

	// More names for the same member: each gets a link of its own, which finds every copy in place.
	const more = 20
	resident := func(members int) float64 {
		hub.killController(b)()
		time.Sleep(10 * time.Second)
		for i := range members {
			waitMember(b, fmt.Sprint("east", i), adminv1.ReasonReady)
		}
		return metric(b, "process_resident_memory_bytes")
	}
	before := resident(0)
	for i := range more {
		declare(b, like(b, east, fmt.Sprint("east", i)))
	}
	b.ReportMetric((resident(more)-before)/more/(1<<20), "MiB/member")
	b.ReportMetric(before/(1<<20), "MiB-with-one")
	b.ReportMetric(direct.Seconds(), "direct-s")
	b.ReportMetric(copied.Seconds(), "copied-s")
	b.ReportMetric(copied.Seconds()/direct.Seconds(), "ratio")
}
