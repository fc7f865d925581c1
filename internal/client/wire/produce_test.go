package wire

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAProduceRequestInPartsIsWhatKmsgWrites(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	versions := ourVersions[kmsg.Produce]
	for version := versions.oldest; version <= versions.newest; version++ {
		for range 40 {
			request := &kmsg.ProduceRequest{Version: version, Acks: int16(r.IntN(3) - 1), TimeoutMillis: r.Int32()}
			if r.IntN(2) == 0 {
				request.TransactionID = new(strings.Repeat("x", r.IntN(200)))
			}
			for range 1 + r.IntN(3) {
				topic := kmsg.ProduceRequestTopic{Topic: strings.Repeat("t", 1+r.IntN(249))}
				for range 1 + r.IntN(3) {
					size := []int{61, 127, InPlaceSize - 1, InPlaceSize, 100_000}[r.IntN(5)]
					records := bytes.Repeat([]byte{byte(r.Int())}, size)
					topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: r.Int32(), Records: records})
				}
				request.Topics = append(request.Topics, topic)
			}
			want := kmsg.NewRequestFormatter(kmsg.FormatterClientID("client")).AppendRequest(nil, request, 7)
			_, parts := encode(nil, "client", request, 7)
			if got := bytes.Join(parts, nil); !bytes.Equal(got, want) {
				t.Fatalf("version %d: got %d bytes, %.80x\nwant %d, %.80x", version, len(got), got, len(want), want)
			}
		}
	}
}
