package report_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/review/report"
)

func FuzzJSONAndYAMLReadBack(f *testing.F) {
	for i, text := range []string{"", "plain", "null", `a": "b`, `\": {`, `x\`, "{", "],", "# - :", "a\n  b\t", "\x1b\x7f\u0085\u2028\ufeff\ufffe\uffff李 😀"} {
		f.Add(text, uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, count uint8) {
		if !utf8.ValidString(text) {
			return // The API server stores no such text.
		}
		path := access.Path{text, text}
		holder := &review.Holder{
			ID: text, Nickname: text, Groups: []string{text}, PassedOver: []review.PassedOver{{Why: text, Path: path}},
			Access: []review.Entry{{Role: text, Path: &path}, {Reason: text, Flags: review.Flags{NeverEnds: true}}},
		}
		holders := []*review.Holder{holder, {ID: "nobody"}, holder}[:count%4]
		written := report.Report{Cluster: text, Notes: []string{text}, Holders: slices.Values(holders)}
		var asJSON, asYAML bytes.Buffer
		if err := written.WriteJSON(&asJSON); err != nil {
			t.Fatal(err)
		}
		if err := written.WriteYAML(&asYAML); err != nil {
			t.Fatal(err)
		}
		var fromJSON, fromYAML report.Report
		if err := json.Unmarshal(asJSON.Bytes(), &fromJSON); err != nil {
			t.Fatalf("%v in:\n%s", err, &asJSON)
		}
		if err := yaml.UnmarshalStrict(asYAML.Bytes(), &fromYAML); err != nil {
			t.Fatalf("%v in:\n%s", err, &asYAML)
		}
		written.Subjects, written.Holders = holders, nil
		for _, read := range []report.Report{fromJSON, fromYAML} {
			if diff := cmp.Diff(written, read, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s\n%s", diff, &asYAML)
			}
		}
	})
}
