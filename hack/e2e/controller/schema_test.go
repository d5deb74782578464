package controller

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/pkg/apiclient"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned/scheme"
)

const (
	everyGrant = `[{name: a, clusterRole: edit, namespaces: [dev, "p-*"], expiresAt: "2030-01-01T00:00:00Z", reason: r},
  {name: b, clusterRole: view, clusterWide: true},
  {name: c, role: x, namespaceSelector: {matchLabels: {a: b}, matchExpressions: [{key: k, operator: In, values: [v]}]}}]`
	everyCondition = `[{type: Ready, status: "True", reason: Ready, message: m, observedGeneration: 1, lastTransitionTime: "2030-01-01T00:00:00Z"}]`
	everyUserField = `{spec: {nickname: nick, email: e@example.com, tel: "1", password: {secretKeyRef: {name: s, key: k}}, isAdmin: true, isActive: true,
  expiresAt: "2030-01-01T00:00:00Z", groups: [{name: g, expiresAt: "2030-01-01T00:00:00Z"}], kubeconfigSecret: {name: k, expirationSeconds: 600},
  grants: ` + everyGrant + `}, status: {observedGeneration: 1, serviceAccount: s, conditions: ` + everyCondition + `}}`
	everyGroupField = `{spec: {externalSubjects: [{kind: User, name: u}], grants: ` + everyGrant + `},
  status: {observedGeneration: 1, members: 1, conditions: ` + everyCondition + `}}`
)

var (
	number = regexp.MustCompile(`: (\d+)[,}]`)

	badTimestamps = []string{
		"2030-01-01t00:00:00z", "2030-01-01T00:00:00+99:99", "2030-01-01T00:00:00x5Z", "2030-01-01T00:00:00ZTjunk",
		"0001-01-01T00:00:00Z", "2030-02-30T00:00:00Z", "2030-01-01T24:00:00Z", "2030-01-01T00:00:60Z", "2030-01-01", "2030-01-01T00:00:00Z\n",
	}
	oddValues = []string{
		`null`, `true`, `""`, `[]`, `{}`, `[null]`, `[[]]`, `{"a":null}`, `"1d"`, `"\u0000"`, `"\ud800"`, `0`, `-1`, `700.0`, `7e2`, `700.5`,
		`700.00000001`, `1.0000000001`, `4294967296`, `9007199254740993`, `9223372036854775807`, `9223372036854775808`, `1e19`, `1e300`, `-1e19`,
	}
)

// dryRun sends an object as JSON and, if the schema admits it, checks that the controller's decoder and the
// generated client's both read the answer, and alike.
func dryRun(t *testing.T, verb, path string, body []byte, into runtime.Object) (admitted bool) {
	t.Helper()
	client, err := apiclient.New(cluster.Config)
	harness.Must(t, err)
	result := client.AdminV1().RESTClient().Verb(verb).Namespace("default").Suffix(path).Param("dryRun", "All").
		Param("fieldValidation", "Ignore").SetHeader("Content-Type", map[string]string{"POST": "application/json", "PATCH": "application/merge-patch+json"}[verb]).
		Body(body).Do(t.Context())
	if err := result.Error(); apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return false
	}
	answer, _ := result.Raw() // Into returns the error.
	stock := into.DeepCopyObject()
	if err := errors.Join(result.Into(into), runtime.DecodeInto(scheme.Codecs.WithoutConversion().DecoderToVersion(scheme.Codecs.UniversalDeserializer(), nil), answer, stock)); err != nil {
		t.Fatalf("the schema admits %s\nbut: %v", body, err)
	}
	if !reflect.DeepEqual(into, stock) {
		t.Fatalf("%s is read as %+v, and by the generated client as %+v", answer, into, stock)
	}
	return true
}

// mutate replaces one random node of a JSON tree.
func mutate(r *rand.Rand, node any) any {
	switch node := node.(type) {
	case map[string]any:
		if keys := slices.Sorted(maps.Keys(node)); r.IntN(12) > 0 && len(keys) > 0 {
			key := keys[r.IntN(len(keys))]
			node[key] = mutate(r, node[key])
			return node
		}
	case []any:
		if r.IntN(12) > 0 && len(node) > 0 {
			i := r.IntN(len(node))
			node[i] = mutate(r, node[i])
			return node
		}
	case string:
		if strings.HasPrefix(node, "2030") {
			return oddTimestamp(r)
		}
		if r.IntN(2) == 0 {
			return node + string(rune(r.IntN(0x250)))
		}
	}
	return json.RawMessage(oddValues[r.IntN(len(oddValues))])
}

