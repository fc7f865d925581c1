package run_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/run"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

// bench is a folder for a map, and a broker. In a map, %from% reads the topic
// in to its end, and %to% writes to the topic out.
type bench struct {
	*testing.T
	broker          *kafkatest.Broker
	dir             string
	in, out, failed string
	group           string
	resources       commands.Resources
	stdout, stderr  testkit.Buffer
	dryRun          bool
	overwrite       bool
}

func newBench(t *testing.T) *bench { return benchOn(t, kafkatest.Shared(t)) }

func benchOn(t *testing.T, broker *kafkatest.Broker) *bench {
	b := &bench{T: t, broker: broker, dir: t.TempDir(), group: broker.Name(t)}
	b.in, b.out, b.failed = broker.Topic(t, 1), broker.Topic(t, 1, "max.message.bytes=2000"), broker.Topic(t, 1)
	b.resources = commands.Resources{
		"srv": "-SRV " + broker.Addr(), "in": b.in, "out": b.out, "failed": b.failed, "group": b.group,
		"from": "%srv% -TP %in% -GID %group% -QTY S -LSN 0", "to": "%srv% -TP %out%",
	}
	return b
}

// offline is a bench whose maps touch only files.
func offline(t *testing.T) *bench {
	return &bench{T: t, dir: t.TempDir(), resources: commands.Resources{"from": "-SRV 127.0.0.1:1 -TP a", "to": "-SRV 127.0.0.1:1 -TP b"}}
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) write(name, text string) string {
	b.Helper()
	// By renaming, so that a refresh never sees half a file.
	if err := errors.Join(os.WriteFile(b.path(name+".new"), []byte(text), 0o600), os.Rename(b.path(name+".new"), b.path(name))); err != nil {
		b.Fatal(err)
	}
	return b.path(name)
}

func (b *bench) produce(values ...string) { b.broker.Produce(b, kafkatest.Records(b.in, values...)...) }

func (b *bench) logger() *slog.Logger { return slog.New(slog.NewTextHandler(&b.stderr, nil)) }

func (b *bench) run(text string, overrides ...string) error {
	return b.runFile(kafkatest.Context(b), b.write("test.map.yaml", text), overrides...)
}

func (b *bench) runFile(ctx context.Context, path string, overrides ...string) error {
	return run.All(ctx, append([]string{path}, overrides...), run.Options{
		Log: b.logger(), Stdout: &b.stdout, Stderr: &b.stderr,
		Resources: b.resources,
		DryRun:    b.dryRun,
		Overwrite: b.overwrite,
	})
}

// start runs a map until the function that it returns interrupts it.
func (b *bench) start(text string, overrides ...string) (interrupt func() error) {
	ctx, cancel := context.WithCancel(kafkatest.Context(b))
	path, done := b.write("test.map.yaml", text), make(chan error, 1)
	go func() { done <- b.runFile(ctx, path, overrides...) }()
	interrupt = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	b.Cleanup(func() { _ = interrupt() })
	return interrupt
}

func (b *bench) mustRun(text string, overrides ...string) {
	b.Helper()
	b.exits(0, b.run(text, overrides...))
}

// exits checks the exit code, and that the error holds each piece.
func (b *bench) exits(code int, err error, pieces ...string) {
	b.Helper()
	if fault.ExitCode(err) != code {
		b.Fatalf("exit code %d, want %d: %v\n%s", fault.ExitCode(err), code, err, b.stderr.String())
	}
	for _, piece := range pieces {
		if !strings.Contains(fault.Describe(err), piece) {
			b.Errorf("the error lacks %q: %s", piece, fault.Describe(err))
		}
	}
}

func (b *bench) wantValues(topic string, want ...string) []*kgo.Record {
	b.Helper()
	records := b.broker.ReadAll(b, topic)
	if diff := cmp.Diff(want, kafkatest.Values(records), cmpopts.EquateEmpty()); diff != "" {
		b.Fatalf("%s (-want +got):\n%.2000s", topic, diff)
	}
	return records
}

// wantOffset takes having no offset for having the first.
func (b *bench) wantOffset(want int64) {
	b.Helper()
	if got := b.broker.Committed(b, b.group, b.in)[0]; got != want {
		b.Errorf("the group's offset is %d, want %d", got, want)
	}
}

const noFile = "<no file>"

func (b *bench) wantFile(name, want string) {
	b.Helper()
	got, err := os.ReadFile(b.path(name))
	if errors.Is(err, os.ErrNotExist) {
		got = []byte(noFile)
	}
	if string(got) != want {
		b.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func headerOf(record *kgo.Record, name string) string {
	for _, field := range record.Headers {
		if field.Key == name {
			return string(field.Value)
		}
	}
	return ""
}
