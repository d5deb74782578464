package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// celInKCL translates each CEL rule of the CRDs; FIELD stands for the field that carries the rule. A rule
// that is new or changed stops generation until it is translated here.
var celInKCL = map[string]string{
	`self >= 0`: `FIELD >= 0`,
	`has(self.role) != has(self.clusterRole)`: `_has(role) != _has(clusterRole)`,

	`has(self.clusterWide) && self.clusterWide ? !has(self.namespaces) && !has(self.namespaceSelector) && !has(self.role) : has(self.namespaces) != has(self.namespaceSelector)`: `(not (_has(namespaces) or _has(namespaceSelector) or _has(role)) if clusterWide else _has(namespaces) != _has(namespaceSelector))`,

	`(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && self.matchExpressions.exists(e, e.operator == 'In' || e.operator == 'Exists'))`: `matchLabels or matchExpressions and any e in matchExpressions {e.operator in ["In", "Exists"]}`,

	`self.all(k, size(k) <= 317 && k.matches('^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'))`: `all k in FIELD {_size(k) <= 317 and regex.match(k, r"^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$")}`,

	`(self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values) > 0)`: `(operator in ["In", "NotIn"]) == bool(values)`,

	`has(self.email) || has(self.subject) || has(self.claims)`: `_has(email) or _has(subject) or _has(claims)`,

	`!self.startsWith('system:')`: `not FIELD.startswith("system:")`,
}

// schemaNames has the schemas that are not named after their field.
var schemaNames = map[string]string{"groups": "Membership", "identities": "Identity", "matchExpressions": "LabelRequirement", "requests": "RequestRules"}

// check is a KCL condition and what to say when it fails.
type check struct{ condition, message string }

// kclWriter collects the source of each schema by name.
type kclWriter struct {
	schemas map[string]string
	err     error
}

// kclSchemas returns KCL schemas with the CRDs' types and rules. It leaves out their defaults: a written
// "isActive: true" would undo a suspension at the next apply.
func kclSchemas(kinds []kind) (string, error) {
	w := &kclWriter{schemas: map[string]string{}}
	source := "# Code generated from the CRDs by make generate. DO NOT EDIT.\n\nimport regex\n"
	for _, k := range kinds {
		source += fmt.Sprintf("\nschema %[1]s:\n    apiVersion: %[2]q = %[2]q\n    kind: %[1]q = %[1]q\n    metadata: Metadata\n    spec?: %[3]s\n",
			k.name, k.apiVersion, w.object(k.name+"Spec", k.spec))
	}
	for _, name := range slices.Sorted(maps.Keys(w.schemas)) {
		source += "\n" + w.schemas[name]
	}
	return source, w.err
}

func (w *kclWriter) fail(format string, args ...any) {
	w.err = errors.Join(w.err, fmt.Errorf(format, args...))
}

// object adds the schema of an object with fixed fields and returns its name.
func (w *kclWriter) object(name string, s schema) string {
	source, checks := "schema "+name+":\n", ""
	for _, field := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[field]
		mark, guard := "?", " if _has("+field+")"
		if slices.Contains(s.Required, field) {
			mark, guard = "", ""
		}
		for line := range strings.SplitSeq(property.Description, "\n") {
			source += "    # " + line + "\n"
		}
		source += fmt.Sprintf("    %s%s: %s\n", field, mark, w.typeOf(field, property))
		for _, c := range w.checks(field, property) {
			checks += fmt.Sprintf("        %s%s, %q\n", c.condition, guard, field+": "+c.message)
		}
	}
	for _, c := range w.rules("", s) {
		checks += fmt.Sprintf("        %s, %q\n", c.condition, c.message)
	}
	if checks != "" {
		source += "\n    check:\n" + checks
	}
	if earlier, ok := w.schemas[name]; ok && earlier != source {
		w.fail("two different schemas are named %s: add one to schemaNames", name)
	}
	w.schemas[name] = source
	return name
}

func (w *kclWriter) typeOf(field string, s schema) string {
	switch {
	case len(s.Enum) > 0:
		var values []string
		for _, value := range s.Enum {
			values = append(values, string(value.Raw))
		}
		return strings.Join(values, " | ")
	case s.Items != nil:
		return "[" + w.typeOf(field, *s.Items.Schema) + "]"
	case s.AdditionalProperties != nil:
		return "{str:" + w.typeOf(field, *s.AdditionalProperties.Schema) + "}"
	case s.Type == "object":
		return w.object(cmp.Or(schemaNames[field], strings.ToUpper(field[:1])+strings.TrimSuffix(field[1:], "s")), s)
	}
	name, ok := map[string]string{"string": "str", "integer": "int", "boolean": "bool"}[s.Type]
	if !ok {
		w.fail("%s: no KCL type for %q", field, s.Type)
	}
	return name
}

// checks returns what must hold of a value, unless a schema of its own or its type says so already.
func (w *kclWriter) checks(value string, s schema) []check {
	if len(s.Properties) > 0 || len(s.Enum) > 0 {
		return nil
	}
	var checks []check
	limit := func(bound *int64, condition, message string) {
		if bound != nil {
			checks = append(checks, check{fmt.Sprintf(condition, value, *bound), fmt.Sprintf(message, *bound)})
		}
	}
	limit(s.MinLength, "_size(%s) >= %d", "needs %d or more characters")
	limit(s.MaxLength, "_size(%s) <= %d", "has over %d characters")
	limit(cmp.Or(s.MinItems, s.MinProperties), "len(%s) >= %d", "needs %d or more entries")
	limit(cmp.Or(s.MaxItems, s.MaxProperties), "len(%s) <= %d", "has over %d entries")
	limit(whole(s.Minimum), "%s >= %d", "is under %d")
	limit(whole(s.Maximum), "%s <= %d", "is over %d")
	if s.Pattern != "" {
		match := check{fmt.Sprintf(`regex.match(%s, r"%s")`, value, s.Pattern), "must match " + s.Pattern}
		if s.Format == "date-time" {
			match = check{match.condition + " and _onCalendar(" + value + ")", "must be a time such as 2030-01-01T00:00:00Z"}
		}
		checks = append(checks, match)
	}
	if keys := s.XListMapKeys; len(keys) > 0 {
		checks = append(checks, check{
			fmt.Sprintf(`isunique([e.%s for e in %s])`, strings.Join(keys, ` + "/" + e.`), value),
			"two entries have the same " + strings.Join(keys, " and "),
		})
	}
	each := func(variables string, element *schema) {
		for _, c := range w.checks("v", *element) {
			checks = append(checks, check{fmt.Sprintf("all %s in %s {%s}", variables, value, c.condition), "an entry " + c.message})
		}
	}
	if s.Items != nil {
		each("v", s.Items.Schema)
	}
	if s.AdditionalProperties != nil {
		each("_, v", s.AdditionalProperties.Schema)
	}
	return append(checks, w.rules(value, s)...)
}

func (w *kclWriter) rules(field string, s schema) []check {
	var checks []check
	for _, rule := range s.XValidations {
		condition, ok := celInKCL[rule.Rule]
		if !ok {
			w.fail("translate this CEL rule in hack/cmd/schemas/kcl.go: %s", rule.Rule)
		}
		checks = append(checks, check{strings.ReplaceAll(condition, "FIELD", field), rule.Message})
	}
	return checks
}

func whole(number *float64) *int64 {
	if number == nil {
		return nil
	}
	return new(int64(*number))
}
