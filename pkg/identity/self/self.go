// Package self asks the API server about the caller: who it is, and what it may do. Every caller may ask.
package self

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Who returns the caller's username, UID and groups.
func Who(ctx context.Context, kube kubernetes.Interface) (authenticationv1.UserInfo, error) {
	review, err := kube.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return authenticationv1.UserInfo{}, err
	}
	return review.Status.UserInfo, nil
}

// May reports whether the caller may do something to a resource.
func May(ctx context.Context, kube kubernetes.Interface, action authorizationv1.ResourceAttributes) (bool, error) {
	question := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &action}}
	answer, err := kube.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{})
	return err == nil && answer.Status.Allowed, err
}

// MayBind reports whether the caller may bind any ClusterRole anywhere, which makes an administrator.
func MayBind(ctx context.Context, kube kubernetes.Interface) (bool, error) {
	return May(ctx, kube, authorizationv1.ResourceAttributes{Verb: "bind", Group: rbacv1.GroupName, Resource: "clusterroles"})
}
