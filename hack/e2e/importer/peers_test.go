package importer

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// wantAccess waits until the probes that are allowed are exactly those named, as "secrets/NAMESPACE"
// (edit, or the Role keys), "pods/NAMESPACE" (view or edit) and "nodes/" (cluster-admin).
func wantAccess(t *testing.T, allowed func(resource, namespace string) (bool, error), want string) {
	t.Helper()
	probes := []string{"nodes/"}
	for _, namespace := range []string{"books", "music", "films", "kube-system"} {
		probes = append(probes, "pods/"+namespace, "secrets/"+namespace)
	}
	harness.Eventually(t, func() error {
		for _, probe := range probes {
			resource, namespace, _ := strings.Cut(probe, "/")
			if ok, err := allowed(resource, namespace); err != nil {
				return err
			} else if ok != slices.Contains(strings.Fields(want), probe) {
				return fmt.Errorf("%s allowed: %t; want only %s", probe, ok, want)
			}
		}
		return nil
	})
}

func TestPeersManifestsGiveTheSameAccess(t *testing.T) {
	t.Parallel()
	cluster.Namespace(t, "books", nil)
	cluster.Namespace(t, "music", map[string]string{"floor": "ground"})
	cluster.Namespace(t, "films", map[string]string{"floor": "top"})
	for _, namespace := range []string{"books", "music", "films"} {
		cluster.Run(t, "create", "role", "keys", "-n", namespace, "--verb=list", "--resource=secrets")
	}
	asUser := func(name string) func(string, string) (bool, error) {
		bearer := token(t, name)
		return func(resource, namespace string) (bool, error) {
			path := harness.Nodes
			if namespace != "" {
				path = "/api/v1/namespaces/" + namespace + "/" + resource
			}
			status, err := cluster.Status(t.Context(), bearer, path)
			if err == nil && status != http.StatusOK && status != http.StatusForbidden {
				err = fmt.Errorf("GET %s gave %d", path, status)
			}
			return status == http.StatusOK, err
		}
	}
	// An external subject has no token here, so the API server is asked about it.
	asExternal := func(name string, groups ...string) func(string, string) (bool, error) {
		return func(resource, namespace string) (bool, error) {
			review, err := cluster.Kube.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{
				Spec: authorizationv1.SubjectAccessReviewSpec{
					User: name, Groups: append(groups, "system:authenticated"),
					ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Resource: resource, Namespace: namespace},
				},
			}, metav1.CreateOptions{})
			return err == nil && review.Status.Allowed, err
		}
	}

	klum := fixture(t, "klum.yaml")
	run(t, "3 created", klum)
	wantAccess(t, asUser("kira"), "pods/books secrets/books secrets/music")
	wantAccess(t, asUser("kurt"), "")
	cluster.WaitCondition(t, directory, "kyle", adminv1.ConditionReady, adminv1.ReasonInactive)
	run(t, "1 updated", strings.Replace(klum, "clusterRole: edit", "clusterRole: view", 1))
	wantAccess(t, asUser("kira"), "pods/books secrets/music")

	run(t, "2 created", fixture(t, "kubeuser.yaml"))
	wantAccess(t, asUser("ulla"), "pods/books pods/music pods/films pods/kube-system secrets/books secrets/music")
	cluster.WaitCondition(t, directory, "uwe", adminv1.ConditionReady, adminv1.ReasonExpired)

	run(t, "5 created", fixture(t, "rbac-manager.yaml"))
	wantAccess(t, asExternal("cal@example.com"), "pods/books secrets/books pods/music")
	wantAccess(t, asExternal("r2", "oidc:robots"), "pods/books pods/films")
	wantAccess(t, asExternal("stranger"), "")
	wantAccess(t, asUser("ci.books"), "pods/books pods/films")
	wantAccess(t, asUser("ci.music"), "pods/books pods/music pods/films")
	run(t, "externalSubjects +User:cam@example.com -User:cal@example.com", strings.ReplaceAll(fixture(t, "rbac-manager.yaml"), "cal@", "cam@"))
	wantAccess(t, asExternal("cal@example.com"), "")
	run(t, "-User:cam@example.com; not in the file", strings.ReplaceAll(fixture(t, "rbac-manager.yaml"), "Clerks", "tellers"))
	wantAccess(t, asExternal("cam@example.com"), "")
	wantAccess(t, asExternal("cal@example.com"), "pods/books secrets/books pods/music")
}
