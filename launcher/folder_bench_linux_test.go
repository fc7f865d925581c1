package launcher_test

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/test/kafkatest"
)

const shipmentsMap = `
inputs: [{name: row, file: "inbox/*.csv", format: csv, done: archive, settle: 0s}]
outputs: [{kafka: "-SRV $SRV -TP $OUT -TID $GROUP", format: json, key: row.value.id, rule: row.value}]`

// BenchmarkFolder takes CSV files to a topic under -TID, in a launcher of its own.
// Each row has about 1 kB. The large file needs 3 GB of disk, with its spool and the broker's copy.
func BenchmarkFolder(b *testing.B) {
	for _, c := range []struct {
		name        string
		files, rows int
	}{{"1000-files", 1000, 10}, {"10000-files", 10_000, 10}, {"1GB-file", 1, 1_000_000}} {
		b.Run(c.name, func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				in := newInbox(rigOn(b, kafkatest.Real(b), 1), "")
				in.write("map.yaml", in.expand(shipmentsMap))
				for file := range c.files {
					writeShipments(b, in.path(fmt.Sprintf("inbox/%05d.csv", file)), c.rows)
				}
				b.StartTimer()
				began, p := time.Now(), in.spawn("launch", in.path("launcher.yaml"))
				for last := fmt.Sprintf("archive/%05d.csv", c.files-1); len(in.glob(last)) == 0; time.Sleep(5 * time.Millisecond) {
					if time.Since(began) > 15*time.Minute {
						b.Fatal("the files were not taken")
					}
				}
				b.StopTimer()
				b.ReportMetric(float64(c.files)/time.Since(began).Seconds(), "files/s")
				b.ReportMetric(p.peakMegabytes(b), "peak-MB")
				if archived, end := len(in.glob("archive/*")), in.Ends(b, in.out)[0]; archived != c.files || end < int64(c.files*c.rows) {
					b.Fatalf("%d files are archived, and the topic ends at %d", archived, end)
				}
			}
		})
	}
}

func writeShipments(b *testing.B, path string, rows int) {
	file, err := os.Create(path)
	must(b, err)
	out, remarks := bufio.NewWriter(file), strings.Repeat("keep dry ", 109)
	fmt.Fprintln(out, "id,weight,remarks")
	for row := range rows {
		fmt.Fprintf(out, "S-%09d,%d.50,%s\n", row, 1000+row%9000, remarks)
	}
	must(b, out.Flush())
	must(b, file.Close())
}
