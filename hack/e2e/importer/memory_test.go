//go:build linux

package importer

import (
	"fmt"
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
