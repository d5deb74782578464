package cli

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/pkg/safetext"
)

func TestEncodeKeepsTextAsText(t *testing.T) {
	for _, text := range []string{
		"爱丽丝 😀 <&>", "no", "a\nb: c\n---\n", "\x1b[2J\x00", "a\x7fb", "\u009b2J", "a\u0085b", "a\u202egpj", "a\u2028b", "a\n\u2066b",
		"\ufeffa\ufeff\ufffe\uffff", `\u202e \0 \\u0000`, "\\\u202e", strings.Repeat("long  \u202e line ", 20),
	} {
		for _, format := range []string{FormatJSON, FormatYAML} {
			var out strings.Builder
			if err := Encode(&out, format, []string{text}); err != nil {
				t.Errorf("%q as %s: %v", text, format, err)
			}
			if document := out.String(); safetext.Lines(document) != document {
				t.Errorf("%q as %s is not safe in a terminal: %q", text, format, document)
			}
			var back []string
			if err := yaml.Unmarshal([]byte(out.String()), &back); format == FormatYAML && (len(back) != 1 || back[0] != text) {
				t.Errorf("%q reads back as %q: %v", text, back, err)
			}
		}
	}
}
