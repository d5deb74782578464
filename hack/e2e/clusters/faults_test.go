package clusters

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/member"
)

var (
	seed  = flag.Uint64("seed", 1, "The seed of TestFaults.")
	steps = flag.Int("steps", 60, "How many changes and faults TestFaults makes.")
)

// tokenCache is how long an API server honours a dead token, and a little more.
const tokenCache = 11 * time.Second

// place is view in one namespace of one member.
type place struct {
	cluster   *cluster
	namespace string
}

// oracle says who may see what, from its own tables. It uses nothing of Roster's.
type oracle struct {
	mu sync.Mutex
	// gives has the places of each person and each Group.
	gives     map[string]map[place]bool
	groupsOf  map[string]map[string]bool
	suspended map[string]bool
	tokens    []*token
}

type token struct {
	value, person string
	cluster       *cluster
	// may has what the person held at some moment since the member last confirmed.
	may map[string]bool
	// ended is set by a suspension or a new account. From refusedAt, which follows the confirmation, it must get nothing.
	ended     bool
	refusedAt time.Time
}

func (o *oracle) holds(person string, p place) bool {
	holds := o.gives[person][p]
	for group := range o.groupsOf[person] {
		holds = holds || o.gives[group][p]
	}
	return holds && !o.suspended[person]
}

// change must come before the same change on the hub.
func (o *oracle) change(namespaces []string, change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	for _, tk := range o.tokens {
		for _, namespace := range namespaces {
			tk.may[namespace] = tk.may[namespace] || o.holds(tk.person, place{tk.cluster, namespace})
		}
	}
}

func (o *oracle) permits(tk *token, namespace string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return tk.may[namespace] && (tk.refusedAt.IsZero() || time.Now().Before(tk.refusedAt))
}

type run struct {
	*testing.T
	oracle
	rand                       *rand.Rand
	people, groups, namespaces []string
	// broken has the way to mend each fault that is in place.
	broken map[string]func()
}

func pick[T any](r *run, from ...T) T { return from[r.rand.IntN(len(from))] }

func TestFaults(t *testing.T) {
	r := &run{
		T: t, rand: rand.New(rand.NewPCG(*seed, 0)), broken: map[string]func(){},
		oracle: oracle{gives: map[string]map[place]bool{}, groupsOf: map[string]map[string]bool{}, suspended: map[string]bool{}},
		people: words("f-ann f-ben f-cy f-dee"), groups: words("f-red f-blue"), namespaces: words("f-home f-a f-b f-c"),
	}
	t.Logf("-seed=%d -steps=%d", *seed, *steps)
	for _, namespace := range r.namespaces {
		everywhere(t, namespace)
	}
	for _, group := range r.groups {
		r.gives[group] = map[place]bool{}
		hub.CreateGroup(t, dir, group, adminv1.GroupSpec{})
	}
	for _, person := range r.people {
		// Everyone keeps a place in both members, so only a suspension or a new account ends a token.
		r.gives[person], r.groupsOf[person] = map[place]bool{{east, "f-home"}: true, {west, "f-home"}: true}, map[string]bool{}
		hub.CreateUser(t, dir, person, adminv1.UserSpec{})
		r.store(person)
	}
	for _, person := range r.people {
		east.WaitReady(t, dir, person)
		west.WaitReady(t, dir, person)
	}

	ctx, cancel := context.WithCancel(t.Context())
	var probing sync.WaitGroup
	granted := 0
	probing.Go(func() { granted = r.probe(ctx) })
	defer probing.Wait()
	defer cancel()
	for step := range *steps {
		r.mintTokens()
		switch {
		case step%30 == 10:
			must(t, pick(r, east, west).RestartAPIServer(ctx))
		case step%60 == 25:
			must(t, hub.RestartAPIServer(ctx))
		case step%4 == 0:
			r.fault()
		default:
			r.edit()
		}
		time.Sleep(time.Duration(r.rand.IntN(150)) * time.Millisecond)
		r.noteConfirmations()
	}
	r.settle()
	cancel()
	if probing.Wait(); granted == 0 {
		t.Error("no probe was ever allowed, so none could have found a leak")
	}
}

// probe tries every token everywhere until ctx ends, and counts the answers that gave access.
func (r *run) probe(ctx context.Context) (granted int) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		r.mu.Lock()
		tokens := slices.Clone(r.tokens)
		r.mu.Unlock()
		for _, tk := range tokens {
			for _, namespace := range r.namespaces {
				before := r.permits(tk, namespace)
				// An error is a server that is restarting.
				if status, _ := tk.cluster.Status(ctx, tk.value, harness.Pods(namespace)); status != allowed {
					continue
				}
				if granted++; !before && !r.permits(tk, namespace) {
					r.Errorf("%s sees %s in %s, which the oracle denies", tk.person, namespace, tk.cluster.name)
					return granted
				}
			}
		}
	}
	return granted
}

func (r *run) fault() {
	c := pick(r, hub, east, west)
	name, cause := "the controller of "+c.name, c.killController
	if c != hub && r.rand.IntN(2) == 0 {
		name, cause = "the link to "+c.name, c.cutLink
	}
	if r.broken[name] != nil {
		r.mend(name)
		return
	}
	if len(r.broken) == 2 {
		r.mend(pick(r, slices.Sorted(maps.Keys(r.broken))...))
	}
	r.Log("breaking", name)
	r.broken[name] = cause(r.T)
}

func (r *run) mend(name string) {
	if mend := r.broken[name]; mend != nil {
		r.Log("mending", name)
		mend()
		delete(r.broken, name)
	}
}

func toggle[K comparable](set map[K]bool, k K) {
	if set[k] {
		delete(set, k)
	} else {
		set[k] = true
	}
}

