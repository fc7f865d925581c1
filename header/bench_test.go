package header_test

import (
	"errors"
	"io"
	"maps"
	"slices"
	"testing"

	"kafka-adapter/header"
	"kafka-adapter/internal/test/testkit"
)

// loop repeats its data for ever.
type loop struct {
	data []byte
	at   int
}

func (l *loop) Read(p []byte) (int, error) {
	n := copy(p, l.data[l.at:])
	l.at = (l.at + n) % len(l.data)
	return n, nil
}

func endlessOrders(t testkit.T, o header.Options) *header.Reader {
	other := order()
	other.Topic = "refunds"
	return header.NewReader(&loop{data: encode(t, o, slices.Repeat([]header.Message{order(), order(), other}, 1000)...)}, o)
}

func TestNoAllocationForEachMessage(t *testing.T) {
	for name, o := range streams {
		r, w := endlessOrders(t, o), header.NewWriter(io.Discard, o)
		var m header.Message
		if n := testing.AllocsPerRun(3, func() {
			for range 10_000 {
				if err := errors.Join(r.Read(&m), w.Write(&m)); err != nil {
					t.Fatal(err)
				}
			}
		}); n > 0 {
			t.Errorf("%s: %v allocations for 10,000 messages", name, n)
		}
	}
}

func eachStream(b *testing.B, run func(*testing.B, header.Options)) {
	for _, name := range slices.Sorted(maps.Keys(streams)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(order().Value)))
			run(b, streams[name])
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	eachStream(b, func(b *testing.B, o header.Options) {
		w, m := header.NewWriter(io.Discard, o), order()
		for b.Loop() {
			if err := w.Write(&m); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	eachStream(b, func(b *testing.B, o header.Options) {
		r := endlessOrders(b, o)
		var m header.Message
		for b.Loop() {
			if err := r.Read(&m); err != nil {
				b.Fatal(err)
			}
		}
	})
}
