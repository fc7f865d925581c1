package batch_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/buffer"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	anonymous = batch.Producer{ID: -1, Epoch: -1, Sequence: -1}
	codecs    = []batch.Codec{batch.None, batch.Gzip, batch.Snappy, batch.LZ4, batch.Zstd}
)

func seal(t rapid.TB, producer batch.Producer, codec batch.Codec, offset int64, messages ...header.Message) []byte {
	builder := batch.NewBuilder(0)
	defer builder.Release()
	for i := range messages {
		builder.Add(&messages[i], messages[i].Timestamp)
	}
	sealed, err := builder.Seal(producer, codec, &buffer.Buffer{})
	if err != nil {
		t.Fatal(err)
	}
	binary.BigEndian.PutUint64(sealed, uint64(offset))
	return bytes.Clone(sealed)
}

// resign makes a batch's length and CRC right again after a change.
func resign(data []byte) []byte {
	binary.BigEndian.PutUint32(data[8:], uint32(len(data)-12))
	binary.BigEndian.PutUint32(data[17:], crc32.Checksum(data[21:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func readAll(reader *batch.Reader) (messages []header.Message) {
	for m := new(header.Message); reader.Next(m); {
		messages = append(messages, m.Clone())
	}
	return messages
}

func drawMessage(t *rapid.T) header.Message {
	nullable := rapid.OneOf(rapid.Just([]byte(nil)), rapid.SliceOfN(rapid.Byte(), 0, 300))
	m := header.Message{Key: nullable.Draw(t, "key"), Value: nullable.Draw(t, "value"), Timestamp: rapid.Int64Range(1, 1<<42).Draw(t, "time")}
	for range rapid.IntRange(0, 3).Draw(t, "headers") {
		m.Headers = append(m.Headers, header.Field{Key: append([]byte{}, rapid.String().Draw(t, "name")...), Value: nullable.Draw(t, "field")})
	}
	return m
}

func TestWeAndKgoReadWhatWeWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.Custom(drawMessage), 1, 80).Draw(t, "messages")
		for i := range want {
			want[i].Offset = int64(7 + i)
		}
		data := seal(t, anonymous, rapid.SampledFrom(codecs).Draw(t, "codec"), 7, want...)
		skip := rapid.IntRange(0, len(want)-1).Draw(t, "skip")

		reader := batch.NewReader(data, int64(7+skip), -1, nil)
		if diff := cmp.Diff(want[skip:], readAll(&reader)); diff != "" || reader.Err() != nil {
			t.Fatalf("we read (error %v):\n%s", reader.Err(), diff)
		}
		fetched, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{}, &kmsg.FetchResponseTopicPartition{RecordBatches: data}, kgo.DefaultDecompressor(), nil)
		var theirs []header.Message
		for _, r := range fetched.Records {
			m := header.Message{Offset: r.Offset, Timestamp: r.Timestamp.UnixMilli(), Key: r.Key, Value: r.Value}
			for _, h := range r.Headers {
				m.Headers = append(m.Headers, header.Field{Key: append([]byte{}, h.Key...), Value: h.Value})
			}
			theirs = append(theirs, m)
		}
		if diff := cmp.Diff(want, theirs); diff != "" || fetched.Err != nil {
			t.Fatalf("kgo read (error %v):\n%s", fetched.Err, diff)
		}
	})
}

func TestABatchFarLargerThanUsualIsReadWhole(t *testing.T) {
	want := value(strings.Repeat("an order ", 2<<20))
	for _, codec := range codecs {
		reader := batch.NewReader(seal(t, anonymous, codec, 0, want, value("the last")), 0, -1, nil)
		got := readAll(&reader)
		if len(got) != 2 || !bytes.Equal(got[0].Value, want.Value) || string(got[1].Value) != "the last" {
			t.Errorf("codec %d gave %d messages, or other bytes; error %v", codec, len(got), reader.Err())
		}
	}
}

func value(text string) header.Message { return header.Message{Value: []byte(text), Timestamp: 1} }

func marker(t *testing.T, producer, offset int64, commit byte) []byte {
	data := seal(t, batch.Producer{ID: producer, Transactional: true}, batch.None, offset, header.Message{Key: []byte{0, 0, 0, commit}})
	data[22] |= 0x20
	return resign(data)
}

