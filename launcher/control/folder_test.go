package control_test

import (
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestAFolderIsInTheMetricsAndOnThePage(t *testing.T) {
	t.Parallel()
	const markup = "<b>orders</b>.csv"
	s := serve(t, posed{launcher.Status{Ready: true, Watches: []launcher.WatchStatus{{
		Name: "files", State: launcher.StateRunning, Ready: true, Since: time.Now(), Partitions: []launcher.PartitionStatus{},
		RunTimes: launcher.Histogram{Buckets: []launcher.Bucket{{UpToSeconds: 1}}},
		Failures: []launcher.Failure{{Time: time.Now(), Topic: markup, Reason: "line 2: bad", Outcome: "rejected", Attempts: 3, Code: 8}},
		Folder: &launcher.FolderStatus{
			Pattern: strings.Repeat("/partners", 12) + "/*.csv", Done: 1200, Failed: 1, Empty: 2, Waiting: 7, WaitingSeconds: 90,
			PassedOver: 1, PassedOverReasons: markup + ": it is a link or a device",
		},
	}}}}, "")
	s.awaitMetrics(map[string]float64{
		`files_done_total{watch="files"}`: 1200, `files_failed_total{watch="files"}`: 1, `files_empty_total{watch="files"}`: 2, `standby{watch="files"}`: 0,
		`files_waiting{watch="files"}`: 7, `files_waiting_seconds{watch="files"}`: 90, `lag_seconds{watch="files"}`: 90,
	})
	if !kafkatest.IsReal() {
		return
	}
	b := browse(t, s)
	b.await("#watch-files .folder", "7 files waiting, the oldest for 1.5 min")
	b.await("#watch-files .folder", "1,200 files done · 1 failed · 2 without a record · 1 passed over: "+markup)
	b.await("#watch-files .lag", "files")
	b.click("#watch-files .failures summary")
	b.await("#watch-files .failures li", markup)
	b.checkLayouts("folder")
}
