package compat

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/test/kafkatest"
)

// The golden files name a topic that no broker has, so the topic of that name is a new one.
func TestANoteWithATopicIDIsRead(t *testing.T) {
	broker := kafkatest.Shared(t)
	topic, group, admin := broker.Topic(t, 1), broker.Name(t), broker.Admin(t)
	broker.Produce(t, kafkatest.Records(topic, "first", "second")...)
	metadata, err := admin.BrokerMetadata(t.Context())
	must(t, err)
	note := string(read(t, testdata, "offsets", "note1-topic.txt")) + metadata.Cluster
	kafkatest.Retry(t, "the stored offset", func() error {
		return admin.CommitAllOffsets(t.Context(), group, kadm.Offsets{topic: {0: {Topic: topic, At: 1, LeaderEpoch: -1, Metadata: note}}})
	})
	session := adapter.New()
	defer session.Close()
	if got, err := session.Get(kafkatest.Context(t), "-SRV "+broker.Addr()+" -TP "+topic+" -GID "+group+" -AOR latest -LSN 0"); string(got) != "first" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnOffsetFileKeepsItsTopicIDs(t *testing.T) { checkOffsetFileIsKept(t, "version1-topic.json") }

func TestAnOffsetFileKeepsItsFiles(t *testing.T) { checkOffsetFileIsKept(t, "version1-files.json") }

func TestANoteWithFilesStaysAsItIs(t *testing.T) {
	golden := string(read(t, testdata, "offsets", "note1-files.txt"))
	note := group.ParseNote(golden, "")
	if keys := ledger.KeysOf(note.Files); !slices.Equal(keys, []string{"/srv/out, 1/.a.csv.roll.lock", "/srv/b+c.log"}) {
		t.Errorf("the note leads to %q", keys)
	}
	if note.FirstCount != 1 || note.String() != golden {
		t.Errorf("it is written again as %s", note)
	}
}

func checkOffsetFileIsKept(t *testing.T, name string) {
	golden, path := read(t, testdata, "offsets", name), filepath.Join(t.TempDir(), "offsets.json")
	must(t, os.WriteFile(path, golden, 0o600))
	store, err := adapter.OpenFileStore(path)
	must(t, err)
	defer store.Close()
	must(t, store.Save(t.Context(), adapter.Offsets{}))
	var before, after bytes.Buffer
	must(t, json.Compact(&before, golden))
	must(t, json.Compact(&after, read(t, path)))
	if after.String() != before.String() {
		t.Errorf("saved\n%s\nin place of\n%s", &after, &before)
	}
}
