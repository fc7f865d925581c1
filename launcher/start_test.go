package launcher_test

import (
	"path/filepath"
	"testing"

	"kafka-adapter/adapter"
	"kafka-adapter/commands"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestAWatchWithNoStoredOffsetStartsAtTheOldestMessage(t *testing.T) {
	for name, text := range map[string]string{
		"group":     "-TP $IN -GID $GROUP",
		"pattern":   "-TP $IN* -GID $GROUP",
		"named":     "-TP $IN:0-0 $IN:1 -GID $GROUP",
		"file":      "-TP $IN",
		"own store": "-TP $IN",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 2)
			r.fill(0, 10, 2, 2)
			input, err := commands.ParseConsumer(r.expand("-SRV $SRV "+text), commands.Options{})
			must(t, err)
			w := launcher.Watch{Name: "test", Map: launcher.Func(input, copyEvent, r.output(""))}
			switch name {
			case "file":
				w.OffsetFile = filepath.Join(t.TempDir(), "offsets.json")
			case "own store":
				w.Offsets = &plainStore{offsets: adapter.Offsets{}}
			}
			l := start(t, w)
			l.awaitMessages(10)
			r.checkExactlyOnce(10)
			contains(t, l.log.String(), "no offset is stored, so reading starts with up to")
		})
	}
}

func TestAGroupReadsATopicThatWasCreatedAgainBetweenItsRuns(t *testing.T) {
	r := newRig(t, 1)
	get := func() string {
		session := adapter.New()
		defer session.Close()
		value, err := session.Get(kafkatest.Context(t), r.expand("-SRV $SRV -TP $IN -GID $GROUP -LSN 20"))
		must(t, err)
		must(t, session.Commit(kafkatest.Context(t)))
		return string(value)
	}
	r.put(0, "old")
	equal(t, "the first run's message", get(), "old")
	r.recreate()
	r.put(0, "new")
	equal(t, "the second run's message", get(), "new")
}
