package compat

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/adapter"
	"kafka-adapter/header"
	"kafka-adapter/internal/test/kafkatest"
)

// stored is what the files in testdata/frames were made from.
var stored = []header.Message{
	{
		Topic: "orders", Partition: 2, Offset: 41, Timestamp: 1700000000123, Key: []byte("acme"), Value: []byte("3 crates of Möbel"),
		Headers: []header.Field{{Key: []byte("trace"), Value: []byte("a")}, {Key: []byte("trace"), Value: []byte{0xff}}},
	},
	{Topic: "returns", Offset: 1 << 40, Timestamp: 1, Value: []byte{0, '\n', 0xff}},
	{Topic: "orders", Partition: 2, Offset: 42, Timestamp: 1700000000124, Key: []byte("acme")},
}

func TestStoredStreamsAreReadAndWrittenAsEver(t *testing.T) {
	for name, options := range map[string]header.Options{
		"sized-payloads.bin":   {Layout: header.Layout{Logical: true}},
		"version1.bin":         {Layout: header.Layout{Version: 1}},
		"version2.bin":         {Layout: header.Layout{Version: 2}},
		"version3.bin":         {Layout: header.Layout{Version: 3}},
		"version3-formula.bin": {Layout: header.Layout{Version: 3, FormulaTotal: true}},
		"version3-nulls.bin":   {Layout: header.Layout{Version: 3, KeepNulls: true}},
		"messages.jsonl":       {Format: header.JSON},
	} {
		t.Run(name, func(t *testing.T) {
			golden := read(t, testdata, "frames", name)
			reader := header.NewReader(bytes.NewReader(golden), options)
			// These files were written when a tombstone had length 0 without -NULLS.
			options.Layout.EmptyTombstones = !options.Layout.KeepNulls
			var written bytes.Buffer
			writer := header.NewWriter(&written, options)
			var got header.Message
			for _, m := range stored {
				must(t, writer.Write(&m))
				must(t, reader.Read(&got))
				if diff := cmp.Diff(keptOf(m, options), got, emptyHeadersAreNone); diff != "" {
					t.Errorf("read (-want +got):\n%s", diff)
				}
			}
			if err := reader.Read(&got); !errors.Is(err, io.EOF) {
				t.Errorf("after the last message: %v", err)
			}
			must(t, writer.Flush())
			if !bytes.Equal(written.Bytes(), golden) {
				t.Errorf("wrote\n%q\nin place of\n%q", written.Bytes(), golden)
			}
		})
	}
}

var emptyHeadersAreNone = cmp.FilterValues(func(a, b []header.Field) bool { return len(a)+len(b) == 0 }, cmp.Ignore())

// keptOf returns as much of m as a stream of that shape holds.
func keptOf(m header.Message, o header.Options) header.Message {
	if o.Format == header.JSON {
		return m
	}
	if m.Value == nil && o.Layout.EmptyTombstones {
		m.Value = []byte{}
	}
	switch o.Layout.Version {
	case 0:
		return header.Message{Partition: header.AnyPartition, Value: m.Value}
	case 1:
		return header.Message{Partition: header.AnyPartition, Key: m.Key, Value: m.Value}
	case 2:
		m.Headers = nil
	}
	return m
}

func TestAStoredOffsetFileOpensAndIsSavedAsEver(t *testing.T) {
	golden, path := read(t, testdata, "offsets", "version1.json"), filepath.Join(t.TempDir(), "offsets.json")
	must(t, os.WriteFile(path, golden, 0o600))
	store, err := adapter.OpenFileStore(path)
	must(t, err)
	defer store.Close()

	got, err := store.Load(t.Context(), nil)
	must(t, err)
	want := adapter.Offsets{
		{Topic: "orders", Index: 0}:  {Offset: 42, Epoch: 3},
		{Topic: "orders", Index: 11}: {Offset: 1<<53 + 1, Epoch: 0},
		{Topic: "returns", Index: 0}: {Offset: 0, Epoch: -1},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("loaded (-want +got):\n%s", diff)
	}

	must(t, os.Remove(path))
	must(t, store.Save(t.Context(), want))
	var before, after bytes.Buffer
	must(t, json.Compact(&before, golden))
	must(t, json.Compact(&after, read(t, path)))
	if after.String() != before.String() {
		t.Errorf("saved\n%s\nin place of\n%s", &after, &before)
	}
}

// The note says that the topic had one partition when the group began, so all that the second holds is new.
func TestTheNoteBesideAStoredOffsetIsReadAndWrittenAsEver(t *testing.T) {
	broker := kafkatest.Shared(t)
	topic, group, note := broker.Topic(t, 2), broker.Name(t), string(read(t, testdata, "offsets", "note1.txt"))
	broker.Produce(t, &kgo.Record{Topic: topic, Partition: 1, Value: []byte("in an added partition")})
	admin := broker.Admin(t)
	kafkatest.Retry(t, "the stored offset", func() error {
		return admin.CommitAllOffsets(t.Context(), group, kadm.Offsets{topic: {0: {Topic: topic, LeaderEpoch: -1, Metadata: note}}})
	})

	session := adapter.New()
	defer session.Close()
	got, err := session.Get(kafkatest.Context(t), "-SRV "+broker.Addr()+" -TP "+topic+" -GID "+group+" -AOR latest -LSN 0")
	must(t, errors.Join(err, session.Commit(kafkatest.Context(t))))
	offsets, err := admin.FetchOffsets(t.Context(), group)
	must(t, err)
	if saved := offsets[topic][1].Metadata; string(got) != "in an added partition" || !strings.HasPrefix(saved, note+" topic=") {
		t.Errorf("got %q and saved the note %q", got, saved)
	}
}
