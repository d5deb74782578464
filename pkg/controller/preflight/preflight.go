// Package preflight finds what would otherwise leave the controller waiting in silence, and names the fix.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/leader"
	"github.com/kuberoster/roster/pkg/identity/self"
)

const (
	timeout = 10 * time.Second
	install = "run make install (kubectl apply -k artifacts/install)"
	// podNamespaceFile is there in every pod that has a ServiceAccount token.
	podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
)

// Options say what the controller was started with.
type Options struct {
	Server      string
	Directory   string
	LeaderElect bool
	InCluster   bool
}

// Check returns an error if the controller cannot work on this cluster.
func Check(ctx context.Context, kube kubernetes.Interface, options Options) error {
	// Globs and selectors spare only this namespace, and whoever can run a pod in it is the controller.
	if namespace, err := os.ReadFile(podNamespaceFile); options.InCluster && err == nil && strings.TrimSpace(string(namespace)) != adminv1.SystemNamespace {
		return fmt.Errorf("the controller runs in namespace %s, which grants can reach; deploy it in %s", namespace, adminv1.SystemNamespace)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := checkAPIs(ctx, kube, options.Server); err != nil {
		return err
	}
	if err := checkPermissions(ctx, kube, options.LeaderElect); err != nil {
		return err
	}
	return checkInstallation(ctx, kube, options.Directory)
}

func checkAPIs(ctx context.Context, kube kubernetes.Interface, server string) error {
	client := kube.Discovery().RESTClient()
	var admin, admissions metav1.APIResourceList
	for path, served := range map[string]*metav1.APIResourceList{adminv1.SchemeGroupVersion.String(): &admin, admissionv1.SchemeGroupVersion.String(): &admissions} {
		switch err := client.Get().AbsPath("/apis", path).Do(ctx).Into(served); {
		case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
			return fmt.Errorf("%s does not accept these credentials (%w); check --kubeconfig", server, err)
		case err != nil && !apierrors.IsNotFound(err):
			return fmt.Errorf("cannot reach the cluster at %s (%w); check --kubeconfig and --master, or start one with make dev", server, err)
		}
	}
	if !serves(admissions, "validatingadmissionpolicies") {
		return errors.New("the cluster has no ValidatingAdmissionPolicy API; Roster needs Kubernetes 1.30 or later")
	}
	for _, resource := range []string{"users", "groups", "accessrequests", "accessdecisions", "memberclusters"} {
		if !serves(admin, resource) {
			return fmt.Errorf("the CRD %s.%s is not installed; %s", resource, adminv1.GroupName, install)
		}
		// The server starts its cache of a custom kind at the first request. If that is a watch, it is told to
		// come back in a second.
		client.Get().AbsPath("/apis", adminv1.SchemeGroupVersion.String(), "namespaces", adminv1.SystemNamespace, resource, "none").Do(ctx)
	}
	return nil
}

func serves(group metav1.APIResourceList, resource string) bool {
	return slices.ContainsFunc(group.APIResources, func(r metav1.APIResource) bool { return r.Name == resource })
}

// checkPermissions samples one verb of each rule of the shipped roles. Any other lack shows in the
// error of the request that needs it.
func checkPermissions(ctx context.Context, kube kubernetes.Interface, leaderElect bool) error {
	needs := []authorizationv1.ResourceAttributes{
		{Verb: "watch", Group: adminv1.GroupName, Resource: "users"},
		{Verb: "watch", Group: adminv1.GroupName, Resource: "groups"},
		{Verb: "watch", Group: adminv1.GroupName, Resource: "accessrequests"},
		{Verb: "update", Group: adminv1.GroupName, Resource: "users", Subresource: "status"},
		{Verb: "watch", Group: adminv1.GroupName, Resource: "memberclusters", Namespace: adminv1.SystemNamespace},
		{Verb: "watch", Resource: "namespaces"},
		{Verb: "delete", Resource: "serviceaccounts"},
		{Verb: "watch", Resource: "secrets"},
		{Verb: "update", Resource: "configmaps", Namespace: adminv1.SystemNamespace},
		{Verb: "bind", Group: rbacv1.GroupName, Resource: "clusterroles"},
		{Verb: "update", Group: rbacv1.GroupName, Resource: "rolebindings"},
		{Verb: "update", Group: rbacv1.GroupName, Resource: "clusterrolebindings"},
		{Verb: "get", Group: admissionv1.GroupName, Resource: "validatingadmissionpolicies", Name: admission.Name},
		{Verb: "watch", Group: caches.CRDs.Group, Resource: caches.CRDs.Resource, Name: adminv1.UserCRD},
	}
	if leaderElect {
		needs = append(needs, authorizationv1.ResourceAttributes{Verb: "update", Group: "coordination.k8s.io", Resource: "leases", Namespace: adminv1.SystemNamespace, Name: leader.LeaseName})
	}
	lacks := make([]string, len(needs))
	var group errgroup.Group
	for i, need := range needs {
		group.Go(func() error {
			allowed, err := self.May(ctx, kube, need)
			if err == nil && !allowed {
				lacks[i] = strings.TrimSuffix(need.Verb+" "+need.Resource+"/"+need.Subresource, "/")
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("checking permissions: %w", err)
	}
	if lacks = slices.DeleteFunc(lacks, func(lack string) bool { return lack == "" }); len(lacks) > 0 {
		return fmt.Errorf("no permission to %s; %s", strings.Join(lacks, ", "), PermissionFix)
	}
	return nil
}

// PermissionFix says how to get the permissions that the controller needs.
const PermissionFix = "run as a cluster administrator or as the ServiceAccount roster-system/roster-controller, which make install creates"

// checkInstallation uses no list: each may wait 100 ms for the server's cache.
func checkInstallation(ctx context.Context, kube kubernetes.Interface, directory string) error {
	switch policy, err := kube.AdmissionregistrationV1().ValidatingAdmissionPolicies().Get(ctx, admission.Name, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("checking the installation: %w", err)
	case admission.Directory(policy) != directory:
		return fmt.Errorf("the admission policy guards the directory %q, not %q; pass --directory-namespace=%[1]s, or install the policy for the other", admission.Directory(policy), directory)
	}
	switch _, err := kube.CoreV1().Namespaces().Get(ctx, adminv1.SystemNamespace, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("namespace %s does not exist; %s", adminv1.SystemNamespace, install)
	case err != nil:
		return fmt.Errorf("checking the installation: %w", err)
	}
	return nil
}
