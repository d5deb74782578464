package importer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

// importManagers are the field managers that imports have written as. The second is on stored Users.
var importManagers = sets.New(fieldManager, "kubectl-roster")

// HandOver gives the fields that imports own, in each of the file's objects, to the tool that applies
// that object's manifest. Until then they have two owners, and stay when the manifest drops them.
func (p *Plan) HandOver(ctx context.Context, editor edit.Client, done Done) error {
	var objects []metav1.Object
	for _, c := range p.groups {
		if !c.absent {
			objects = appendApplied(p, objects, c, false)
		}
	}
	for _, c := range p.users {
		objects = appendApplied(p, objects, c, c.before != nil && isBare(c.before.Spec))
	}
	if err := p.Err(); err != nil {
		return err
	}
	api, namespace := editor.Roster.AdminV1(), p.rules.Namespace
	options := metav1.PatchOptions{FieldManager: fieldManager}
	if editor.Mode != edit.Store {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return errors.Join(each(ctx, objects, 0, func(ctx context.Context, object metav1.Object) (err error) {
		outcome := Outcome{Object: object, Kind: "User", Action: Unchanged}
		var heir string
		if _, isGroup := object.(*adminv1.Group); isGroup {
			outcome.Kind = "Group"
			heir, err = handOver(ctx, api.Groups(namespace), object.GetName(), options)
		} else {
			heir, err = handOver(ctx, api.Users(namespace), object.GetName(), options)
		}
		if err != nil {
			return about(outcome.Kind, object, err)
		}
		if heir != "" {
			outcome.Action, outcome.Fields = Updated, []string{"handed over to " + heir}
		}
		return done(ctx, outcome)
	}), context.Cause(ctx))
}

// appendApplied refuses an object that no manifest owns, unless its manifest would have no field to own.
func appendApplied[T object[T]](p *Plan, objects []metav1.Object, c change[T], bare bool) []metav1.Object {
	if c.before == nil || !bare && !slices.ContainsFunc(c.before.GetManagedFields(), isApplied) {
		p.Refusef(c.after.GetName(), "no manifest owns it yet; apply the manifests server-side first")
		return objects
	}
	return append(objects, c.before)
}

func isBare(spec adminv1.UserSpec) bool {
	spec.IsActive = nil
	return equality.Semantic.DeepEqual(spec, adminv1.UserSpec{})
}

type patchable[T object[T]] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Patch(ctx context.Context, name string, kind types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (T, error)
}

// handOver returns the new owner, or "" if there was nothing to hand over.
func handOver[T object[T]](ctx context.Context, api patchable[T], name string, options metav1.PatchOptions) (heir string, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := api.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if heir, err = chooseHeir(object.GetManagedFields()); err != nil || heir == "" {
			return err
		}
		if err := csaupgrade.UpgradeManagedFields(object, importManagers, heir); err != nil {
			return err
		}
		var patch struct {
			Metadata struct {
				ResourceVersion string                      `json:"resourceVersion"`
				ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields"`
				Annotations     map[string]*string          `json:"annotations"`
			} `json:"metadata"`
		}
		patch.Metadata.ResourceVersion, patch.Metadata.ManagedFields = object.GetResourceVersion(), object.GetManagedFields()
		patch.Metadata.Annotations = map[string]*string{AnnotationList: nil, AnnotationGroups: nil}
		body, err := json.Marshal(patch)
		if err == nil {
			_, err = api.Patch(ctx, name, types.MergePatchType, body, options)
		}
		return err
	})
	return heir, err
}

// chooseHeir returns the applier that shares the most fields with the imports. It also takes out of the
// imports' entries a suspension or an end that this applier does not state: its next apply would lift it.
func chooseHeir(entries []metav1.ManagedFieldsEntry) (heir string, err error) {
	owned := make([]*fieldpath.Set, len(entries))
	imported := &fieldpath.Set{}
	isImport := func(entry metav1.ManagedFieldsEntry) bool {
		return importManagers.Has(entry.Manager) && entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == ""
	}
	for i, entry := range entries {
		raw, err := json.Marshal(entry.FieldsV1)
		if owned[i] = (&fieldpath.Set{}); err == nil && entry.FieldsV1 != nil {
			err = owned[i].FromJSON(bytes.NewReader(raw))
		}
		if err != nil {
			return "", fmt.Errorf("reading the fields of %s: %w", entry.Manager, err)
		}
		if isImport(entry) {
			imported = imported.Union(owned[i])
		}
	}
	var appliers []string
	var stated *fieldpath.Set
	most := 0
	for i, entry := range entries {
		if !isApplied(entry) {
			continue
		}
		appliers = append(appliers, entry.Manager)
		if shared := imported.Intersection(owned[i]).Size(); shared > most {
			heir, stated, most = entry.Manager, owned[i], shared
		}
	}
	if heir == "" {
		if imported.Empty() || len(appliers) == 0 {
			return "", nil
		}
		return "", fmt.Errorf("%s applies none of the imported fields; apply the file's manifests server-side first", strings.Join(appliers, " or "))
	}
	limits := fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "isActive"), fieldpath.MakePathOrDie("spec", "expiresAt")).Difference(stated)
	for i, entry := range entries {
		if isImport(entry) {
			raw, err := owned[i].Difference(limits).ToJSON()
			if err == nil {
				err = json.Unmarshal(raw, entries[i].FieldsV1)
			}
			if err != nil {
				return "", err
			}
		}
	}
	return heir, nil
}
