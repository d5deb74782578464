//go:build linux

package importer

import (
	"archive/zip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/kuberoster/roster/hack/harness"
)

func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func wideWorkbook(b *testing.B) string {
	file := excelize.NewFile()
	defer file.Close()
	sheet, err := file.NewStreamWriter("Sheet1")
	harness.Must(b, err)
	row := make([]any, 1024)
	for i := range 100_001 {
		if row[0], row[1023] = fmt.Sprint("p", i), "x"; i == 0 {
			row[0] = "username"
		}
		harness.Must(b, sheet.SetRow(fmt.Sprint("A", i+1), row))
	}
	harness.Must(b, sheet.Flush())
	buffer, err := file.WriteToBuffer()
	harness.Must(b, err)
	return buffer.String()
}

// fullWorkbook unpacks to nearly the limit. It has 100,000 people, and two cells that are merged. The text of
// each other cell has the given width, and is either in the cell or in the workbook's table of texts.
func fullWorkbook(b *testing.B, columns, width int, shared bool) string {
	var sheet, texts strings.Builder
	count := 0
	cell := func(text string) {
		if !shared {
			fmt.Fprintf(&sheet, `<c t="inlineStr"><is><t>%s</t></is></c>`, text)
			return
		}
		fmt.Fprintf(&sheet, `<c t="s"><v>%d</v></c>`, count)
		fmt.Fprintf(&texts, `<si><t>%s</t></si>`, text)
		count++
	}
	for row := range 100_001 {
		fmt.Fprintf(&sheet, `<row r="%d">`, row+1)
		if row == 0 {
			cell("username")
		} else {
			cell(fmt.Sprint("p", row))
		}
		for column := range columns {
			cell(fmt.Sprintf("x%0*d", width-1, row*columns+column))
		}
		sheet.WriteString("</row>")
	}
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for name, content := range map[string]string{
		"xl/workbook.xml":            `<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="a" sheetId="1" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/worksheets/sheet1.xml":   `<worksheet><sheetData>` + sheet.String() + `</sheetData><mergeCells><mergeCell ref="B2:B3"/></mergeCells></worksheet>`,
		"xl/sharedStrings.xml":       "<sst>" + texts.String() + "</sst>",
	} {
		part, err := archive.Create(name)
		harness.Must(b, err)
		_, err = io.WriteString(part, content)
		harness.Must(b, err)
	}
	harness.Must(b, archive.Close())
	return out.String()
}

// peakMiB follows a process until it ends. Its rusage would count the parent's memory too.
func peakMiB(pid int) float64 {
	for peak := 0.0; ; time.Sleep(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			return peak / 1024
		}
		_, _ = fmt.Sscan(rest, &peak)
	}
}

// BenchmarkMemory reports the plugin's peak memory for files near the limits.
func BenchmarkMemory(b *testing.B) {
	const item = "- apiVersion: klum.cattle.io/v1alpha1\n  kind: User\n  metadata:\n    name: p%d\n    labels:\n      team: web\n  spec:\n    roles:\n"
	roles := strings.Repeat("    - clusterRole: edit\n      namespace: shop\n", 5)
	for name, file := range map[string]func(*testing.B) string{
		"xlsx-column-1024": wideWorkbook,
		"xlsx-full-shared": func(b *testing.B) string { return fullWorkbook(b, 46, 12, true) },
		"xlsx-full-inline": func(b *testing.B) string { return fullWorkbook(b, 4, 600, false) },
		"xlsx-8-columns":   func(b *testing.B) string { return asWorkbook(b, staff(100_000)) },
		"csv-column-1024": func(*testing.B) string {
			return "username" + strings.Repeat(",", 1023) + "x\n" + repeat(64_000, "p%d"+strings.Repeat(",", 1023)+"x\n")
		},
		"csv-all-filled": func(*testing.B) string {
			return "username" + strings.Repeat(",x", 1023) + "\n" + repeat(32_000, "p%d"+strings.Repeat(",x", 1023)+"\n")
		},
		"yaml-list-35MiB": func(*testing.B) string {
			return "apiVersion: v1\nitems:\n" + repeat(100_000, item+roles) + "kind: List\n"
		},
	} {
		b.Run(name, func(b *testing.B) {
			content := file(b)
			for b.Loop() {
				cmd := command(b, cluster, content, "--dry-run=client")
				harness.Must(b, cmd.Start())
				b.ReportMetric(peakMiB(cmd.Process.Pid), "peak-MiB")
				harness.Must(b, cmd.Wait())
				b.ReportMetric(float64(len(content))/(1<<20), "file-MiB")
			}
		})
	}
}