func (r *run) edit() {
	person, group, p := pick(r, r.people...), pick(r, r.groups...), place{pick(r, east, west), pick(r, r.namespaces[1:]...)}
	edit := func(name string, change func()) {
		r.change(r.namespaces, change)
		r.store(name)
	}
	endTokens := func() {
		for _, tk := range r.tokens {
			tk.ended = tk.ended || tk.person == person
		}
	}
	switch n := r.rand.IntN(12); {
	case r.suspended[person]:
		r.mend("the controller of hub") // A return waits for it.
		edit(person, func() { r.suspended[person] = false })
	case n == 0:
		edit(person, func() { r.suspended[person] = true; endTokens() })
	case n < 3:
		edit(person, func() { toggle(r.gives[person], p) })
	case n < 6:
		edit(person, func() { toggle(r.groupsOf[person], group) })
	case n < 8:
		edit(group, func() { toggle(r.gives[group], p) })
	case n < 10: // Someone leaves, then the Group gains.
		edit(person, func() { delete(r.groupsOf[person], group) })
		edit(group, func() { r.gives[group][p] = true })
	default: // The Group loses, then someone joins.
		edit(group, func() { clear(r.gives[group]) })
		edit(person, func() { r.groupsOf[person][group] = true })
	}
}

// store writes what the oracle has of a person or a Group to the hub.
func (r *run) store(name string) {
	var grants, groups []string
	for p := range r.gives[name] {
		grants = append(grants, fmt.Sprintf(`{"name":"%s.%s","clusterRole":"view","namespaces":[%[2]q],"clusters":["%.2[1]s*"]}`, p.cluster.name, p.namespace))
	}
	for group := range r.groupsOf[name] {
		groups = append(groups, `{"name":"`+group+`"}`)
	}
	slices.Sort(grants)
	slices.Sort(groups)
	spec := `"remoteGrants":[` + strings.Join(grants, ",") + `]`
	r.Log(name, "suspended:", r.suspended[name], groups, spec)
	harness.Eventually(r, func() (err error) {
		if slices.Contains(r.groups, name) {
			_, err = hub.Roster.AdminV1().Groups(dir).Patch(r.Context(), name, types.MergePatchType, []byte(`{"spec":{`+spec+`}}`), metav1.PatchOptions{})
			return err
		}
		patch := fmt.Appendf(nil, `{"spec":{%s,"groups":[%s],"isActive":%t}}`, spec, strings.Join(groups, ","), !r.suspended[name])
		_, err = hub.Roster.AdminV1().Users(dir).Patch(r.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// mintTokens keeps a token of each account that a member has. A new one may get what its predecessor may.
func (r *run) mintTokens() {
	for _, person := range r.people {
		for _, c := range []*cluster{east, west} {
			may, current := map[string]bool{}, false
			for _, tk := range r.tokens {
				if tk.person == person && tk.cluster == c {
					may, current = maps.Clone(tk.may), !tk.ended || tk.refusedAt.IsZero()
				}
			}
			if current || r.suspended[person] {
				continue
			}
			if value, err := c.Token(r.Context(), dir, person); err == nil {
				r.change(r.namespaces, func() { r.tokens = append(r.tokens, &token{value: value, person: person, cluster: c, may: may}) })
			}
		}
	}
}

// noteConfirmations takes the hub at its word: what it says is confirmed must be in force from then on.
func (r *run) noteConfirmations() (all bool) {
	users, usersErr := hub.Roster.AdminV1().Users(dir).List(r.Context(), metav1.ListOptions{})
	groups, groupsErr := hub.Roster.AdminV1().Groups(dir).List(r.Context(), metav1.ListOptions{})
	clusters, err := member.List(r.Context(), hub.Roster.AdminV1())
	if err != nil || usersErr != nil || groupsErr != nil {
		return false
	}
	all = true
	for _, tk := range r.tokens {
		status := &clusters[slices.IndexFunc(clusters, func(c adminv1.MemberCluster) bool { return c.Name == tk.cluster.name })]
		if slices.ContainsFunc(users.Items, func(u adminv1.User) bool { return u.Name == tk.person && !member.UserChanged(&u).ConfirmedBy(status) }) ||
			slices.ContainsFunc(groups.Items, func(g adminv1.Group) bool { return !member.GroupChanged(&g).ConfirmedBy(status) }) {
			all = false
			continue
		}
		r.change(r.namespaces, func() {
			if !tk.ended {
				clear(tk.may)
			} else if tk.refusedAt.IsZero() {
				tk.refusedAt = time.Now().Add(tokenCache)
			}
		})
	}
	return all
}

// settle mends everything, and expects each member to give exactly what the oracle says.
func (r *run) settle() {
	for _, name := range slices.Sorted(maps.Keys(r.broken)) {
		r.mend(name)
	}
	harness.Eventually(r, func() error {
		if !r.noteConfirmations() {
			return fmt.Errorf("not all is confirmed:\n%s", hub.Run(r, "get", "rcluster", "-A", "-o", "jsonpath={.items[*].status}"))
		}
		return nil
	})
	for _, c := range []*cluster{east, west} {
		for _, person := range r.people {
			if r.suspended[person] {
				c.waitUser(r, person, absent)
				continue
			}
			c.WaitReady(r, dir, person)
			value := c.Mint(r, dir, person)
			for _, namespace := range r.namespaces {
				c.waitGets(r, value, namespace, map[bool]int{true: allowed, false: refused}[r.holds(person, place{c, namespace})])
			}
		}
		waitMember(r, c.name, adminv1.ReasonReady)
	}
	for _, tk := range r.tokens {
		if tk.ended {
			tk.cluster.waitGets(r, tk.value, "f-home", dead)
		}
	}
}
