package importer

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/kuberoster/roster/pkg/cli/importer/table"
)

func TestALongListIsReadItemByItem(t *testing.T) {
	const count = 1100
	item := "- apiVersion: klum.cattle.io/v1alpha1\n  kind: User\n\n# a comment\n  metadata:\n    name: u%d\n    annotations:\n      note: |\n        - " +
		strings.Repeat("x", 2000) + "\n  spec:\n    clusterRoles:\n    - view\n"
	var items strings.Builder
	var want []string
	for i := range count {
		fmt.Fprintf(&items, item, i)
		want = append(want, fmt.Sprintf("u%d|view everywhere", i))
	}
	indented := "  " + strings.ReplaceAll(strings.TrimSpace(items.String()), "\n", "\n  ")
	for _, file := range []string{"apiVersion: v1\nitems:\n" + items.String() + "kind: List\n", "---\napiVersion: v1\nkind: List\nitems:\n" + indented} {
		wantObjects(t, read(t, file, ReadOptions{}), want...)
	}
	wantRefusal(t, "apiVersion: v1\nkind: List\nitems:\n"+items.String()+"- [\n", ReadOptions{}, "item 1101")
	wantRefusal(t, "apiVersion: v1\nkind: List\nother:\n"+items.String(), ReadOptions{}, "2 MiB of YAML")
}

func TestEmptyCellsTakeNoMemory(t *testing.T) {
	const rows = 2000
	file := "username\n" + strings.Repeat("jo"+strings.Repeat(",", 1023)+"x\n", rows)
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	wide := must(table.ReadText(file, func(cells []string) int { return strings.Count(cells[0], "username") }))
	if each := (heap() - before) / rows; each > 1000 || wide.Rows[rows-1].Cell(1023) != "x" {
		t.Errorf("a row of two values takes %d bytes", each)
	}
	runtime.KeepAlive(file)
}
