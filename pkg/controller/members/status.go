package members

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/metrics"
)

// The schema's limits.
const (
	pendingShown  = 256
	problemsShown = 16
)

func notReady(reason, message string) []metav1.Condition {
	return []metav1.Condition{{Type: adminv1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: message}}
}

// unlinked is the status of a member that the hub cannot look into. It may still have copies.
func unlinked(reason string, cause error) adminv1.MemberClusterStatus {
	return adminv1.MemberClusterStatus{Pending: []string{adminv1.PendingAll}, Conditions: notReady(reason, cause.Error())}
}

func stamp(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return &metav1.Time{Time: t.Truncate(time.Second)}
}

// status must be given what was seen before it is called.
func (l *link) status(seen adminv1.SeenChanges) adminv1.MemberClusterStatus {
	client, counts := l.client(), l.mirror.count()
	status := adminv1.MemberClusterStatus{Seen: seen, Users: counts[kindUser], Groups: counts[kindGroup], CredentialExpiresAt: stamp(client.Expires)}
	l.mu.Lock()
	open, known, down, why := maps.Clone(l.pending), l.known, l.down, l.downText
	for k, problem := range l.problems {
		status.Problems = append(status.Problems, k.String()+": "+problem)
	}
	l.mu.Unlock()

	if slices.Sort(status.Problems); len(status.Problems) > problemsShown {
		status.Problems = append(status.Problems[:problemsShown-1], fmt.Sprintf("and %d more", len(status.Problems)-problemsShown+1))
	}
	status.Pending, status.BehindSince = []string{adminv1.PendingAll}, stamp(l.behindSince())
	if known && len(open) <= pendingShown {
		status.Pending = l.entries(open)
	}
	switch {
	case refused(down):
		status.Conditions = notReady(adminv1.ReasonCredentialRefused, why+"; if it was revoked or has expired, run kubectl roster cluster add again")
	case down != nil:
		status.Conditions = notReady(adminv1.ReasonUnreachable, why)
	case l.leaving.Load():
		status.Conditions = notReady(adminv1.ReasonLeaving, "the hub is removing its copies, which needs the member's controller")
	case len(open) > 0:
		status.Conditions = notReady(adminv1.ReasonBehind, "the member has yet to confirm some changes; if this lasts, see status.problems and check that its controller runs")
	default:
		status.Conditions = []metav1.Condition{{Type: adminv1.ConditionReady, Status: metav1.ConditionTrue, Reason: adminv1.ReasonReady}}
	}
	return status
}

// entries names what is pending. A change to a Group is in force only once its members' copies are.
func (l *link) entries(open map[key]pending) []string {
	c, entries := l.hub.caches, sets.New[string]()
	for k, p := range open {
		if h := l.mirror.get(k); p.user == "" && h != nil { // A session that ended while the hub's controller was down.
			p.user = h.user
		}
		if k.kind == kindSession && p.user != "" {
			k = key{kindUser, p.user}
		} else if user := c.User(cache.NewObjectName(c.Directory, k.name)); k.kind == kindUser && user != nil {
			for _, m := range c.Policy().Memberships(access.AsActive(user), l.hub.clock.Now()) {
				if group := caches.Get(c.Groups, cache.NewObjectName(c.Directory, m.Group)); group != nil && l.mirror.get(k) != nil {
					entries.Insert(key{kindGroup, m.Group}.String())
				}
			}
		}
		entries.Insert(k.String())
	}
	if len(entries) > pendingShown {
		return []string{adminv1.PendingAll}
	}
	return sets.List(entries)
}

func (l *link) behindSince() (oldest time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.known {
		oldest = l.downSince
	}
	for _, p := range l.pending {
		oldest = access.Earlier(oldest, p.since)
	}
	return oldest
}

// writeStatus does nothing if the cluster is nil, or has that status already.
func (c *Controller) writeStatus(ctx context.Context, cluster *adminv1.MemberCluster, status adminv1.MemberClusterStatus) error {
	if cluster == nil {
		return nil
	}
	ready := status.Conditions[0]
	ready.ObservedGeneration, ready.LastTransitionTime = cluster.Generation, *stamp(c.clock.Now())
	status.Conditions = slices.Clone(cluster.Status.Conditions)
	if meta.SetStatusCondition(&status.Conditions, ready); equality.Semantic.DeepEqual(status, cluster.Status) {
		return nil
	}
	updated := &adminv1.MemberCluster{ObjectMeta: cluster.ObjectMeta, Spec: cluster.Spec, Status: status}
	if _, err := c.clients.Roster.AdminV1().MemberClusters(cluster.Namespace).UpdateStatus(ctx, updated, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("writing the MemberCluster's status: %w", err)
	}
	return nil
}

// Metrics describes each member.
func (c *Controller) Metrics() (members []metrics.Member) {
	now := c.clock.Now()
	for _, cluster := range caches.List(c.caches.MemberClusters) {
		m := metrics.Member{Name: cluster.Name}
		if l := c.link(cluster.Name); l != nil {
			m.Reachable, m.CredentialSeconds = !l.isDown(), max(0, l.client().Expires.Sub(now).Seconds())
			if since := l.behindSince(); !since.IsZero() {
				m.BehindSeconds = now.Sub(since).Seconds()
			}
		}
		members = append(members, m)
	}
	return members
}