func TestAbortedTransactionsAndMarkersAreLeftOut(t *testing.T) {
	one, two := batch.Producer{ID: 1, Transactional: true}, batch.Producer{ID: 2, Transactional: true}
	log := bytes.Join([][]byte{
		seal(t, one, batch.None, 10, value("aborted, and begun before the fetch")),
		seal(t, two, batch.Zstd, 11, value("a")),
		marker(t, 1, 12, 0),
		seal(t, one, batch.Gzip, 13, value("b")),
		marker(t, 1, 14, 1),
		marker(t, 2, 15, 1),
		seal(t, two, batch.None, 16, value("aborted")),
		marker(t, 2, 17, 0),
		seal(t, anonymous, batch.None, 18, value("cut off"))[:65],
	}, nil)
	reader := batch.NewReader(log, 10, -1, []batch.Aborted{{ProducerID: 2, FirstOffset: 16}, {ProducerID: 1, FirstOffset: 3}})
	var m header.Message
	for _, want := range []struct {
		value string
		next  int64
	}{{"a", 13}, {"b", 18}} {
		if !reader.Next(&m) {
			t.Fatalf("no message %q: %v", want.value, reader.Err())
		}
		reader.PassGaps()
		if string(m.Value) != want.value || reader.Offset != want.next {
			t.Errorf("got %q and position %d, want %+v", m.Value, reader.Offset, want)
		}
	}
	if reader.Next(&m) || reader.Err() != nil {
		t.Errorf("after the last message: %q, error %v", m.Value, reader.Err())
	}
	if span, err := batch.Scan(log); err != nil || span.NextOffset != 18 || span.Size != len(log)-65 {
		t.Errorf("Scan gave %+v, %v", span, err)
	}
}

func TestDamageIsReportedAndNotSteppedOver(t *testing.T) {
	good := seal(t, anonymous, batch.None, 5, value("payload"))
	withBody := func(codec batch.Codec, body []byte) []byte {
		data := append(bytes.Clone(good[:batch.HeaderSize]), body...)
		data[22] = byte(codec)
		return resign(data)
	}
	flipped, old := bytes.Clone(good), bytes.Clone(good)
	flipped[len(flipped)-2] ^= 1
	old[16] = 1
	for want, data := range map[string][]byte{
		"CRC":                flipped,
		"message format 1":   old,
		"do not match":       resign(bytes.Clone(good[:len(good)-1])),
		"compression type 7": withBody(7, []byte{1}),
		"limit of 256 MiB":   withBody(batch.Snappy, binary.AppendUvarint(nil, 1<<30)),
		"256 MiB":            withBody(batch.Zstd, []byte{0x28, 0xb5, 0x2f, 0xfd, 0x80, 0x50, 0, 0, 0, 0x40, 1, 0, 0}),
	} {
		reader := batch.NewReader(data, 5, -1, nil)
		if got := readAll(&reader); got != nil || reader.Offset != 5 || reader.Err() == nil || !strings.Contains(reader.Err().Error(), want) {
			t.Errorf("want an error about %q; got %v, position %d, messages %v", want, reader.Err(), reader.Offset, got)
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, codec := range codecs {
		m := header.Message{Key: []byte("k"), Value: []byte("value value value"), Headers: []header.Field{{Key: []byte("h")}}}
		f.Add(seal(f, batch.Producer{ID: 1, Transactional: true}, codec, 0, m, m), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, sign bool) {
		if sign && len(data) >= batch.HeaderSize { // or the CRC would stop nearly every input
			data = resign(bytes.Clone(data))
		}
		if span, _ := batch.Scan(data); span.Size > len(data) {
			t.Fatalf("a span of %d in %d bytes", span.Size, len(data))
		}
		reader := batch.NewReader(data, 0, -1, []batch.Aborted{{ProducerID: 2}})
		defer reader.Release()
		last := int64(-1)
		for m := new(header.Message); reader.Next(m); last = m.Offset {
			if m.Offset <= last {
				t.Fatalf("offset %d follows %d", m.Offset, last)
			}
			reader.PassGaps()
		}
	})
}

func fill(builder *batch.Builder) {
	m := value(strings.Repeat("x", 100))
	for range 9000 {
		builder.Add(&m, 1)
	}
}

func BenchmarkWrite(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		builder := batch.NewBuilder(1 << 20)
		fill(&builder)
		if _, err := builder.Seal(anonymous, batch.None, nil); err != nil {
			b.Fatal(err)
		}
		builder.Release()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/9000, "ns/message")
}

func BenchmarkRead(b *testing.B) {
	builder := batch.NewBuilder(1 << 20)
	fill(&builder)
	data, err := builder.Seal(anonymous, batch.None, nil)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	var m header.Message
	for b.Loop() {
		reader := batch.NewReader(data, 0, -1, nil)
		for reader.Next(&m) {
			continue
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/9000, "ns/message")
}
