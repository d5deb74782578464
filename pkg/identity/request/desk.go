package request

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/self"
)

// Refusal is an error whose message is for the person, and says why something cannot be done.
type Refusal struct{ message string }

func (r Refusal) Error() string { return r.message }

func refuse(format string, args ...any) error { return Refusal{fmt.Sprintf(format, args...)} }

// Desk is one caller's dealings with requests.
type Desk struct {
	// User is the caller's name in the directory, or "" for someone from elsewhere.
	User string

	kube      kubernetes.Interface
	admin     adminclient.AdminV1Interface
	now       func() time.Time
	directory string
	username  string
	uid       types.UID
	// rights has, for each of access.RightVerbs, the names of the Groups on which the caller has it.
	rights map[string][]string
	// administrator is false for one who is an administrator only by request. askedAdministrator is then its ID.
	administrator      bool
	askedAdministrator string
}

// Connect finds out who the caller is, and what they may ask for and approve. directory is a guess, since most
// people may not read the admission policy: a ServiceAccount with such rights in its own namespace knows better.
func Connect(ctx context.Context, kube kubernetes.Interface, admin adminclient.AdminV1Interface, directory string, now func() time.Time) (*Desk, error) {
	who, err := self.Who(ctx, kube)
	if err != nil {
		return nil, fmt.Errorf("asking who you are: %w", err)
	}
	d := &Desk{kube: kube, admin: admin, now: now, directory: directory, username: who.Username, uid: types.UID(who.UID), rights: map[string][]string{}}
	var group errgroup.Group
	group.Go(func() error { return d.findAdministrator(ctx) })
	if subject := access.SubjectOf(rbacv1.Subject{Kind: rbacv1.UserKind, Name: who.Username}, ""); subject.Kind == rbacv1.ServiceAccountKind {
		group.Go(func() error { return d.findRights(ctx, subject.Namespace, subject.Name) })
	}
	if err = group.Wait(); err == nil && d.administrator && d.User != "" {
		err = d.discountRequests(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("asking what you may do: %w", err)
	}
	return d, nil
}

func (d *Desk) findAdministrator(ctx context.Context) (err error) {
	d.administrator, err = self.MayBind(ctx, d.kube)
	return err
}

// discountRequests finds out whether the caller is an administrator only by request. The API server would take such
// a one's approval, and the controller would then end the request.
func (d *Desk) discountRequests(ctx context.Context) error {
	held, err := list(ctx, d.admin, d.directory, func(r *adminv1.AccessRequest) bool {
		return r.Spec.User == d.User && r.Status.MakesAdministrator && access.Request{AccessRequest: r}.Verified()
	})
	if apierrors.IsForbidden(err) {
		return nil // Whoever holds a request may list them.
	}
	if err != nil || len(held) == 0 {
		return err
	}
	user, userErr := d.admin.Users(d.directory).Get(ctx, d.User, metav1.GetOptions{})
	groups, groupsErr := d.admin.Groups(d.directory).List(ctx, metav1.ListOptions{})
	switch err := errors.Join(userErr, groupsErr); {
	case apierrors.IsForbidden(err): // So the caller is not cluster-admin.
	case err != nil:
		return err
	case slices.ContainsFunc(access.Policy{Cluster: access.NewSnapshot(groups.Items, nil, nil, nil)}.UserClaims(user, d.now()), access.Claim.IsClusterAdmin):
		return nil
	}
	d.administrator, d.askedAdministrator = false, held[0].Name
	return nil
}

func (d *Desk) findRights(ctx context.Context, namespace, name string) error {
	review, err := d.kube.AuthorizationV1().SelfSubjectRulesReviews().Create(ctx,
		&authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	for _, rule := range review.Status.ResourceRules {
		for _, verb := range access.RightVerbs {
			if slices.Contains(rule.APIGroups, adminv1.GroupName) && slices.Contains(rule.Verbs, verb) && len(rule.ResourceNames) > 0 {
				d.rights[verb] = slices.Compact(slices.Sorted(slices.Values(append(d.rights[verb], rule.ResourceNames...))))
			}
		}
	}
	if len(d.rights) > 0 || namespace == d.directory {
		d.directory, d.User = namespace, name
	}
	return nil
}

// TakesPart reports whether the caller may ask for or approve anything.
func (d *Desk) TakesPart() bool { return d.administrator || len(d.rights) > 0 }

func (d *Desk) mayApprove(group string) bool {
	return d.administrator || slices.Contains(d.rights[adminv1.VerbApprove], group)
}

// notApprover refuses someone for whom mayApprove is false. An administrator would wonder why.
func (d *Desk) notApprover(format, group string) error {
	if d.askedAdministrator != "" {
		return refuse(format+"; request %s makes you an administrator, but gives you no say over other requests", group, d.askedAdministrator)
	}
	return refuse(format, group)
}

// Askable returns the Groups that the caller may ask for, by name.
func (d *Desk) Askable(ctx context.Context) ([]*adminv1.Group, error) {
	return d.groups(ctx, d.rights[adminv1.VerbRequest])
}

// Approvable returns the Groups that the caller may approve, and ask for on behalf of others, by name.
func (d *Desk) Approvable(ctx context.Context) ([]*adminv1.Group, error) {
	if !d.administrator {
		return d.groups(ctx, d.rights[adminv1.VerbApprove])
	}
	all, err := d.admin.Groups(d.directory).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing Groups: %w", err)
	}
	var groups []*adminv1.Group
	for i := range all.Items {
		if all.Items[i].Spec.Requests != nil {
			groups = append(groups, &all.Items[i])
		}
	}
	return groups, nil
}

// groups returns those of the named Groups that still take requests.
func (d *Desk) groups(ctx context.Context, names []string) ([]*adminv1.Group, error) {
	groups := make([]*adminv1.Group, len(names))
	var reads errgroup.Group
	reads.SetLimit(16)
	for i, name := range names {
		reads.Go(func() error {
			group, err := d.admin.Groups(d.directory).Get(ctx, name, metav1.GetOptions{})
			switch {
			case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
			case err != nil:
				return fmt.Errorf("reading Group %s: %w", name, err)
			case group.Spec.Requests != nil:
				groups[i] = group
			}
			return nil
		})
	}
	err := reads.Wait()
	return slices.DeleteFunc(groups, func(group *adminv1.Group) bool { return group == nil }), err
}

// create stores an object under a free name. The admission policy allows each author only so many: their own name,
// a dash, and a number from lowest to ten times that. This is what keeps a flood from filling etcd.
func (d *Desk) create(what string, lowest int, create func(name string) error) error {
	prefix := d.User
	if prefix == "" {
		prefix, lowest = "admin", 100_000
	}
	for range 40 {
		err := create(fmt.Sprintf("%s-%d", prefix, lowest+rand.IntN(9*lowest)))
		if apierrors.IsAlreadyExists(err) {
			continue
		}
		if _, message, denied := strings.Cut(fmt.Sprint(err), "denied request: "); denied {
			return Refusal{message}
		}
		return err
	}
	return refuse("you have made too many %s in the last 30 days; an administrator can delete the ended ones", what)
}
