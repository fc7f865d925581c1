package file

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/csv"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/work"
)

func TestWritersOfOneCSVFileShareItsColumns(t *testing.T) {
	codec, err := csv.New(csv.Options{})
	if err != nil {
		t.Fatal(err)
	}
	envelopes := wrap.For(codec, format.File{})
	warn := func(text string) { t.Error(text) }
	for name, open := range map[string]func(path string) work.Route{
		"with a note": func(path string) work.Route {
			return ledger.New(path, ledger.Options{Envelopes: envelopes, Warn: warn})
		},
		"without one": func(path string) work.Route {
			return New(path, Options{Append: true, Envelopes: envelopes, Warn: warn})
		},
	} {
		path := filepath.Join(t.TempDir(), "out.csv")
		one, two := open(path), open(path)
		commit := func(to work.Route, row, want string) {
			t.Helper()
			v, err := json.Parse(nil, row)
			if err != nil {
				t.Fatal(err)
			}
			body, err := codec.AppendBody(nil, v)
			var u work.Unit
			if err := errors.Join(err, u.Write(to, work.Partition{}, body), u.Commit(t.Context())); err != nil {
				t.Fatal(err)
			}
			if got, err := os.ReadFile(path); string(got) != want {
				t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
			}
		}
		commit(one, `{"id":1,"amount":500}`, "id,amount\n1,500\n")
		commit(two, `{"amount":700,"id":2}`, "id,amount\n1,500\n2,700\n")
		if err := os.Remove(path); err != nil { // a partner collects it
			t.Fatal(err)
		}
		commit(two, `{"amount":8,"id":3}`, "amount,id\n8,3\n")
		commit(one, `{"id":4,"amount":9}`, "amount,id\n8,3\n9,4\n")
	}
}

// Commits lock their files in the order of the keys, so two spellings with two keys could deadlock.
func TestEverySpellingOfAFileHasOneKey(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := errors.Join(os.Symlink(".", "here"), os.Symlink("sales.log", "link.log")); err != nil {
		t.Skip(err)
	}
	want := New("sales.log", Options{}).Key()
	for _, path := range []string{"sales.log", filepath.Join(dir, "sales.log"), "here/sales.log", "link.log"} {
		if plain, noted := New(path, Options{}).Key(), ledger.New(path, ledger.Options{}).Key(); plain != want || noted != want {
			t.Errorf("%s has the keys %s and %s, want %s", path, plain, noted, want)
		}
	}
	rolled := func(path string) string {
		return ledger.New(path, ledger.Options{Roll: ledger.Limits{Records: 1}}).Key()
	}
	if rolled("new/o") != rolled("here/new/o") || rolled("sales.log") == want {
		t.Error("the keys of rolled files do not match their locks")
	}
}

func TestACommitGivesUpOnAnOutputThatNobodyReads(t *testing.T) {
	reader, writer := io.Pipe()
	defer reader.Close()
	outputs := []*File{NewStream("stream", writer, nil)}
	fifo := filepath.Join(t.TempDir(), "fifo")
	if exec.Command("mkfifo", fifo).Run() == nil && isPipe(fifo) {
		outputs = append(outputs, New(fifo, Options{Append: true}))
	}
	for _, out := range outputs {
		for range 2 { // the second waits for what the first has left
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			var u work.Unit
			err := errors.Join(u.Write(out, work.Partition{}, []byte("a")), u.Commit(ctx))
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: got %v", out.Name(), err)
			}
		}
	}
}
