package header_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	lines   = header.Options{Format: header.Lines}
	jsonl   = header.Options{Format: header.JSON}
	logical = header.Options{Layout: header.Layout{Logical: true}}
)

func frames(version int) header.Options {
	return header.Options{Layout: header.Layout{Version: version}}
}

func encode(t testkit.T, o header.Options, messages ...header.Message) []byte {
	t.Helper()
	var out bytes.Buffer
	w := header.NewWriter(&out, o)
	for i := range messages {
		if err := w.Write(&messages[i]); err != nil {
			t.Fatalf("writing message %d: %v", i+1, err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatalf("flushing: %v", err)
	}
	return out.Bytes()
}

// decode returns the messages before the end or the first error.
func decode(o header.Options, in io.Reader) (messages []header.Message, err error) {
	r := header.NewReader(in, o)
	for {
		var m header.Message
		if err := r.Read(&m); errors.Is(err, io.EOF) {
			return messages, nil
		} else if err != nil {
			return messages, err
		}
		messages = append(messages, m.Clone())
	}
}

func wantMessages(t testkit.T, o header.Options, in io.Reader, want ...header.Message) {
	t.Helper()
	got, err := decode(o, in)
	if err != nil {
		t.Fatalf("reading: %v", err)
	}
	wantSame(t, want, got)
}

func wantBadInput(t testkit.T, err error, parts ...string) {
	t.Helper()
	if fault.KindOf(err) != fault.BadInput {
		t.Fatalf("got %v, want an error for bad input", err)
	}
	for _, part := range parts {
		if !strings.Contains(fault.Describe(err), part) {
			t.Fatalf("error %q lacks %q", fault.Describe(err), part)
		}
	}
}

func payloads(values ...string) (messages []header.Message) {
	for _, value := range values {
		messages = append(messages, header.Message{Partition: header.AnyPartition, Value: []byte(value)})
	}
	return messages
}

// order is a message with every part filled in.
func order() header.Message {
	return header.Message{
		Topic: "orders", Partition: 2, Offset: 41, Timestamp: 1700000000123,
		Key:     []byte("k1"),
		Value:   []byte(`{"id":1001,"customer":"acme","region":"emea","items":[{"sku":"A-17","qty":3,"price":19.90}],"v":100}`),
		Headers: []header.Field{{Key: []byte("trace"), Value: []byte("abc")}},
	}
}

// streams are the shapes that keep messages apart.
var streams = map[string]header.Options{
	"version 1": frames(1), "version 2": frames(2), "version 3": frames(3),
	"logical": logical, "lines": lines, "json": jsonl,
}

// sameBytes tells null from empty, and is much quicker than cmp on long slices.
var sameBytes = cmp.Comparer(func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) })

func wantSame[T any](t testkit.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, sameBytes); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}
