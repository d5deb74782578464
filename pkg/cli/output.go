package cli

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/pkg/safetext"
)

// The formats of -o that several commands take.
const (
	FormatTable = "table"
	FormatJSON  = "json"
	FormatYAML  = "yaml"
	FormatName  = "name"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("choose one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

func addChoice(cmd *cobra.Command, value *string, name, shorthand, usage string, allowed []string) {
	cmd.Flags().VarP(choice{value, allowed}, name, shorthand, usage)
	CompleteFlag(cmd, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// AddOutputFlag adds -o. What format holds is the default.
func AddOutputFlag(cmd *cobra.Command, format *string, allowed ...string) {
	addChoice(cmd, format, "output", "o", "Output format: "+strings.Join(allowed, ", "), allowed)
}

// Encode writes a value as FormatJSON or FormatYAML.
func Encode(out io.Writer, format string, value any) error {
	var document strings.Builder
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	text := safetext.JSON(document.String())
	if format == FormatYAML {
		var err error
		if text, err = toYAML(text); err != nil {
			return err
		}
	}
	_, err := io.WriteString(out, text)
	return err
}

// toYAML keeps a JSON document's \u escapes. The converter would write some of those characters raw, and
// it refuses to read three more. A NUL makes it put a string in double quotes, where escapes count, and
// the random mark after it tells that NUL from people's text.
func toYAML(document string) (string, error) {
	mark := rand.Text()
	escape := `\u0000` + mark
	hide := strings.NewReplacer(`\\`, `\\`, `\u`, escape, "\ufeff", escape+"feff", "\ufffe", escape+"fffe", "\uffff", escape+"ffff")
	converted, err := yaml.JSONToYAML([]byte(hide.Replace(document)))
	return strings.ReplaceAll(string(converted), `\0`+mark, `\u`), err
}

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// MakePrivate closes to others the file that "> FILE" has just made. Some file systems have no such
// thing, and the file is the caller's choice, so a failure is no error.
func MakePrivate(out io.Writer) {
	if file, ok := out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			_ = file.Chmod(0o600)
		}
	}
}
