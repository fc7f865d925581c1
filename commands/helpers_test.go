package commands_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
)

// base is the least that a command string needs.
const base = "-SRV localhost -TP orders "

const (
	get = commands.ConsumerSide
	put = commands.ProducerSide
)

func consumer(t *testing.T, text string, o commands.Options) *commands.Consumer {
	t.Helper()
	c, err := commands.ParseConsumer(text, o)
	if err != nil {
		t.Fatalf("%s: %s", text, fault.Describe(err))
	}
	return c
}

func producer(t *testing.T, text string, o commands.Options) *commands.Producer {
	t.Helper()
	p, err := commands.ParseProducer(text, o)
	if err != nil {
		t.Fatalf("%s: %s", text, fault.Describe(err))
	}
	return p
}

// none is the options of a plain command line.
var none commands.Options

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// refused checks that err is of the kind and that it, with its hint, says want.
func refused(t *testing.T, what string, err error, kind fault.Kind, want string) {
	t.Helper()
	switch {
	case err == nil:
		t.Errorf("%q was accepted, want %q", what, want)
	case fault.KindOf(err) != kind || !strings.Contains(fault.Describe(err), want):
		t.Errorf("%q\n got: %s (%d)\nwant: %s (%d)", what, fault.Describe(err), fault.KindOf(err), want, kind)
	}
}

// inFolder writes files, given as names and contents, and returns options that resolve paths among them.
func inFolder(t *testing.T, files ...string) commands.Options {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return commands.Options{Dir: dir}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func whole(name string) commands.Topic {
	return commands.Topic{Name: name, Partition: commands.Unnamed, Offset: commands.Unnamed}
}
