package control_test

import (
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestAFolderIsInTheMetricsAndOnThePage(t *testing.T) {
	const markup = "<b>orders</b>.csv"
	s := serve(t, posed{launcher.Status{Ready: true, Watches: []launcher.WatchStatus{{
		Name: "files", State: launcher.StateRunning, Ready: true, Since: time.Now(), Partitions: []launcher.PartitionStatus{},
		Failures: []launcher.Failure{{Time: time.Now(), Topic: markup, Reason: "line 2: bad", Outcome: "rejected", Attempts: 3, Code: 8}},
		Folder:   &launcher.FolderStatus{Pattern: strings.Repeat("/partners", 12) + "/*.csv", Done: 1200, Failed: 1, Waiting: 7, WaitingSeconds: 90},
	}}}}, "")
	_, metrics := s.send("GET /metrics", headers{"Host": s.Addr()}, "")
	for name, value := range map[string]string{
		"files_done_total": "1200", "files_failed_total": "1", "files_waiting": "7", "files_waiting_seconds": "90", "standby": "0", "lag_seconds": "90",
	} {
		if want := "kafka_adapter_" + name + `{watch="files"} ` + value + "\n"; !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	t.Run("page", func(t *testing.T) {
		kafkatest.NeedReal(t) // the suite that has a browser
		b := browse(t, s)
		b.await("#watch-files .folder", "7 files waiting, the oldest for 1.5 min")
		b.await("#watch-files .folder", "1,200 files done · 1 failed")
		b.await("#watch-files .lag", "files")
		b.click("#watch-files .failures summary")
		b.await("#watch-files .failures li", markup)
		b.checkLayouts("folder")
	})
}