func oddTimestamp(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	text := []byte(pick("2030", "1970", "9999") + pick("-01-01", "-02-28", "-02-29", "-12-31") + pick("T00:00:00", "T23:59:59") +
		pick("", "", ".5", ".123456789", ",5") + pick("Z", "Z", "+23:59", "-23:59", "+24:00", ""))
	if r.IntN(2) == 0 {
		const alphabet = "0123456789tzTZ:+-. x"
		text[r.IntN(len(text))] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

func TestWhateverTheSchemaAdmitsDecodes(t *testing.T) {
	t.Parallel()
	cluster.CreateUser(t, "default", "subject", adminv1.UserSpec{})
	cluster.CreateGroup(t, "default", "subject", adminv1.GroupSpec{})
	for _, kind := range []struct {
		resource, everyField string
		into                 runtime.Object
	}{{"users", everyUserField, &adminv1.User{}}, {"groups", everyGroupField, &adminv1.Group{}}} {
		for part, path := range map[string]string{"spec": "/subject", "status": "/subject/status"} {
			r, admitted := rand.New(rand.NewPCG(1, uint64(len(part)))), 0
			const tries = 600
			for try := range tries {
				var object map[string]any
				harness.Must(t, yaml.Unmarshal([]byte(kind.everyField), &object))
				if try > 0 {
					object[part] = mutate(r, object[part])
				}
				body, err := json.Marshal(map[string]any{part: object[part]})
				harness.Must(t, err)
				if dryRun(t, "PATCH", kind.resource+path, body, kind.into.DeepCopyObject()) {
					admitted++
				} else if try == 0 {
					t.Fatalf("the unchanged %s of %s is refused", part, kind.resource)
				}
			}
			// Random changes may miss a number, so each one is also made nearly whole.
			for _, at := range number.FindAllStringSubmatchIndex(kind.everyField, -1) {
				body, err := yaml.YAMLToJSON([]byte(kind.everyField[:at[3]] + ".0000000001" + kind.everyField[at[3]:]))
				harness.Must(t, err)
				dryRun(t, "PATCH", kind.resource+path, body, kind.into.DeepCopyObject())
			}
			if admitted < tries/20 || admitted == tries {
				t.Errorf("%d of %d changes to the %s of %s were admitted: the test proves little", admitted, tries, part, kind.resource)
			}
		}
	}
}

func TestSchemaRefuses(t *testing.T) {
	t.Parallel()
	admits := func(kind, spec string) bool {
		body, err := yaml.YAMLToJSON(fmt.Appendf(nil, `{apiVersion: admin.kuberoster.io/v1, kind: %s, metadata: {name: probe}, spec: {%s}}`, kind, spec))
		harness.Must(t, err)
		return dryRun(t, "POST", strings.ToLower(kind)+"s", body, map[string]runtime.Object{"User": &adminv1.User{}, "Group": &adminv1.Group{}}[kind])
	}
	grant := func(fields string) string { return "grants: [{name: g, " + fields + "}]" }
	refused := []string{
		"password: some-text", "kubeconfigSecret: {name: k, expirationSeconds: 599}", "groups: [{name: a}, {name: a}]",
		grant("namespaces: [a]"), grant("role: r, clusterRole: r, namespaces: [a]"), grant("clusterRole: r"),
		grant("clusterRole: r, clusterWide: false"), grant("clusterRole: r, namespaces: []"), grant("role: r, clusterWide: true"),
		grant("clusterRole: r, clusterWide: true, namespaces: [a]"), grant("clusterRole: a/b, clusterWide: true"),
		grant("clusterRole: r, namespaces: [a], namespaceSelector: {matchLabels: {a: b}}"), grant("clusterRole: r, namespaces: ['']"),
		grant("clusterRole: r, namespaceSelector: {}"), grant("clusterRole: r, namespaceSelector: {matchLabels: {}}"),
		grant("clusterRole: r, namespaceSelector: {matchLabels: {'a b': c}}"),
		grant("clusterRole: r, namespaceSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}"),
		grant("clusterRole: r, namespaceSelector: {matchExpressions: [{key: a, operator: In}]}"),
	}
	for _, timestamp := range badTimestamps {
		at := fmt.Sprintf("expiresAt: %q", timestamp)
		refused = append(refused, at, "groups: [{name: g, "+at+"}]", grant("clusterRole: r, clusterWide: true, "+at))
	}
	for _, spec := range refused {
		if admits("User", spec) {
			t.Errorf("admitted: %s", spec)
		}
	}
	if admits("Group", `externalSubjects: [{kind: Group, name: "system:authenticated"}]`) {
		t.Error("admitted a system: subject")
	}
	if !admits("User", grant(`clusterRole: r, clusterWide: true, expiresAt: "2030-01-01T08:00:00.5+08:00"`)) || !admits("Group", `externalSubjects: [{kind: Group, name: "oidc:web"}]`) {
		t.Error("refused a valid object")
	}
}
