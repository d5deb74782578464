package requests

import (
	"context"
	"errors"
	"fmt"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/request"
)

// While the admission policy is away, anyone who may ask can write a request or an approval in another's name. So a
// request can begin only if it was made under the policy's present version. The controller may have been down for
// the whole absence, so each Group's Roles say which version it last saw, and since when.
const (
	annotationPolicy = adminv1.GroupName + "/policy-version"
	annotationSince  = adminv1.GroupName + "/policy-since"

	// policyLag is how long after a change the API server may still go by the policy as it was. It looks once a
	// second, and timestamps are whole seconds.
	policyLag = 2 * time.Second
)

// policyVersion is a version of the admission policy, as this process saw it.
type policyVersion struct {
	version string
	// since is from when it is sure to have judged every write, for Roles that name another version.
	since time.Time
	// sinceIfNew is the same for a Group that has no Roles yet.
	sinceIfNew time.Time
}

func policyAtStart(c *caches.Caches, now time.Time) policyVersion {
	version, created := c.View().PolicyVersion()
	// The API server's timestamp counts too, in case this process's clock is slow.
	return policyVersion{version, access.Later(now, created).Add(policyLag), access.Later(now, created.Add(policyLag))}
}

func (c *Controller) currentPolicy(view *caches.View) policyVersion {
	version, created := view.PolicyVersion()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.policy.version != version {
		since := access.Later(c.clock.Now(), created).Add(policyLag)
		c.policy = policyVersion{version, since, since}
	}
	return c.policy
}

// judgedSince returns from when requests for a Group were judged by the policy as the view has it.
func (c *Controller) judgedSince(view *caches.View, group string) time.Time {
	policy, role := c.currentPolicy(view), c.role(adminv1.VerbRequest, group)
	if role == nil {
		return policy.sinceIfNew.Truncate(time.Second)
	}
	if since, err := time.Parse(time.RFC3339, role.Annotations[annotationSince]); err == nil && role.Annotations[annotationPolicy] == policy.version {
		return since
	}
	return policy.since.Truncate(time.Second)
}

// unjudged returns why the request may have been forged, or "".
func (p *pass) unjudged() string {
	if _, err := p.view.Guard(); err != nil {
		return "the admission policy is missing or switched off"
	}
	if p.CreationTimestamp.Time.Before(p.judgedSince(p.view, p.Spec.Group)) {
		return request.PolicyChanged
	}
	return p.wrongApprover()
}

func (c *Controller) role(verb, group string) *rbacv1.Role {
	right := c.caches.Policy().Right(verb, group)
	return caches.Get(c.caches.Roles, cache.NewObjectName(right.Namespace, right.Role))
}

// syncRoles keeps the two Roles of a Group for as long as it takes requests. As with bindings, the name alone says
// that a Role is Roster's.
func (c *Controller) syncRoles(ctx context.Context, name string) error {
	view, directory := c.caches.View(), c.caches.Directory
	group, roles := view.Group(directory, name), c.kube.RbacV1().Roles(directory)
	_, unguarded := view.Guard()
	var errs []error
	for _, verb := range access.RightVerbs {
		var err error
		switch have := c.role(verb, name); {
		case view.Policy.Requestable(group) == nil || c.caches.Uninstalling():
			if have != nil {
				err = gone(roles.Delete(ctx, have.Name, *metav1.NewPreconditionDeleteOptions(string(have.UID))))
			}
		case unguarded != nil:
		case have == nil:
			_, err = roles.Create(ctx, c.newRole(view, verb, group), metav1.CreateOptions{})
		default:
			if want := merged(have, c.newRole(view, verb, group)); !equality.Semantic.DeepEqual(have, want) {
				_, err = roles.Update(ctx, want, metav1.UpdateOptions{})
			}
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("keeping the Role to %s %s: %w", verb, name, err))
		}
	}
	return errors.Join(errs...)
}

func (c *Controller) newRole(view *caches.View, verb string, group *adminv1.Group) *rbacv1.Role {
	role := &rbacv1.Role{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: group.Namespace, Name: view.Policy.Right(verb, group.Name).Role, Labels: adminv1.DerivedLabels(),
			OwnerReferences: []metav1.OwnerReference{{APIVersion: adminv1.SchemeGroupVersion.String(), Kind: "Group", Name: group.Name, UID: group.UID}},
		},
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{adminv1.GroupName}, Resources: []string{"groups"}, ResourceNames: []string{group.Name}, Verbs: []string{"get", verb}},
			{APIGroups: []string{adminv1.GroupName}, Resources: []string{"accessrequests", "accessdecisions"}, Verbs: []string{"get", "list", "watch", "create"}},
		},
	}
	if verb == adminv1.VerbApprove {
		// To ask for someone else, one needs the UID of their ServiceAccount.
		role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"serviceaccounts"}, Verbs: []string{"get"}})
	} else {
		version, _ := view.PolicyVersion()
		role.Annotations = map[string]string{annotationPolicy: version, annotationSince: c.judgedSince(view, group.Name).UTC().Format(time.RFC3339)}
	}
	return role
}

// merged keeps the labels and annotations that others have added, so as not to fight a webhook.
func merged(have, want *rbacv1.Role) *rbacv1.Role {
	role := have.DeepCopy()
	role.Rules, role.OwnerReferences = want.Rules, want.OwnerReferences
	for key, value := range want.Labels {
		metav1.SetMetaDataLabel(&role.ObjectMeta, key, value)
	}
	for key, value := range want.Annotations {
		metav1.SetMetaDataAnnotation(&role.ObjectMeta, key, value)
	}
	return role
}
