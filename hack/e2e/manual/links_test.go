//go:build tools

package manual

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
)

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func (p *page) hasAnchor(anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(p.prose, -1), func(found []string) bool {
		return anchor == strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-")
	})
}

func TestLinks(t *testing.T) {
	m := readManual(t)
	for name, p := range m {
		for _, found := range link.FindAllStringSubmatch(p.prose, -1) {
			target, anchor := name, found[2]
			if found[1] != "" {
				target = path.Join(path.Dir(name), found[1])
			}
			if _, err := os.Stat(filepath.Join(controlplane.Root(), target)); err != nil {
				t.Errorf("%s links to %s: %v", name, target, err)
			} else if to := m[target]; to != nil && anchor != "" && !to.hasAnchor(anchor) {
				t.Errorf("%s links to %s#%s, which has no such heading", name, target, anchor)
			}
		}
		if name != "README.md" && !strings.Contains(m["README.md"].prose, "("+name+")") {
			t.Errorf("the README's table of pages lacks %s", name)
		}
	}
}
