package access

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
)

// author returns a client with the real token of a User who holds the grants.
func author(t *testing.T, c *harness.Cluster, name string, grants ...adminv1.Grant) versioned.Interface {
	t.Helper()
	token := c.Onboard(t, dir, name, with(grants...))
	c.WaitStatus(t, token, "/apis/admin.kuberoster.io/v1/namespaces/"+grants[0].Namespaces[0]+"/users", ok)
	config, err := c.ConfigFor(t.Context(), dir, name)
	harness.Must(t, err)
	return versioned.NewForConfigOrDie(config)
}

// verdict checks that a write went through (field is ""), or was refused for the field.
func verdict(t *testing.T, what string, err error, field string) {
	t.Helper()
	switch {
	case field == "" && err != nil:
		t.Errorf("%s: refused: %v", what, err)
	case field != "" && (!apierrors.IsForbidden(err) || !strings.Contains(err.Error(), field) || !strings.Contains(err.Error(), `"bind"`)):
		t.Errorf("%s: want a refusal that names %s and bind, have %v", what, field, err)
	}
}

func jsonOf(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	harness.Must(t, err)
	return data
}

var dryRun = []string{metav1.DryRunAll}

func TestHelpDeskCanDoExactlyWhatIsHarmless(t *testing.T) {
	t.Parallel()
	users := author(t, cluster, "desk", grant("roster-help-desk", dir)).AdminV1().Users(dir)
	for spec, field := range map[string]string{
		`{}`: "", `{nickname: Nick, email: e@example.com, tel: "1"}`: "", `{isActive: false, expiresAt: "2040-01-01T00:00:00Z"}`: "",
		`{isAdmin: true}`: "spec.isAdmin", `{groups: [{name: g}]}`: "spec.groups", `{grants: [{name: g, clusterRole: view, namespaces: [a]}]}`: "spec.grants",
		`{password: {secretKeyRef: {name: s, key: k}}}`: "spec.password", `{kubeconfigSecret: {name: k}}`: "spec.kubeconfigSecret",
	} {
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: "new"}}
		harness.Must(t, yaml.Unmarshal([]byte(spec), &user.Spec))
		_, err := users.Create(t.Context(), user, metav1.CreateOptions{DryRun: dryRun})
		verdict(t, "create "+spec, err, field)
	}

	const then, earlier, later = `"2040-01-01T00:00:00Z"`, `"2040-01-01T07:00:00+08:00"`, `"2039-12-31T23:00:00-08:00"`
	cluster.Apply(t, `{apiVersion: admin.kuberoster.io/v1, kind: User, metadata: {name: subject, namespace: roster-users}, spec: {
  isAdmin: true, isActive: false, expiresAt: `+then+`, password: {secretKeyRef: {name: s, key: k}}, kubeconfigSecret: {name: subject},
  groups: [{name: a, expiresAt: `+then+`}, {name: b}],
  grants: [{name: a, clusterRole: view, namespaces: [a, b], expiresAt: `+then+`, reason: r}, {name: b, role: r, namespaceSelector: {matchLabels: {a: b, c: d}}}]}}`)
	set := func(path, value string) string { return fmt.Sprintf(`[{op: add, path: %s, value: %s}]`, path, value) }
	drop := func(path string) string { return fmt.Sprintf(`[{op: remove, path: %s}]`, path) }
	for patch, field := range map[string]string{
		set("/spec/nickname", "Nick"): "", set("/spec/email", "e@example.com"): "", set("/metadata/labels", "{a: b}"): "",
		set("/spec/isAdmin", "false"): "", set("/spec/expiresAt", earlier): "", drop("/spec/kubeconfigSecret"): "",
		drop("/spec/groups"): "", drop("/spec/groups/0"): "", set("/spec/groups/0/expiresAt", earlier): "", set("/spec/groups/1/expiresAt", later): "",
		drop("/spec/grants"): "", drop("/spec/grants/1"): "", drop("/spec/grants/0/namespaces/0"): "", set("/spec/grants/0/expiresAt", earlier): "",
		set("/spec/grants/1/expiresAt", later): "",

		set("/spec/isActive", "true"): "spec.isActive", drop("/spec/isActive"): "spec.isActive", drop("/spec"): "spec.isActive",
		set("/spec/expiresAt", later): "spec.expiresAt", drop("/spec/expiresAt"): "spec.expiresAt",
		drop("/spec/password"): "spec.password", set("/spec/password/secretKeyRef/name", "mine"): "spec.password",
		set("/spec/kubeconfigSecret/name", "mine"): "spec.kubeconfigSecret",
		set("/spec/groups/-", "{name: c}"):         "spec.groups", set("/spec/groups/0/name", "c"): "spec.groups",
		set("/spec/groups/0/expiresAt", later): "spec.groups", drop("/spec/groups/0/expiresAt"): "spec.groups",
		set("/spec/grants/-", "{name: c, clusterRole: view, namespaces: [a]}"): "spec.grants", set("/spec/grants/0/clusterRole", "edit"): "spec.grants",
		set("/spec/grants/0/namespaces", "['*']"): "spec.grants", set("/spec/grants/0/expiresAt", later): "spec.grants",
		drop("/spec/grants/0/expiresAt"): "spec.grants", set("/spec/grants/0/reason", "other"): "spec.grants",
		drop("/spec/grants/1/namespaceSelector/matchLabels/a"):                                                           "spec.grants",
		`[{op: remove, path: /spec/grants/0/namespaces}, {op: add, path: /spec/grants/0/clusterWide, value: true}]`:      "spec.grants",
		`[{op: remove, path: /spec/grants/1/role}, {op: add, path: /spec/grants/1/clusterRole, value: r}]`:               "spec.grants",
		`[{op: remove, path: /spec/grants/1/namespaceSelector}, {op: add, path: /spec/grants/1/namespaces, value: [a]}]`: "spec.grants",
	} {
		_, err := users.Patch(t.Context(), "subject", types.JSONPatchType, jsonOf(t, patch), metav1.PatchOptions{DryRun: dryRun})
		verdict(t, patch, err, field)
	}

	// Repeating access in an apply would keep it after its first owner had dropped it.
	for spec, field := range map[string]string{
		"{nickname: Nick, isActive: false}": "", "{isAdmin: true}": "managedFields", "{groups: [{name: b}]}": "managedFields",
		"{grants: [{name: a}]}": "managedFields", "{kubeconfigSecret: {name: subject}}": "managedFields",
	} {
		body := "{apiVersion: admin.kuberoster.io/v1, kind: User, metadata: {name: subject}, spec: " + spec + "}"
		_, err := users.Patch(t.Context(), "subject", types.ApplyPatchType, []byte(body), metav1.PatchOptions{DryRun: dryRun, FieldManager: "desk"})
		verdict(t, "apply "+spec, err, field)
	}

	_, err := users.Patch(t.Context(), "desk", types.MergePatchType, []byte(`{"spec":{"isAdmin":true}}`), metav1.PatchOptions{})
	verdict(t, "promoting oneself", err, "spec.isAdmin")
	_, err = users.Patch(t.Context(), "desk", types.MergePatchType, []byte(`{"spec":{"isActive":false}}`), metav1.PatchOptions{DryRun: dryRun})
	verdict(t, "suspending", err, "")
	verdict(t, "deleting", users.Delete(t.Context(), "subject", metav1.DeleteOptions{}), "")
}

