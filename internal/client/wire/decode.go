package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// decode reads a reply, less its prefix, into a response whose version is set.
// kmsg holds every count and length against the bytes that are left.
func decode(reply []byte, response kmsg.Response) error {
	if response.IsFlexible() {
		reply = skipTags(reply)
	}
	return response.ReadFrom(reply)
}

// decodeForKafkaGo is decode for a request of kafka-go's. Its decoder allocates
// whatever a count or a length claims, and running out of memory cannot be
// recovered from. So it never sees a broker's bytes, only what kmsg has read
// and written again. Checking alone would not do: kmsg takes some counts for
// null that kafka-go takes for billions.
func decodeForKafkaGo(reply []byte, key protocol.ApiKey, version int16) (protocol.Message, error) {
	checked := kmsg.ResponseForKey(int16(key))
	checked.SetVersion(version)
	if err := decode(reply, checked); err != nil {
		return nil, err
	}
	clean := make([]byte, replyPrefix, replyPrefix+len(reply))
	if checked.IsFlexible() {
		clean = append(clean, 0) // the header has no tags
	}
	clean = checked.AppendTo(clean)
	binary.BigEndian.PutUint32(clean, uint32(len(clean)-4))
	_, message, err := protocol.ReadResponse(bytes.NewReader(clean), key, version)
	return message, err
}

// skipTags steps over the tagged fields of a reply's header. It returns nil,
// which no response parses, when they are malformed.
func skipTags(data []byte) []byte {
	next := func() uint64 {
		value, n := binary.Uvarint(data)
		if n <= 0 {
			data = nil
			return 0
		}
		data = data[n:]
		return value
	}
	for count := next(); count > 0 && data != nil; count-- {
		next()
		size := next()
		if size > uint64(len(data)) {
			return nil
		}
		data = data[size:]
	}
	return data
}

// OrEmpty returns a nullable string of the protocol, with "" for null.
func OrEmpty(nullable *string) string { return *cmp.Or(nullable, new(string)) }
