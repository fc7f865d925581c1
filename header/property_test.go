package header_test

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"kafka-adapter/header"
)

func anyBytes() *rapid.Generator[[]byte] {
	return rapid.OneOf(
		rapid.Just([]byte(nil)),
		rapid.Just([]byte{}),
		rapid.SliceOf(rapid.Byte()),
		rapid.Map(rapid.String(), func(s string) []byte { return []byte(s) }),
		rapid.Map(rapid.SampledFrom([]int{4090, 70_000, 300_000}), func(n int) []byte { return bytes.Repeat([]byte("x"), n) }),
	)
}

var anyMessage = rapid.Custom(func(t *rapid.T) header.Message {
	m := header.Message{
		Topic:     rapid.String().Draw(t, "topic"),
		Partition: rapid.Int32Min(-1).Draw(t, "partition"),
		Offset:    rapid.Int64().Draw(t, "offset"),
		Timestamp: rapid.Int64().Draw(t, "timestamp"),
		Key:       anyBytes().Draw(t, "key"),
		Value:     anyBytes().Draw(t, "value"),
	}
	for range rapid.IntRange(0, 3).Draw(t, "headers") {
		key := append([]byte{}, anyBytes().Draw(t, "name")...)
		m.Headers = append(m.Headers, header.Field{Key: key, Value: anyBytes().Draw(t, "header")})
	}
	return m
})

var anyOptions = rapid.OneOf(rapid.Just(jsonl), rapid.Custom(func(t *rapid.T) header.Options {
	return header.Options{Layout: header.Layout{
		Version:         rapid.IntRange(0, 3).Draw(t, "version"),
		Logical:         true,
		KeepNulls:       rapid.Bool().Draw(t, "nulls"),
		EmptyTombstones: rapid.Bool().Draw(t, "empty tombstones"),
		FormulaTotal:    rapid.Bool().Draw(t, "formula"),
	}}
}))

// surviving returns what the manual promises is left of m after a round trip.
func surviving(m header.Message, o header.Options) header.Message {
	m = m.Clone()
	if o.Format == header.JSON {
		return m
	}
	if o.Layout.EmptyTombstones {
		m.Value = append([]byte{}, m.Value...)
	}
	if !o.Layout.KeepNulls {
		if len(m.Key) == 0 {
			m.Key = nil
		}
		for i := range m.Headers {
			m.Headers[i].Value = append([]byte{}, m.Headers[i].Value...)
		}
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

// pieces delivers its data a few bytes at a time.
type pieces struct {
	data []byte
	size int
}

func (p *pieces) Read(buf []byte) (int, error) {
	n := copy(buf, p.data[:min(p.size, len(p.data))])
	if p.data = p.data[n:]; len(p.data) == 0 {
		return n, io.EOF
	}
	return n, nil
}

func TestRoundTripHoweverTheInputArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := anyOptions.Draw(t, "options")
		messages := rapid.SliceOfN(anyMessage, 1, 5).Draw(t, "messages")
		size := rapid.SampledFrom([]int{1, 7, 4096, 1 << 20}).Draw(t, "piece")
		got, err := decode(o, &pieces{encode(t, o, messages...), size})
		if err != nil || len(got) != len(messages) {
			t.Fatalf("read %d of %d messages: %v", len(got), len(messages), err)
		}
		for i, m := range messages {
			wantSame(t, surviving(m, o), got[i])
		}
	})
}

func TestACutStreamNeverGivesPartOfAMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := anyOptions.Draw(t, "options")
		first, second := anyMessage.Draw(t, "first"), anyMessage.Draw(t, "second")
		tail := encode(t, o, second)
		if o.Format == header.JSON {
			tail = bytes.TrimSpace(tail)
		}
		tail = tail[:rapid.IntRange(1, len(tail)-1).Draw(t, "cut")]
		got, err := decode(o, bytes.NewReader(append(encode(t, o, first), tail...)))
		wantBadInput(t, err, " 2")
		if len(got) != 1 {
			t.Fatalf("read %d messages, want the whole one only", len(got))
		}
	})
}

func TestTheStandardLibraryReadsOurJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := anyMessage.Draw(t, "message")
		line := encode(t, jsonl, m)
		var got struct {
			Topic   string
			Offset  int64
			Value   *string
			Encoded []byte `json:"value_base64"`
		}
		if err := json.Unmarshal(line, &got); err != nil || !utf8.Valid(line) || bytes.Count(line, []byte("\n")) != 1 {
			t.Fatalf("%q is not one line of JSON: %v", line, err)
		}
		if got.Value != nil {
			got.Encoded = []byte(*got.Value)
		}
		wantSame(t,
			header.Message{Topic: m.Topic, Offset: m.Offset, Value: m.Value},
			header.Message{Topic: got.Topic, Offset: got.Offset, Value: got.Encoded})
	})
}
