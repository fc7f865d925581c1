package control_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestRunNowRunsAScheduleAndTheMetricsShowIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "m.yaml")
	must(t, os.WriteFile(path, []byte(`outputs: [{file: out.txt, format: text, append: true, rule: '"ran"'}]`), 0o600))
	m, err := launcher.LoadMap(path, "", nil)
	must(t, err)
	s := serve(t, launch(t, launcher.Watch{Name: "w", Map: m, Schedule: "0 0 29 2 *", OffsetFile: filepath.Join(dir, "time.json")}), token)
	const last, next = `schedule_last_timestamp_seconds{watch="w"}`, `schedule_next_timestamp_seconds{watch="w"}`
	s.awaitMetrics(map[string]float64{`partitions{watch="w"}`: 1, next: float64(s.watch(0).Schedule.Next.Unix())})
	if _, found := s.metrics()[last]; found {
		t.Error("there is a last time before any has run")
	}
	for route, want := range map[string]int{"/run-now": http.StatusBadRequest, "/run-now?watch=other": http.StatusNotFound} {
		if code, text := s.send("POST "+route, headers{"Authorization": "Bearer " + token}, ""); code != want {
			t.Errorf("%s: %d %s", route, code, text)
		}
	}

	verb := kafkatest.Command(t, kafkatest.Binary(t), "run-now", "w", "--address", s.Addr())
	verb.Env = append(verb.Environ(), "KAFKA_ADAPTER_TOKEN="+token)
	if said, err := verb.CombinedOutput(); err != nil || !strings.Contains(string(said), "asked for a run") {
		t.Fatalf("run-now: %v: %s", err, said)
	}
	kafkatest.Eventually(t, "the run", func() bool { return !s.watch(0).Schedule.Last.IsZero() })
	s.awaitMetrics(map[string]float64{last: float64(s.watch(0).Schedule.Last.UnixMilli()) / 1000})
	written, err := os.ReadFile(filepath.Join(dir, "out.txt"))
	must(t, err)
	if string(written) != "ran\n" {
		t.Errorf("the output is %q", written)
	}
}
