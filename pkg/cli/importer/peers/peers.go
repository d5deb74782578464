// Package peers turns the manifests of klum, KubeUser and rbac-manager into Users and Groups with the
// same access, and never more.
package peers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	strictjson "sigs.k8s.io/json"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

// header is what every manifest has.
type header struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
}

type reader struct {
	*batch.Batch
	now time.Time
	// bots are the indexes in Users of the ServiceAccounts that RBACDefinitions name.
	bots    map[string]int
	objects int
}

// Read adds a stream of YAML or JSON manifests, or lists of them, to the batch.
func Read(text string, now time.Time, b *batch.Batch) error {
	r := reader{Batch: b, now: now, bots: map[string]int{}}
	// Counting is far quicker than parsing.
	if strings.Count(text, "\nkind:")+strings.Count(text, "\n  kind:") > batch.MaxEntries+1 {
		return batch.ErrTooMany
	}
	number := 0
	for document, err := range documents(text) {
		number++
		where := fmt.Sprintf("document %d", number)
		if err != nil {
			b.Refusef(where, "%v", err)
		}
		if len(document) > 0 && string(document) != "null" {
			r.document(where, document)
		}
		if r.objects > batch.MaxEntries {
			return batch.ErrTooMany
		}
	}
	return nil
}

func (r *reader) document(where string, document []byte) {
	var list struct {
		header
		Items []json.RawMessage `json:"items"`
	}
	if err := utiljson.Unmarshal(document, &list); err != nil {
		r.Refusef(where, "this is no manifest: %v", err)
		return
	}
	if !strings.HasSuffix(list.Kind, "List") {
		r.object(where, list.header, document)
		return
	}
	for i, item := range list.Items {
		where := fmt.Sprintf("%s item %d", where, i+1)
		var h header
		if err := utiljson.Unmarshal(item, &h); err != nil {
			r.Refusef(where, "this is no manifest: %v", err)
			continue
		}
		h.APIVersion, h.Kind = cmp.Or(h.APIVersion, list.APIVersion), cmp.Or(h.Kind, strings.TrimSuffix(list.Kind, "List"))
		r.object(where, h, item)
	}
}

// converters names each version too: another one could mean something else by the same fields.
var converters = map[schema.GroupVersionKind]func(r *reader, where string, manifest []byte){
	{Group: "klum.cattle.io", Version: "v1alpha1", Kind: "User"}:                      (*reader).klumUser,
	{Group: "auth.openkube.io", Version: "v1alpha1", Kind: "User"}:                    (*reader).kubeUser,
	{Group: "rbacmanager.reactiveops.io", Version: "v1beta1", Kind: "RBACDefinition"}: (*reader).rbacDefinition,
}

func (r *reader) object(where string, h header, manifest []byte) {
	r.objects++
	if h.APIVersion == "" || h.Kind == "" || h.Metadata.Name == "" {
		r.Refusef(where, "a manifest needs apiVersion, kind and metadata.name")
		return
	}
	where = fmt.Sprintf("%.80s %.253s (%s)", h.Kind, h.Metadata.Name, where)
	convert := converters[h.GroupVersionKind()]
	switch {
	case h.GroupVersionKind().Group == adminv1.GroupName:
		r.Notef(where, "skipped: Roster's own manifests are for kubectl apply")
	case convert == nil:
		r.Notef(where, "skipped: %.80s of %.80s has no equivalent", h.Kind, h.APIVersion)
	case h.Metadata.DeletionTimestamp != nil:
		r.Notef(where, "skipped: it is being deleted")
	default:
		convert(r, where, manifest)
	}
}

// decode is case-sensitive, as the API server is: a misspelled field gave no access, and gives none here.
func decode[T any](r *reader, where string, manifest []byte) (object T, ok bool) {
	unknown, err := strictjson.UnmarshalStrict(manifest, &object, strictjson.DisallowUnknownFields)
	if err != nil {
		r.Refusef(where, "%v", err)
	}
	for _, field := range unknown {
		if !strings.Contains(field.Error(), `"status.`) {
			r.Notef(where, "%v is ignored", field)
		}
	}
	return object, err == nil
}
