package limits

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/segmentio/kafka-go/compress"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

const getAll = "kafka-adapter get $KAFKA -TP $IN -GID $IN -QTY S -LSN 0 --format lines"

func TestABatchThatInflatesPastTheLimitIsRefused(t *testing.T) {
	for _, codec := range []compress.Compression{compress.Gzip, compress.Snappy, compress.Lz4, compress.Zstd} {
		t.Run(codec.String(), func(t *testing.T) {
			d := newDesk(t)
			d.serve(codec, compressed(t, codec, nil, 257))
			d.refuses(getAll, refusal{codeSource, "256 MiB", usualBatch})
			d.committedNothing()
		})
	}
}

func TestASnappyBlockThatClaimsTooMuchIsRefusedUnread(t *testing.T) {
	d := newDesk(t)
	d.serve(compress.Snappy, append(binary.AppendUvarint(nil, 1<<30), 0, 'x'))
	d.refuses(getAll, refusal{codeSource, "256 MiB", little})
	d.committedNothing()
}

func TestAFetchedMessagePastTheLimitIsRefused(t *testing.T) {
	const mebibytes = 129
	// The value is all of the zeros but the last, which is the number of headers.
	fields := binary.AppendVarint([]byte{0, 0, 0, 1}, mebibytes<<20-1) // attributes, two deltas, a null key
	start := append(binary.AppendVarint(nil, int64(len(fields)+mebibytes<<20)), fields...)

	d := newDesk(t)
	d.serve(compress.Zstd, compressed(t, compress.Zstd, start, mebibytes))
	d.refuses(getAll, refusal{codeOutput, "128 MiB", mebibytes + usualBatch}) // it is first tried as a batch of the usual size
	d.committedNothing()
}

// compressed returns start and so many MiB of zeros, compressed.
func compressed(t *testing.T, codec compress.Compression, start []byte, mebibytes int) []byte {
	var out bytes.Buffer
	writer := codec.Codec().NewWriter(&out)
	_, err := writer.Write(start)
	must(t, err)
	zeros := make([]byte, 1<<20)
	for range mebibytes {
		_, err := writer.Write(zeros)
		must(t, err)
	}
	must(t, writer.Close())
	return out.Bytes()
}

// serve has every fetch answered with one batch, well formed around these records.
func (d *desk) serve(codec compress.Compression, records []byte) {
	const lengthEnd, checksumEnd = 12, 21
	batch := kmsg.RecordBatch{Magic: 2, Attributes: int16(codec), ProducerID: -1, NumRecords: 1, Records: records}
	data := batch.AppendTo(nil)
	batch.Length = int32(len(data) - lengthEnd)
	batch.CRC = int32(crc32.Checksum(data[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)))
	data = batch.AppendTo(nil)

	d.broker.Produce(d.t, kafkatest.Records(d.in, "replaced on the way")...)
	var proxy *kafkatest.Proxy
	d.broker, proxy = d.broker.Proxied(d.t)
	proxy.Inject(faultproxy.Rule{
		Keys: faultproxy.On(kmsg.Fetch), Times: faultproxy.Always,
		Edit: func(_ kmsg.Request, response kmsg.Response) {
			for _, topic := range response.(*kmsg.FetchResponse).Topics {
				if partition := &topic.Partitions[0]; len(partition.RecordBatches) > 0 {
					partition.RecordBatches = data
				}
			}
		},
	})
}
