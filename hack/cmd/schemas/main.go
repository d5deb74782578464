// Command schemas derives the chart's values schema and the KCL schemas from the CRDs, so that both
// refuse what the API server would. Its argument is the artifacts folder.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

// kind is a custom resource's name, API version and spec.
type kind struct {
	name, apiVersion string
	spec             schema
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: schemas ARTIFACTS")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(artifacts string) error {
	chart := filepath.Join(artifacts, "chart")
	var kinds []kind
	for _, plural := range []string{"users", "groups"} {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := read(filepath.Join(chart, "files", "crds", "admin.kuberoster.io_"+plural+".yaml"), &crd); err != nil {
			return err
		}
		version := crd.Spec.Versions[0]
		kinds = append(kinds, kind{crd.Spec.Names.Kind, crd.Spec.Group + "/" + version.Name, version.Schema.OpenAPIV3Schema.Properties["spec"]})
	}
	if err := writeValuesSchema(chart, kinds); err != nil {
		return err
	}
	source, err := kclSchemas(kinds)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(artifacts, "kcl", "api", "schemas.k"), []byte(source), 0o644)
}

func read[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func writeValuesSchema(chart string, kinds []kind) error {
	var document map[string]json.RawMessage
	if err := read(filepath.Join(chart, "values.schema.yaml"), &document); err != nil {
		return err
	}
	definitions := map[string]schema{}
	for _, k := range kinds {
		definitions[k.name+"Spec"] = closed(k.spec)
	}
	var err error
	if document["definitions"], err = json.Marshal(definitions); err != nil {
		return err
	}
	document["$comment"] = json.RawMessage(`"Code generated from values.schema.yaml and the CRDs by make generate. DO NOT EDIT."`)
	data, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(chart, "values.schema.json"), append(data, '\n'), 0o644)
}

// closed returns plain JSON Schema that refuses unknown fields. The API server would drop a misspelt
// expiresAt with only a warning, and the access would never end.
func closed(s schema) schema {
	s = *s.DeepCopy()
	s.Description, s.Default = "", nil
	s.XValidations, s.XListType, s.XListMapKeys, s.XMapType = nil, nil, nil, nil
	for name, property := range s.Properties {
		s.Properties[name] = closed(property)
	}
	if len(s.Properties) > 0 {
		s.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: false}
	}
	if s.Items != nil {
		*s.Items.Schema = closed(*s.Items.Schema)
	}
	return s
}
