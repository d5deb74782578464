package importer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer"
)

var sizes = []int{1000, 10_000, 100_000}

func asWorkbook(b *testing.B, list string) string {
	file := excelize.NewFile()
	defer file.Close()
	for i, line := range strings.Split(strings.TrimSpace(list), "\n") {
		cells := strings.Split(line, ",")
		harness.Must(b, file.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &cells))
	}
	buffer, err := file.WriteToBuffer()
	harness.Must(b, err)
	return buffer.String()
}

// BenchmarkRead times the whole plugin, from its start until it has checked the file.
func BenchmarkRead(b *testing.B) {
	for _, format := range []string{"csv", "xlsx"} {
		for _, size := range sizes {
			b.Run(fmt.Sprintf("%s/rows=%d", format, size), func(b *testing.B) {
				file := staff(size)
				if format == "xlsx" {
					file = asWorkbook(b, file)
				}
				_, err := plugin()
				harness.Must(b, err)
				for b.Loop() {
					run(b, fmt.Sprintf("Users: %d,", size), file, "--dry-run=client")
				}
			})
		}
	}
}

// fresh returns a new cluster whose caches are ready: until then a list is told to come back in a second.
func fresh(b *testing.B) *harness.Cluster {
	c := harness.New(b, controlplane.Options{})
	_, err := importer.List(b.Context(), c.Roster.AdminV1(), directory)
	harness.Must(b, err)
	_, err = c.Roster.AdminV1().MemberClusters(adminv1.SystemNamespace).List(b.Context(), metav1.ListOptions{})
	harness.Must(b, err)
	return c
}

// BenchmarkWrite times the whole plugin against a writer that creates the same Users, ready in memory,
// with 32 parallel requests. Each has a new cluster with no controller. Then it times a sync of the same file.
func BenchmarkWrite(b *testing.B) {
	for _, size := range sizes {
		b.Run(fmt.Sprintf("rows=%d", size), func(b *testing.B) {
			file := staff(size)
			content, err := importer.Read(strings.NewReader(file), importer.ReadOptions{})
			harness.Must(b, err)
			objects := importer.NewPlan(content, importer.Existing{}, importer.Rules{Namespace: directory}).Objects()
			_, err = plugin()
			harness.Must(b, err)

			var bare, first, again time.Duration
			timed := func(total *time.Duration, work func()) {
				start := time.Now()
				work()
				*total += time.Since(start)
			}
			importInto := func(c *harness.Cluster, want string, flags ...string) {
				if out, err := command(b, c, file, flags...).CombinedOutput(); err != nil || !strings.Contains(string(out), fmt.Sprintf("%d %s", size, want)) {
					b.Fatalf("%v: %s", err, out)
				}
			}
			for b.Loop() {
				c := fresh(b)
				timed(&bare, func() {
					var writers errgroup.Group
					writers.SetLimit(32)
					for _, object := range objects {
						writers.Go(func() error {
							_, err := c.Roster.AdminV1().Users(directory).Create(b.Context(), object.(*adminv1.User), metav1.CreateOptions{})
							return err
						})
					}
					harness.Must(b, writers.Wait())
				})
				c.Stop()

				c = fresh(b)
				timed(&first, func() { importInto(c, "created") })
				timed(&again, func() { importInto(c, "unchanged", "--sync") })
				c.Stop()
			}
			b.ReportMetric(0, "ns/op") // It would count the clusters' start.
			b.ReportMetric(bare.Seconds()/float64(b.N), "bare-s")
			b.ReportMetric(first.Seconds()/float64(b.N), "import-s")
			b.ReportMetric(first.Seconds()/bare.Seconds(), "import/bare")
			b.ReportMetric(again.Seconds()/float64(b.N), "sync-s")
		})
	}
}