func TestBindDecidesAndWhere(t *testing.T) {
	t.Parallel()
	home := cluster.Namespace(t, "binder-home", nil)
	cluster.Run(t, "create", "clusterrole", "binder", "--verb=bind", "--resource=clusterroles")
	cluster.Run(t, "create", "clusterrole", "view-binder", "--verb=bind", "--resource=clusterroles", "--resource-name=view")
	editor := grant("roster-editor", home, dir)
	everywhere := func(role string) adminv1.Grant {
		return adminv1.Grant{Name: role, ClusterRole: role, ClusterWide: true}
	}
	for name, c := range map[string]struct {
		bind                adminv1.Grant
		atHome, inDirectory bool
	}{
		"binds-one-role":   {everywhere("view-binder"), false, false},
		"binds-locally":    {grant("binder", home, dir), true, false},
		"binds-everywhere": {everywhere("binder"), true, true},
	} {
		client := author(t, cluster, name, editor, c.bind).AdminV1()
		for namespace, allowed := range map[string]bool{home: c.atHome, dir: c.inDirectory} {
			unless := func(field string) string { return map[bool]string{false: field}[allowed] }
			object := metav1.ObjectMeta{Name: "wanted"}
			_, err := client.Users(namespace).Create(t.Context(), &adminv1.User{ObjectMeta: object, Spec: with(grant("view", home))}, metav1.CreateOptions{DryRun: dryRun})
			verdict(t, name+" creates a User in "+namespace, err, unless("spec.grants"))
			_, err = client.Groups(namespace).Create(t.Context(), &adminv1.Group{ObjectMeta: object}, metav1.CreateOptions{DryRun: dryRun})
			verdict(t, name+" creates a Group in "+namespace, err, unless("creating a Group"))
		}
	}
}

