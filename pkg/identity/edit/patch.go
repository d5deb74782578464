package edit

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// patch is a JSON patch that touches only what differs. An update would erase the fields that this
// program does not know, and would respell other owners' dates and so take them over. An apply would
// drop the grant that the last one added.
type patch struct {
	operations []operation
	// fields are the parts of spec that the operations touch.
	fields []field
}

type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// field is a key of spec, and for a list the name of one entry.
type field struct{ key, entry string }

type members map[string]json.RawMessage

// entryKey tells apart the entries of a list. Only external subjects have a kind.
type entryKey struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// editable is the part of an object that an edit may change.
type editable struct {
	Metadata struct {
		Labels        json.RawMessage `json:"labels"`
		Annotations   json.RawMessage `json:"annotations"`
		ManagedFields json.RawMessage `json:"managedFields"`
	} `json:"metadata"`
	Spec members `json:"spec"`
}

func diff(before, after metav1.Object) (*patch, error) {
	var sides [2]editable
	for i, object := range []metav1.Object{before, after} {
		document, err := json.Marshal(object)
		if err == nil {
			err = json.Unmarshal(document, &sides[i])
		}
		if err != nil {
			return nil, err
		}
	}
	was, is, p := sides[0], sides[1], &patch{}
	p.value("/metadata/labels", was.Metadata.Labels, is.Metadata.Labels)
	p.value("/metadata/annotations", was.Metadata.Annotations, is.Metadata.Annotations)
	p.value("/metadata/managedFields", was.Metadata.ManagedFields, is.Metadata.ManagedFields)
	for _, key := range keys(was.Spec, is.Spec) {
		if bytes.Equal(was.Spec[key], is.Spec[key]) {
			continue
		}
		p.value("/spec/"+key, was.Spec[key], is.Spec[key])
		entries, names := named(was.Spec[key])
		if len(names) == 0 {
			p.fields = append(p.fields, field{key: key})
		}
		kept, keptNames := named(is.Spec[key])
		for i, name := range names {
			if j := slices.Index(keptNames, name); j < 0 || !bytes.Equal(entries[i], kept[j]) {
				p.fields = append(p.fields, field{key, name.Name})
			}
		}
	}
	return p, nil
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// value adds the operations that turn was into is. Either is nil where there is no such field.
func (p *patch) value(path string, was, is json.RawMessage) {
	if bytes.Equal(was, is) {
		return
	}
	var wasObject, isObject members
	wasEntries, wasNames := named(was)
	isEntries, isNames := named(is)
	switch {
	case is == nil:
		p.operations = append(p.operations, operation{Op: "remove", Path: path})
	case json.Unmarshal(was, &wasObject) == nil && json.Unmarshal(is, &isObject) == nil:
		for _, key := range keys(wasObject, isObject) {
			p.value(path+"/"+pointerEscapes.Replace(key), wasObject[key], isObject[key])
		}
	case len(wasNames) > 0 && len(isNames) > 0:
		// From the end, so that a removal moves no entry that is yet to be visited.
		for i, name := range slices.Backward(wasNames) {
			var kept json.RawMessage
			if j := slices.Index(isNames, name); j >= 0 {
				kept = isEntries[j]
			}
			p.value(path+"/"+strconv.Itoa(i), wasEntries[i], kept)
		}
		for i, name := range isNames {
			if !slices.Contains(wasNames, name) {
				p.value(path+"/-", nil, isEntries[i])
			}
		}
	default:
		p.operations = append(p.operations, operation{"add", path, is})
	}
}

// named returns the entries of a list and their keys, or nothing unless each entry has a name.
func named(list json.RawMessage) (entries []json.RawMessage, names []entryKey) {
	if json.Unmarshal(list, &entries) != nil || json.Unmarshal(list, &names) != nil || slices.Contains(names, entryKey{}) {
		return nil, nil
	}
	return entries, names
}

func keys(a, b members) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}

// Applied is a changed field that a tool applies from a manifest, and so will put back.
type Applied struct {
	Manager string
	// Field is for people: "grant dev", "the membership of web" or "spec.isActive".
	Field string
}

func applied(object metav1.Object, changed []field) []Applied {
	var found []Applied
	for _, entry := range object.GetManagedFields() {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil {
			continue
		}
		var owned fieldpath.Set
		if raw, err := entry.FieldsV1.MarshalJSON(); err != nil || owned.FromJSON(bytes.NewReader(raw)) != nil {
			continue
		}
		for _, f := range changed {
			if owned.Has(f.path()) {
				found = append(found, Applied{entry.Manager, f.String()})
			}
		}
	}
	return found
}

func (f field) path() fieldpath.Path {
	if f.entry == "" {
		return fieldpath.MakePathOrDie("spec", f.key)
	}
	return fieldpath.MakePathOrDie("spec", f.key, fieldpath.KeyByFields("name", f.entry))
}

func (f field) String() string {
	switch {
	case f.entry != "" && (f.key == "grants" || f.key == "remoteGrants"):
		return "grant " + f.entry
	case f.entry != "" && f.key == "groups":
		return "the membership of " + f.entry
	}
	return strings.TrimSpace("spec." + f.key + " " + f.entry)
}
