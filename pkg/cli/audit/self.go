package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login"
	"github.com/kuberoster/roster/pkg/identity/self"
	"github.com/kuberoster/roster/pkg/review"
)

// caller returns whom the API server takes the caller for.
func caller(ctx context.Context, env *cli.Env) (access.Subject, error) {
	clients, err := env.Clients()
	if err != nil {
		return access.Subject{}, err
	}
	who, err := self.Who(ctx, clients.Kube)
	if err != nil {
		return access.Subject{}, err
	}
	return access.SubjectOf(rbacv1.Subject{Kind: rbacv1.UserKind, Name: who.Username}, ""), nil
}

// callerID returns the caller's name as access takes it.
func callerID(ctx context.Context, env *cli.Env) (string, error) {
	subject, err := caller(ctx, env)
	if subject.Kind != rbacv1.ServiceAccountKind {
		return subject.Kind + ":" + subject.Name, err
	}
	return subject.Kind + ":" + subject.Namespace + "/" + subject.Name, err
}

// isCaller reports whether an ID names the caller. A bare name is taken at its word, since a person may
// not be allowed to learn which namespace is the directory.
func isCaller(ctx context.Context, env *cli.Env, id string) bool {
	subject, err := caller(ctx, env)
	named := review.ParseID(id)
	if named.Kind == review.KindRosterUser {
		named = access.Account(cmp.Or(named.Namespace, subject.Namespace), named.Name)
	}
	return err == nil && named == subject
}

// printOwnAccess is access for a person who may not read Users or bindings. The login service can.
func printOwnAccess(ctx context.Context, env *cli.Env, format string) error {
	own, err := login.OwnAccess(ctx, env)
	if errors.Is(err, login.ErrNotALogin) {
		return errors.New("you may not read Users and bindings, and this context is not from kubectl roster login, whose service could tell you.\n" +
			"The API server lists what you may do in a namespace: kubectl auth can-i --list -n NAMESPACE")
	}
	if err != nil {
		return err
	}
	if format != cli.FormatTable {
		return cli.Encode(env.Out, format, own)
	}
	env.Notef("These are your grants as written. A pattern leaves out protected namespaces, and those where the role would make you an administrator.")
	if len(own.Grants)+len(own.RemoteGrants) == 0 {
		_, err := fmt.Fprintln(env.Out, "No access.")
		return err
	}
	table := cli.NewTable(env.Out, "ROLE", "WHERE", "WHY", "UNTIL", "REASON")
	for i := range own.Grants {
		held := &own.Grants[i]
		table.Row(cli.Role(&held.Grant), access.PlacesOf(&held.Grant), held.Why, env.Until(held.Until), held.Reason)
	}
	for i := range own.RemoteGrants {
		held := &own.RemoteGrants[i]
		table.Row(cli.Role(&held.Grant), held.Cluster+": "+access.PlacesOf(&held.Grant), held.Why, env.Until(held.Until), held.Reason)
	}
	return table.Flush()
}

// ownAnswer is why for a person who may not read Users or bindings: the API server's own verdict.
func ownAnswer(ctx context.Context, env *cli.Env, id string, q review.Question) (review.Answer, error) {
	clients, err := env.Clients()
	if err != nil {
		return review.Answer{}, err
	}
	var spec authorizationv1.SelfSubjectAccessReviewSpec
	if q.Path != "" {
		spec.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: q.Verb, Path: q.Path}
	} else {
		spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Verb: q.Verb, Namespace: q.Namespace, Group: q.Group, Resource: q.Resource, Subresource: q.Subresource, Name: q.Name,
		}
	}
	verdict, err := clients.Kube.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return review.Answer{}, err
	}
	answer := review.Answer{Question: q, User: id, Allowed: verdict.Status.Allowed}
	if !answer.Allowed {
		answer.NearMisses = []string{"only someone who may read roles and bindings sees what came close; kubectl roster access shows your grants, and kubectl roster requests what you may ask for"}
	}
	return answer, nil
}
