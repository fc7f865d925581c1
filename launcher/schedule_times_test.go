package launcher_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

const timesMap = `outputs: [{file: out.txt, format: text, append: true, rule: trigger.time.UnixMilli()}]`

// rewind makes a stopped watch's offset file older, as if the launcher had been down for so long.
func rewind(t *testing.T, path string, down time.Duration) {
	file, err := adapter.OpenFileStore(path)
	must(t, err)
	times, err := file.Load(kafkatest.Context(t), []adapter.Partition{{Topic: "schedule.done"}, {Topic: "schedule.next"}})
	must(t, err)
	for key, at := range times {
		at.Offset -= down.Milliseconds()
		times[key] = at
	}
	must(t, file.Save(kafkatest.Context(t), times))
	must(t, file.Close())
}

func TestOnlyTimesThatWereDueAreMadeUpFor(t *testing.T) {
	t.Parallel()
	const yearly, year = "@every 8760h", 8760 * time.Hour
	for former, want := range map[string]int{
		yearly:           5,
		"@every 17520h":  1, // it has missed some
		"@every 876000h": 0,
	} {
		d := desk{t, t.TempDir()}
		d.write("out.txt", "")
		w := d.watch(timesMap)
		w.Schedule, w.Missed = former, launcher.MissedAll
		l := start(t, w)
		l.awaitPartitions(1)
		l.stop()
		rewind(t, w.OffsetFile, 5*year)

		w.Schedule = yearly
		changed := time.Now().UnixMilli()
		for range 2 { // a restart makes no difference
			must(t, startWith(t, launcher.Options{UntilIdle: time.Millisecond}, w).wait())
		}
		past := 0
		for text := range strings.FieldsSeq(d.read("out.txt")) {
			at, err := strconv.ParseInt(text, 10, 64)
			must(t, err)
			if at <= changed {
				past++
			}
		}
		equal(t, "the runs after "+former, past, want)
	}
}

func TestUntilIdleEndsBesideAFrequentSchedule(t *testing.T) {
	t.Parallel()
	d := desk{t, t.TempDir()}
	w := d.watch(timesMap)
	w.Schedule = "@every 1s"
	must(t, startWith(t, launcher.Options{UntilIdle: 1500 * time.Millisecond}, w).wait())
	if runs := strings.Count(d.read("out.txt"), "\n"); runs == 0 {
		t.Error("no time has run")
	}
}

func TestAScheduleAndATopicCannotShareAnOffsetFile(t *testing.T) {
	t.Parallel()
	scheduled := desk{t, t.TempDir()}.watch(timesMap)
	reader := desk{t, t.TempDir()}.watch("inputs: [{kafka: -SRV localhost -TP a}]\noutputs: [{file: out.txt, append: true, format: text, rule: in1.value}]")
	reader.Name, reader.Schedule, reader.OffsetFile = "reader", "", scheduled.OffsetFile
	for _, watches := range [][]launcher.Watch{{scheduled, reader}, {reader, scheduled}} {
		_, err := launcher.New(launcher.Options{}, watches...)
		contains(t, fmt.Sprint(err), "in one file")
	}
}
