package launch_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/launch"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/testkit"
	"kafka-adapter/launcher"
)

const copyMap = `
inputs: [{name: order, kafka: "-SRV localhost -TP orders"}]
outputs: [{name: out, kafka: "-SRV localhost -TP copies", rule: order.value}]
`

const full = `
shutdown_timeout: 40s
resources: {group: billing, state: here}
watches:
  - name: billing
    map: maps/copy.yaml
    overrides: -IAKAFKA1 '-GID %group%' -OAKAFKA1 '-TID billing'
    workers: 4
    order: Key
    retry: {attempts: 5, backoff: 2s}
    offsets: kafka
    commit_interval: 1s
  - name: archive
    map: maps/copy.yaml
    workers: per-partition
    retry: {backoff: 0}
    offsets: {file: "%state%/offsets.json"}
`

func TestMain(m *testing.M) { testkit.Main(m) }

func load(t *testing.T, text string, options launch.Options) (file *launch.File, dir string, err error) {
	dir = t.TempDir()
	err = errors.Join(
		os.Mkdir(filepath.Join(dir, "maps"), 0o700),
		os.WriteFile(filepath.Join(dir, "maps", "copy.yaml"), []byte(copyMap), 0o600),
		os.WriteFile(filepath.Join(dir, "launcher.yaml"), []byte(text), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	file, err = launch.Load(filepath.Join(dir, "launcher.yaml"), options)
	return file, dir, err
}

func TestEveryKeyReachesItsWatch(t *testing.T) {
	for name, text := range map[string]string{"clean": full, "from Windows": "\ufeff" + strings.ReplaceAll(full, "\n", "\r\n")} {
		file, dir, err := load(t, text, launch.Options{Resources: commands.Resources{"state": "there"}})
		if err != nil {
			t.Fatal(name, err)
		}
		for i, want := range []launcher.Watch{
			{Name: "billing", Workers: 4, Order: launcher.ByKey, Retry: launcher.Retry{Attempts: 5, Backoff: 2 * time.Second}, CommitInterval: time.Second},
			{Name: "archive", Retry: launcher.Retry{Backoff: time.Nanosecond}, OffsetFile: filepath.Join(dir, "there", "offsets.json")},
		} {
			got := file.Watches[i]
			want.Map, want.ShutdownTimeout = got.Map, 40*time.Second
			if got != want {
				t.Errorf("%s: got %+v, want %+v", name, got, want)
			}
		}
	}
}

func TestWorkersOnTheCommandLineBeatTheFile(t *testing.T) {
	file, _, err := load(t, full, launch.Options{Workers: new(9)})
	if err != nil || file.Watches[0].Workers != 9 || file.Watches[1].Workers != 9 {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestMistakesAreNamedWithTheirPlace(t *testing.T) {
	for _, c := range []struct{ old, with, place, want string }{
		{"workers: 4", "workers: 0", ":8:", "per-partition or a number"},
		{"workers: 4", "wokers: 4", ":8:", "workers"},
		{"order: Key", `schedule: "@daily"`, ":8:", "no effect on a schedule"},
		{"order: Key", "order: keys", ":9:", "key"},
		{"attempts: 5", "attempts: 0", ":10:", "attempts"},
		{"offsets: kafka", "offsets: offsets.json", ":11:", "{file: PATH}"},
		{"name: archive", "name: billing", ":13:", "another watch is named billing"},
		{"%state%", "%stat%", ":17:", "stat"},
		{"maps/copy.yaml", "maps/none.yaml", ":5:", "none.yaml"},
		{"-GID %group%", "-CID x", ":5:", "-GID"},
		{"offsets: kafka", "offsets: {file: a.json}", ":5:", "-TID"},
		{"offsets: kafka", "catchup: {interval: 0}", ":11:", "more than 0"},
		{`offsets: {file: "%state%/offsets.json"}`, "overrides: -IAKAFKA1 '-GID billing'", ":13:", "its own -GID"},
		{full, "watches: []", ":1:", "no watches"},
		{full, "resources: {}", "", "watches"},
	} {
		_, _, err := load(t, strings.Replace(full, c.old, c.with, 1), launch.Options{})
		if err == nil {
			t.Errorf("%s was accepted", c.with)
			continue
		}
		text := fault.Describe(err)
		if !strings.Contains(text, "launcher.yaml"+c.place) || !strings.Contains(text, c.want) || fault.ExitCode(err) != 3 {
			t.Errorf("%s gave code %d: %s", c.with, fault.ExitCode(err), text)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(full)
	f.Fuzz(func(t *testing.T, text string) {
		file, _, err := load(t, text, launch.Options{})
		if err == nil && len(file.Watches) == 0 || err != nil && fault.ExitCode(err) != 3 {
			t.Errorf("got %+v, %v", file, err)
		}
	})
}
