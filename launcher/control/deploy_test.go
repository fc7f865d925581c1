package control_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

var deploy = filepath.Join("..", "..", "packaging", "deploy")

func sampleMetrics(t *testing.T) string {
	return serve(t, posed{status: launcher.Status{Watches: []launcher.WatchStatus{{
		Name: "w", State: launcher.StateRunning, Ready: true,
		RunTimes:   launcher.Histogram{Buckets: []launcher.Bucket{{UpToSeconds: 1}}},
		Partitions: []launcher.PartitionStatus{{Topic: "orders"}}, Tables: []launcher.TableStatus{{Name: "customers"}},
		CatchUp: &launcher.CatchUpStatus{}, Folder: &launcher.FolderStatus{},
	}}}}, "").ok("GET /metrics")
}

func TestTheAlertsAndTheDashboardNameMetricsThatExist(t *testing.T) {
	t.Parallel()
	metrics := sampleMetrics(t)
	for _, file := range []string{"alerts.yaml", "dashboard.json"} {
		text, err := os.ReadFile(filepath.Join(deploy, file))
		must(t, err)
		names := regexp.MustCompile(`kafka_adapter_\w+`).FindAllString(string(text), -1)
		if len(names) == 0 || filepath.Ext(file) == ".json" && !json.Valid(text) {
			t.Errorf("%s is damaged", file)
		}
		for _, name := range names {
			if !strings.Contains(metrics, "\n"+name+"{") {
				t.Errorf("%s names %s, which is not served", file, name)
			}
		}
	}
}

func TestPromtoolAcceptsTheAlertsAndTheMetrics(t *testing.T) {
	kafkatest.NeedReal(t) // the suite that may need other programs
	t.Parallel()
	for _, args := range [][]string{{"check", "rules", filepath.Join(deploy, "alerts.yaml")}, {"check", "metrics"}} {
		promtool := kafkatest.Command(t, "promtool", args...)
		promtool.Stdin = strings.NewReader(sampleMetrics(t))
		if printed, err := promtool.CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, printed)
		}
	}
}
