package limits

import (
	"os"
	"path/filepath"
	"slices"

	"kafka-adapter/internal/test/kafkatest"
)

func (d *desk) succeeds(script string) {
	d.t.Helper()
	kafkatest.Output(d.t, d.command("sh", "-ec", script))
}

// holds checks what a topic has committed.
func (d *desk) holds(topic string, values ...string) {
	d.t.Helper()
	d.broker.Settle(d.t)
	if got := kafkatest.Values(d.broker.ReadAll(d.t, topic)); !slices.Equal(got, values) {
		d.t.Errorf("the topic holds %d messages, which are not the %d wanted", len(got), len(values))
	}
}

// committedNothing is about the group $IN on the topic $IN.
func (d *desk) committedNothing() {
	d.t.Helper()
	if offset := d.broker.Committed(d.t, d.in, d.in)[0]; offset != 0 {
		d.t.Errorf("the group's offset has moved to %d", offset)
	}
}

// leavesOnly checks the working folder for other files, and the temporary folder for any.
func (d *desk) leavesOnly(names ...string) {
	d.t.Helper()
	for dir, allowed := range map[string][]string{d.dir: names, d.tmp: nil} {
		entries, err := os.ReadDir(dir)
		must(d.t, err)
		for _, entry := range entries {
			if !slices.Contains(allowed, entry.Name()) {
				d.t.Errorf("%s is left behind", filepath.Join(dir, entry.Name()))
			}
		}
	}
}

func (d *desk) outputIs(want string) {
	d.t.Helper()
	got, err := os.ReadFile(filepath.Join(d.dir, "output"))
	if err != nil || string(got) != want {
		d.t.Errorf("the file output has %d bytes, which are not the %d wanted (%v)", len(got), len(want), err)
	}
}