func TestEditorOnlyNarrowsAGroupAtTheSchemasLimits(t *testing.T) {
	t.Parallel()
	groups := author(t, cluster, "group-editor", grant("roster-editor", dir)).AdminV1().Groups(dir)
	var spec adminv1.GroupSpec
	for i := range 64 {
		spec.Grants = append(spec.Grants, adminv1.Grant{Name: fmt.Sprint("g", i), ClusterRole: "view"})
		for j := range 64 {
			spec.Grants[i].Namespaces = append(spec.Grants[i].Namespaces, fmt.Sprintf("%s-%02d", strings.Repeat("n", 60), j))
		}
	}
	for i := range 256 {
		spec.ExternalSubjects = append(spec.ExternalSubjects, adminv1.ExternalSubject{Kind: "User", Name: fmt.Sprintf("%0512d", i)})
	}
	cluster.CreateGroup(t, dir, "largest", spec)
	for patch, field := range map[string]string{
		`[{op: remove, path: /spec/externalSubjects/0}]`:                           "",
		`[{op: remove, path: /spec/grants/0}]`:                                     "",
		`[{op: remove, path: /spec/grants/63/namespaces/0}]`:                       "",
		`[{op: replace, path: /spec/externalSubjects/255/kind, value: Group}]`:     "spec.externalSubjects",
		`[{op: replace, path: /spec/grants/63/namespaces/63, value: kube-system}]`: "spec.grants",
	} {
		_, err := groups.Patch(t.Context(), "largest", types.JSONPatchType, jsonOf(t, patch), metav1.PatchOptions{DryRun: dryRun})
		verdict(t, patch, err, field)
	}
}

func TestAFieldAddedLaterIsGuarded(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	c.RunController(t)
	users := author(t, c, "desk", grant("roster-help-desk", dir)).AdminV1().Users(dir)
	c.Run(t, "patch", "crd", adminv1.UserCRD, "--type=json", "-p",
		`[{"op":"add","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/novel","value":{"type":"boolean"}}]`)
	var err error
	harness.Eventually(t, func() error {
		if _, err = users.Patch(t.Context(), "desk", types.MergePatchType, []byte(`{"spec":{"novel":true}}`), metav1.PatchOptions{DryRun: dryRun}); err == nil {
			return errors.New("admitted")
		}
		return nil
	})
	verdict(t, "a new field", err, "spec.novel")
}
