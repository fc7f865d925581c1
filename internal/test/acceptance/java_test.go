package acceptance

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/kafkatest"
)

// java is a run of testdata/Judge.java, which documents the lines that it takes.
type java struct{ *process }

func startJava(t *testing.T, b *kafkatest.Broker) java {
	t.Helper()
	return java{launch(t, kafkatest.Java(t, "testdata/Judge.java", b.Direct().Addr()))}
}

func (j java) write(codec string, m message) {
	line := fmt.Sprintf("write %s %s %d %s %s", codec, m.Topic, m.Timestamp, toHex(m.Key), toHex(m.Value))
	for _, h := range m.Headers {
		line += " " + h.Key + " " + toHex(h.Value)
	}
	j.send(line + "\n")
}

// finish ends the run, and returns the messages that it read, by topic.
func (j java) finish() map[string][]message {
	j.t.Helper()
	topics := map[string][]message{}
	for line := range strings.Lines(j.succeeds()) {
		var m message
		_, err := fmt.Sscan(line, &m.Topic, &m.Partition, &m.Offset, &m.Timestamp)
		must(j.t, err)
		words := strings.Split(strings.TrimRight(line, "\r\n"), " ")
		m.Key, m.Value = fromHex(j.t, words[4]), fromHex(j.t, words[5])
		for i := 6; i < len(words); i += 2 {
			m.Headers = append(m.Headers, kgo.RecordHeader{Key: words[i], Value: fromHex(j.t, words[i+1])})
		}
		topics[m.Topic] = append(topics[m.Topic], m)
	}
	return topics
}

func toHex(data []byte) string {
	if data == nil {
		return "null"
	}
	return hex.EncodeToString(data)
}

func fromHex(t *testing.T, text string) []byte {
	if text == "null" {
		return nil
	}
	data, err := hex.DecodeString(text)
	must(t, err)
	return data
}
