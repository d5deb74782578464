package request

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/poll"
	"github.com/kuberoster/roster/pkg/when"
)

const (
	// MaxOpen is how many waiting and active requests one author may have for one User. The controller ends the rest.
	MaxOpen = 20
	// MaxReason is the length of a reason, in characters.
	MaxReason = 256
	// PolicyChanged is the controller's reason for ending a request that the admission policy may not have judged.
	PolicyChanged = "the admission policy changed before the request was approved"

	// firstAnswer is how long to wait for the controller, which alone can check some things.
	firstAnswer = 5 * time.Second
)

// Wish is what someone asks for.
type Wish struct {
	Group string
	// User is empty for the caller.
	User     string
	Duration time.Duration
	Reason   string
}

// Ask makes a request, and returns it as the controller first judged it. If the controller does not answer, its
// status is empty.
func (d *Desk) Ask(ctx context.Context, wish Wish) (*Entry, error) {
	spec, err := d.prepare(ctx, wish)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		entry, err := d.submit(ctx, spec)
		switch {
		case err != nil:
			return nil, err
		case entry.State.EndedBy == nil || entry.Verified():
			return entry, nil
		case entry.State.EndedBy.Spec.Reason != PolicyChanged || attempt == 4:
			return nil, refuse("request %s cannot succeed: %s", entry.Name, entry.State.EndedBy.Spec.Reason)
		}
		// The controller trusts a new admission policy only after two seconds.
		if err := poll.Pause(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

func (d *Desk) submit(ctx context.Context, spec adminv1.AccessRequestSpec) (*Entry, error) {
	var created *adminv1.AccessRequest
	if err := d.create("requests", 100, func(name string) (err error) {
		created, err = d.admin.AccessRequests(d.directory).Create(ctx, &adminv1.AccessRequest{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
		return err
	}); err != nil {
		return nil, err
	}
	return d.Await(ctx, d.entry(access.Request{AccessRequest: created}), firstAnswer, func(status *adminv1.AccessRequestStatus) bool { return status.Phase != "" })
}

func (d *Desk) prepare(ctx context.Context, wish Wish) (spec adminv1.AccessRequestSpec, err error) {
	spec = adminv1.AccessRequestSpec{Author: d.username, User: d.User, ServiceAccountUID: d.uid, Group: wish.Group, DurationSeconds: int64(wish.Duration / time.Second)}
	if spec.Reason, err = tidy(wish.Reason); err != nil {
		return spec, err
	}
	own := wish.User == "" || wish.User == d.User
	switch {
	case spec.Reason == "":
		return spec, refuse("give a reason")
	case own && d.User == "":
		return spec, refuse("you are %s, which is no User of the directory, so you can only ask for someone else", d.username)
	case own && d.uid == "":
		return spec, refuse("ask with your own credential: the API server does not know your ServiceAccount's UID")
	}
	group, err := d.requestable(ctx, wish.Group, own)
	if err != nil {
		return spec, err
	}
	spec.GroupUID, spec.Rules = group.UID, *group.Spec.Requests
	if spec.DurationSeconds < 1 || spec.DurationSeconds > spec.Rules.MaxDurationSeconds {
		return spec, refuse("you may ask for %s for %s at most", group.Name, Longest(group))
	}
	if !own {
		spec.User = wish.User
		if spec.ServiceAccountUID, err = d.accountOf(ctx, wish.User); err != nil {
			return spec, err
		}
	}
	open, err := list(ctx, d.admin, d.directory, func(r *adminv1.AccessRequest) bool { return r.Spec.User == spec.User && r.Spec.Author == spec.Author })
	if open = slices.DeleteFunc(open, func(r access.Request) bool { return !r.State(d.now()).Phase.Open() }); len(open) >= MaxOpen {
		return spec, refuse("you have %d requests open for %s, which is the limit; end one first", len(open), spec.User)
	}
	return spec, err
}

// requestable returns the Group if the caller may ask for it: for themselves, or else for someone else.
func (d *Desk) requestable(ctx context.Context, name string, own bool) (*adminv1.Group, error) {
	mine := d.rights[adminv1.VerbRequest]
	switch {
	case !validation.IsName(name):
		return nil, Refusal{validation.Name("Group", name).Error()}
	case own && len(mine) == 0:
		return nil, refuse("you may not ask for %s, or for any other Group; a Group's spec.requests.from says who may", name)
	case own && !slices.Contains(mine, name):
		return nil, refuse("you may not ask for %s; you may ask for %s", name, strings.Join(mine, ", "))
	case !own && !d.mayApprove(name):
		return nil, d.notApprover("only an approver of %s may ask for someone else", name)
	}
	groups, err := d.groups(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	if len(groups) == 0 {
		return nil, refuse("there is no Group %s that takes requests", name)
	}
	return groups[0], nil
}

func (d *Desk) accountOf(ctx context.Context, user string) (types.UID, error) {
	if err := validation.Name("User", user); err != nil {
		return "", Refusal{err.Error()}
	}
	sa, err := d.kube.CoreV1().ServiceAccounts(d.directory).Get(ctx, user, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && account.Owner(sa) == "" {
		return "", refuse("there is no active User %s", user)
	}
	if err != nil {
		return "", fmt.Errorf("reading the ServiceAccount of %s: %w", user, err)
	}
	return sa.UID, nil
}

// Longest returns for how long a Group may be asked for, such as "4h".
func Longest(group *adminv1.Group) string {
	return when.Span(time.Duration(group.Spec.Requests.MaxDurationSeconds) * time.Second)
}

func tidy(reason string) (string, error) {
	reason = strings.TrimSpace(reason)
	if length := utf8.RuneCountInString(reason); length > MaxReason {
		return "", refuse("the reason has %d characters; the limit is %d", length, MaxReason)
	}
	return reason, nil
}
