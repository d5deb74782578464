package main

import (
	"os"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/request"
)

// putStored replaces an object by a fixture, as an earlier release would have left it.
func (f *fixture) putStored(file string, resource schema.GroupVersionResource, object interface {
	runtime.Object
	metav1.Object
}) {
	f.t.Helper()
	text, err := os.ReadFile("testdata/" + file)
	must(f.t, err)
	must(f.t, yaml.UnmarshalStrict(text, object))
	object.SetResourceVersion(f.nextVersion(resource.Resource))
	must(f.t, f.kube.Tracker().Update(resource, object, object.GetNamespace()))
}

// Without the admission policy, only the binding says when access ends.
func TestABindingsStoredEndsHold(t *testing.T) {
	test(t, func(f *fixture) {
		must(f.t, f.kube.Tracker().Add(namespace(dir, nil)))
		f.addGroup("web", adminv1.GroupSpec{Grants: viewer().Grants, ExternalSubjects: []adminv1.ExternalSubject{{Kind: rbacv1.GroupKind, Name: "oidc:web"}}})
		f.addUser("alice", viewer())
		f.start()
		f.stop()
		f.putStored("binding-v1.yaml", bindingsResource, &rbacv1.RoleBinding{})
		must(f.t, f.kube.Tracker().Delete(policiesResource, "", admission.Name))
		f.start()
		f.wait(59 * time.Minute)
		f.expectBound("alice", "oidc:web")
		f.wait(time.Minute)
		f.expectBound("oidc:web")
		f.wait(time.Hour)
		f.expectBound()
	})
}

// Only the Role says since when the admission policy has checked requests.
func TestARolesStoredPolicyVersionHolds(t *testing.T) {
	testAsking(t, 1, func(f *asking) {
		f.stop()
		validating, binding := policy()[0].(*admissionv1.ValidatingAdmissionPolicy), policy()[1].(*admissionv1.ValidatingAdmissionPolicyBinding)
		validating.UID, validating.Generation, binding.UID, binding.Generation = "policy-uid", 3, "binding-uid", 1
		must(f.t, f.kube.Tracker().Update(policiesResource, validating, ""))
		must(f.t, f.kube.Tracker().Update(admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicybindings"), binding, ""))
		f.putStored("request-role-v1.yaml", rolesResource, &rbacv1.Role{})
		f.ask("before", "alice")
		f.wait(time.Minute)
		f.ask("after", "alice")
		f.start()
		f.wait(2 * time.Second)
		f.expectPhase("before", adminv1.RequestEnded, request.PolicyChanged)
		f.expectPhase("after", adminv1.RequestWaiting, "")
	})
}
