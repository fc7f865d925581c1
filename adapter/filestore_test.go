package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/fault"
)

func offsetFileWith(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "offsets.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFileStore(path string) (adapter.Offsets, error) {
	store, err := adapter.OpenFileStore(path)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return store.Load(context.Background(), nil)
}

func TestFileStoreKeepsTheLatestOfEachPartition(t *testing.T) {
	partitions := rapid.Custom(func(t *rapid.T) adapter.Partition {
		return adapter.Partition{Topic: rapid.SampledFrom([]string{"a", "b.c"}).Draw(t, "topic"), Index: rapid.Int32Range(0, 2).Draw(t, "index")}
	})
	positions := rapid.Custom(func(t *rapid.T) adapter.Position {
		return adapter.Position{Offset: rapid.Int64Min(0).Draw(t, "offset"), Epoch: rapid.Int32Min(-1).Draw(t, "epoch")}
	})
	dir := t.TempDir()
	path, want := filepath.Join(dir, "offsets.json"), adapter.Offsets{}
	for seed := range 20 {
		offsets := rapid.MapOfN(partitions, positions, 0, 3).Example(seed)
		store, err := adapter.OpenFileStore(path)
		if err == nil {
			err = errors.Join(store.Save(t.Context(), offsets), store.Close())
		}
		maps.Copy(want, offsets)
		got, readErr := readFileStore(path)
		if err != nil || readErr != nil || !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v (errors: %v, %v)", got, want, err, readErr)
		}
	}
	if files, _ := filepath.Glob(filepath.Join(dir, "*")); len(files) != 2 {
		t.Errorf("beside the file and its lock: %v", files)
	}
}

func TestFileStoreAdmitsOneOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "offsets.json")
	first, err := adapter.OpenFileStore(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := readFileStore(path); !strings.Contains(fmt.Sprint(err), "is in use") {
		t.Errorf("a second owner got %v", err)
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	if first.Save(t.Context(), adapter.Offsets{}) == nil {
		t.Error("a store saved without its lock")
	}
	if _, err := readFileStore(path); err != nil {
		t.Errorf("the next owner got %v", err)
	}
}

const editedOffsetFile = "\ufeff{\"version\": 1,\r\n\"offsets\": [{\"topic\": \"orders\", \"partition\": 2, \"offset\": 9007199254740993}]}\r\n"

func TestFileStoreReadsAFileThatWasEditedOnWindows(t *testing.T) {
	got, err := readFileStore(offsetFileWith(t, editedOffsetFile))
	if want := (adapter.Offsets{{Topic: "orders", Index: 2}: {Offset: 9007199254740993, Epoch: -1}}); !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

// Taking a damaged file for an empty one would skip or repeat a whole topic.
func TestFileStoreRefusesWhatItCannotTrust(t *testing.T) {
	const entry = `{"topic": "a", "partition": 0, "offset": 1}`
	for text, want := range map[string]string{
		"":                              "empty",
		`{"version": 1, "offsets": [`:   "unexpected end",
		`{"version": 2, "offsets": {}}`: "version 2",
		`{"offsets": []}`:               "lacks",
		`{"version": 1}`:                "lacks",
		`{"version": 1, "offsets": [{"topic": "a", "partition": 0, "ofset": 1}]}`: "entry 1",
		`{"version": 1, "offsets": [` + entry + `,` + entry + `]}`:                "entry 2 repeats a:0",
	} {
		path := offsetFileWith(t, text)
		_, err := readFileStore(path)
		if message := fmt.Sprint(err); !strings.Contains(message, want) || !strings.Contains(message, "offsets.json") || fault.ExitCode(err) != 3 {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func FuzzFileStore(f *testing.F) {
	f.Add(editedOffsetFile)
	f.Fuzz(func(t *testing.T, text string) {
		offsets, _ := readFileStore(offsetFileWith(t, text))
		for partition, position := range offsets {
			if partition.Topic == "" || partition.Index < 0 || position.Offset < 0 {
				t.Errorf("accepted %v at %v", partition, position)
			}
		}
	})
}

func ExampleFileStore() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "offsets.json")

	store, err := adapter.OpenFileStore(path)
	if err != nil {
		panic(err)
	}
	defer store.Close()
	if err := store.Save(context.Background(), adapter.Offsets{{Topic: "orders", Index: 0}: {Offset: 42, Epoch: -1}}); err != nil {
		panic(err)
	}

	text, _ := os.ReadFile(path)
	fmt.Printf("%s", text)
	// Output:
	// {
	//   "version": 1,
	//   "offsets": [
	//     {
	//       "topic": "orders",
	//       "partition": 0,
	//       "offset": 42,
	//       "epoch": -1
	//     }
	//   ]
	// }
}
