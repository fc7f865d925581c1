package wire

import (
	"encoding/binary"
	"net"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// InPlaceSize is the size from which a batch is sent from where it lies, and not copied into its request.
const InPlaceSize = 32 << 10

// splitProduce encodes a produce request without its large batches, and notes where they belong.
type splitProduce struct {
	*kmsg.ProduceRequest
	gaps []gap
}

type gap struct {
	at    int
	batch []byte
}

// AppendTo writes the versions from 7 to 12, which name topics and have no tagged fields.
func (r *splitProduce) AppendTo(dst []byte) []byte {
	appendID, appendName := kbin.AppendNullableString, kbin.AppendString
	appendLength, noTags := kbin.AppendArrayLen, ""
	if r.IsFlexible() {
		appendID, appendName = kbin.AppendCompactNullableString, kbin.AppendCompactString
		appendLength, noTags = kbin.AppendCompactArrayLen, "\x00"
	}
	dst = appendID(dst, r.TransactionID)
	dst = kbin.AppendInt16(dst, r.Acks)
	dst = kbin.AppendInt32(dst, r.TimeoutMillis)
	dst = appendLength(dst, len(r.Topics))
	for _, topic := range r.Topics {
		dst = appendName(dst, topic.Topic)
		dst = appendLength(dst, len(topic.Partitions))
		for _, partition := range topic.Partitions {
			dst = kbin.AppendInt32(dst, partition.Partition)
			dst = appendLength(dst, len(partition.Records))
			if len(partition.Records) < InPlaceSize {
				dst = append(dst, partition.Records...)
			} else {
				r.gaps = append(r.gaps, gap{len(dst), partition.Records})
			}
			dst = append(dst, noTags...)
		}
		dst = append(dst, noTags...)
	}
	return append(dst, noTags...)
}

// join returns the whole request, given its encoding with the size in front.
func (r *splitProduce) join(encoded []byte) net.Buffers {
	parts := make(net.Buffers, 0, 2*len(r.gaps)+1)
	size, from := len(encoded)-4, 0
	for _, gap := range r.gaps {
		parts = append(parts, encoded[from:gap.at], gap.batch)
		size += len(gap.batch)
		from = gap.at
	}
	binary.BigEndian.PutUint32(encoded, uint32(size))
	if from < len(encoded) {
		parts = append(parts, encoded[from:])
	}
	return parts
}

// encode returns a request in parts. It writes all but the large batches to dst, which is empty, and returns that too.
func encode(dst []byte, clientID string, request kmsg.Request, id int32) (encoded []byte, parts net.Buffers) {
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))
	produce, isProduce := request.(*kmsg.ProduceRequest)
	if !isProduce {
		encoded = formatter.AppendRequest(dst, request, id)
		return encoded, net.Buffers{encoded}
	}
	split := &splitProduce{ProduceRequest: produce}
	encoded = formatter.AppendRequest(dst, split, id)
	if len(encoded) == 0 { // the client's id is too long
		return nil, nil
	}
	return encoded, split.join(encoded)
}
