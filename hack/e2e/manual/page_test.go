//go:build tools

package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// manual has the README and the pages under docs, by their paths from the top of the checkout.
type manual map[string]*page

type page struct {
	// prose is all that is outside the fenced blocks.
	prose    string
	examples []*example
}

// example is a block of commands, or a manifest of Roster's with the command that applies it.
type example struct {
	script string
	// shown is the output that the page promises. In it, "..." stands for any text.
	shown string
	run   atomic.Bool
}

var fenced = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$(?:\n\n```text\n(.*?)^```$)?")

func readManual(t *testing.T) manual {
	checkout, m := os.DirFS(controlplane.Root()), manual{}
	read := func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".md" {
			return err
		}
		text, err := fs.ReadFile(checkout, name)
		m[name] = parse(string(text))
		return err
	}
	harness.Must(t, fs.WalkDir(checkout, "README.md", read))
	harness.Must(t, fs.WalkDir(checkout, "docs", read))
	return m
}

func parse(text string) *page {
	p := &page{prose: fenced.ReplaceAllString(text, "")}
	for _, block := range fenced.FindAllStringSubmatch(text, -1) {
		indent, language, e := block[1], block[2], &example{shown: block[4]}
		for line := range strings.Lines(block[3]) {
			line = strings.TrimPrefix(line, indent)
			if command, prompted := strings.CutPrefix(line, "$ "); prompted || language != "console" {
				e.script += command
			} else {
				e.shown += line
			}
		}
		switch {
		case language == "yaml" && strings.HasPrefix(e.script, "apiVersion: admin.kuberoster.io/"):
			e.script = "kubectl apply -f - <<'EOF'\n" + e.script + "EOF\n"
		case !slices.Contains([]string{"sh", "bash", "shell", "console"}, language):
			continue
		}
		p.examples = append(p.examples, e)
	}
	return p
}

// omit takes out the lines that start with a prefix, and reports whether there were any.
func (m manual) omit(prefix string) (found bool) {
	line := regexp.MustCompile("(?m)^" + regexp.QuoteMeta(prefix) + `(.*\\\n)*.*\n`)
	for _, p := range m {
		for _, e := range p.examples {
			found = found || line.MatchString(e.script)
			e.script = line.ReplaceAllString(e.script, "")
		}
		p.examples = slices.DeleteFunc(p.examples, func(e *example) bool { return strings.TrimSpace(e.script) == "" })
	}
	return found
}
