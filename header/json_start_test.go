package header_test

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"kafka-adapter/header"
)

// A writer reuses the start of its last line, which must never show.
func TestAJSONLineDoesNotDependOnTheLineBefore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var together, apart bytes.Buffer
		writer := header.NewWriter(&together, header.Options{Format: header.JSON})
		m := header.Message{Offset: rapid.SampledFrom([]int64{-205, -1, 0, 95, 995, 1<<62 - 9}).Draw(t, "offset")}
		for range 20 {
			switch rapid.IntRange(0, 9).Draw(t, "change") {
			case 0:
				m.Topic = rapid.SampledFrom([]string{"", "orders", "a\"\xff"}).Draw(t, "topic")
			case 1:
				m.Partition = rapid.Int32Range(-1, 11).Draw(t, "partition")
			case 2:
				m.Timestamp = rapid.Int64Range(-1, 1000).Draw(t, "timestamp")
			default:
				m.Offset += rapid.Int64Range(-3, 110).Draw(t, "step")
			}
			fresh := header.NewWriter(&apart, header.Options{Format: header.JSON})
			for _, w := range []*header.Writer{writer, fresh} {
				if w.Write(&m) != nil || w.Flush() != nil {
					t.Fatal("cannot write")
				}
			}
		}
		if together.String() != apart.String() {
			t.Fatalf("got\n%s\nwant\n%s", &together, &apart)
		}
	})
}
