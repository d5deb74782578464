package main

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/hack/controlplane"
)

// The peers' objects are written as text: their Go types are not a dependency of this project.
const (
	peerNamespace = "peer"
	klumUsers     = "/apis/klum.cattle.io/v1alpha1/users"
	definitions   = "/apis/rbacmanager.reactiveops.io/v1beta1/rbacdefinitions"
	definitionCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: rbacdefinitions.rbacmanager.reactiveops.io},
  spec: {group: rbacmanager.reactiveops.io, scope: Cluster, names: {kind: RBACDefinition, plural: rbacdefinitions}, versions: [
    {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
)

func peers() (systems []system) {
	if *rbacManagerPath != "" {
		systems = append(systems, rbacManagerForAll)
	}
	if *rbacManagerPath != "" && *definitionEach {
		systems = append(systems, rbacManagerEach)
	}
	if *klumPath != "" {
		systems = append(systems, klum)
	}
	return systems
}

func (s *stage) preparePeer(path string, args ...string) (start func()) {
	s.kubectl("", "create", "namespace", peerNamespace)
	s.kubectl("", "create", "serviceaccount", "-n", peerNamespace, "controller")
	s.kubectl("", "create", "clusterrolebinding", "peer", "--clusterrole=cluster-admin", "--serviceaccount=peer:controller")
	return s.prepare(path, peerNamespace, "controller", args...)
}

func (s *stage) post(path, body string) error {
	return s.Roster.AdminV1().RESTClient().Post().AbsPath(path).Body([]byte(body)).Do(s.ctx).Error()
}

func (s *stage) patch(path, name, operation string) {
	check(s.Roster.AdminV1().RESTClient().Patch(types.JSONPatchType).AbsPath(path, name).Body([]byte("[" + operation + "]")).Do(s.ctx).Error())
}

// setEditList puts a person's edit role into a list, or empties the list.
func setEditList(path, field string) func(*stage, int, bool) {
	return func(s *stage, i int, on bool) {
		list := "[]"
		if on {
			list = editIn(i)
		}
		s.patch(path, person(i), fmt.Sprintf(`{"op":"add","path":%q,"value":%s}`, field, list))
	}
}

func editIn(i int) string { return fmt.Sprintf(`[{"clusterRole":"edit","namespace":%q}]`, team(i)) }

var klum = system{
	name: "klum, throttling lifted",
	load: func(s *stage, people int) func() {
		start := s.preparePeer(*klumPath, "--namespace="+peerNamespace)
		// It installs its own CRDs.
		start()
		time.Sleep(5 * time.Second)
		s.stop()
		check(s.RestartControllerManager(s.ctx))
		parallel(people, func(i int) error {
			return s.post(klumUsers, fmt.Sprintf(`{"apiVersion":"klum.cattle.io/v1alpha1","kind":"User","metadata":{"name":%q},"spec":{"clusterRoles":["view"],"roles":%s}}`, person(i), editIn(i)))
		})
		return start
	},
	setEdit: setEditList(klumUsers, "/spec/roles"),
}

func (s *stage) prepareRBACManager() (start func()) {
	s.kubectl(definitionCRD, "apply", "-f", "-")
	s.kubectl("", "wait", "--for=condition=Established", "crd/rbacdefinitions.rbacmanager.reactiveops.io")
	check(s.RestartControllerManager(s.ctx))
	return s.preparePeer(*rbacManagerPath, "--metrics-address="+must(controlplane.ReserveAddress()))
}

func definition(name string, entries ...string) string {
	return fmt.Sprintf(`{"apiVersion":"rbacmanager.reactiveops.io/v1beta1","kind":"RBACDefinition","metadata":{"name":%q},"rbacBindings":[%s]}`, name, strings.Join(entries, ","))
}

func entry(name, roleBindings string, accounts ...string) string {
	subjects := make([]string, len(accounts))
	for i, account := range accounts {
		subjects[i] = fmt.Sprintf(`{"kind":"ServiceAccount","namespace":%q,"name":%q}`, peerNamespace, account)
	}
	return fmt.Sprintf(`{"name":%q,"subjects":[%s],"roleBindings":%s,"clusterRoleBindings":[{"clusterRole":"view"}]}`, name, strings.Join(subjects, ","), roleBindings)
}

var rbacManagerEach = system{
	name: "rbac-manager, a definition each",
	load: func(s *stage, people int) func() {
		start := s.prepareRBACManager()
		parallel(people, func(i int) error {
			return s.post(definitions, definition(person(i), entry("access", editIn(i), person(i))))
		})
		return start
	},
	setEdit: setEditList(definitions, "/rbacBindings/0/roleBindings"),
}

var rbacManagerForAll = system{
	name: "rbac-manager, one definition",
	load: func(s *stage, people int) func() {
		start := s.prepareRBACManager()
		var entries []string
		for t := range teams {
			var members []string
			for i := t; i < people; i += teams {
				members = append(members, person(i))
			}
			entries = append(entries, entry(team(t), editIn(t), members...))
		}
		check(s.post(definitions, definition("everybody", append(entries, entry("viewers", "[]", "viewer"))...)))
		return start
	},
	// The person moves between the team and those who only view.
	setEdit: func(s *stage, i int, on bool) {
		from, to := fmt.Sprintf("/rbacBindings/%d/subjects/0", i), fmt.Sprintf("/rbacBindings/%d/subjects/0", teams)
		if on {
			from, to = to, from
		}
		s.patch(definitions, "everybody", fmt.Sprintf(`{"op":"move","from":%q,"path":%q}`, from, to))
	},
}
