package wire

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// replyKind is one version of a reply, and which library's form it is decoded to.
type replyKind struct {
	key     kmsg.Key
	version int16
	kafkaGo bool
}

// replyKinds lists every reply that the client decodes.
func replyKinds() (kinds []replyKind) {
	for _, key := range slices.Sorted(maps.Keys(ourVersions)) {
		for version := ourVersions[key].oldest; version <= ourVersions[key].newest; version++ {
			kinds = append(kinds, replyKind{key: key, version: version})
		}
	}
	for _, key := range []protocol.ApiKey{
		protocol.Metadata, protocol.FindCoordinator, protocol.SaslHandshake, protocol.SaslAuthenticate, protocol.CreateTopics,
		protocol.DescribeConfigs, protocol.InitProducerId, protocol.AddPartitionsToTxn, protocol.AddOffsetsToTxn, protocol.EndTxn,
	} {
		for version := key.MinVersion(); version <= key.MaxVersion(); version++ {
			kinds = append(kinds, replyKind{key: kmsg.Key(key), version: version, kafkaGo: true})
		}
	}
	return append(kinds, replyKind{key: kmsg.ApiVersions})
}

func (k replyKind) empty() kmsg.Response {
	response := k.key.Response()
	response.SetVersion(k.version)
	return response
}

func (k replyKind) decode(reply []byte) error {
	if k.kafkaGo {
		_, err := decodeForKafkaGo(reply, protocol.ApiKey(k.key), k.version)
		return err
	}
	return decode(reply, k.empty())
}

// sample returns a valid reply with something in every list and string.
func (k replyKind) sample() (reply []byte) {
	response := k.empty()
	fill(reflect.ValueOf(response).Elem())
	if response.IsFlexible() {
		reply = []byte{0}
	}
	return response.AppendTo(reply)
}

func fill(value reflect.Value) {
	switch kind := value.Kind(); {
	case !value.CanSet():
	case kind == reflect.String:
		value.SetString("x")
	case kind == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0))
	case kind == reflect.Struct:
		for i := range value.NumField() {
			fill(value.Field(i))
		}
	}
}

// wantProportionate fails if work allocates far more than the bytes that it was given.
func wantProportionate(t *testing.T, what any, given int, work func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	if took := after.TotalAlloc - before.TotalAlloc; took > uint64(2<<20+100*given) {
		t.Fatalf("%+v: %d bytes allocated for %d", what, took, given)
	}
}

// Each claim is laid over every place in a valid reply, so it meets every count, length and tag.
func TestNoClaimInAReplyIsTakenOnTrust(t *testing.T) {
	claims := [][]byte{
		{0x7f, 0xff, 0xff, 0xff},
		{0x01, 0x00, 0x00, 0x00},
		{0xff, 0xff, 0xff, 0xff, 0x07},
		{0xff, 0xff, 0xff, 0xff, 0x0f},
		{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01},
		{0x01, 0x09, 0xff, 0xff, 0xff, 0xff, 0x07}, // one tag, of 2 GiB
	}
	for _, kind := range replyKinds() {
		valid := kind.sample()
		if err := kind.decode(valid); err != nil {
			t.Fatalf("%+v: a valid reply: %v", kind, err)
		}
		for _, claim := range claims {
			wantProportionate(t, kind, 2*len(valid)*len(valid), func() {
				for at := range valid {
					for _, replaced := range []int{1, 4} {
						_ = kind.decode(slices.Concat(valid[:at], claim, valid[min(at+replaced, len(valid)):]))
					}
				}
			})
		}
	}
}

func TestAClaimedSizeIsNotAllocatedBeforeItArrives(t *testing.T) {
	wantProportionate(t, "a short reply", replyPrefix, func() {
		if _, err := readSized(bytes.NewReader(make([]byte, replyPrefix)), fetchReplyLimit); err == nil {
			t.Error("it was read as whole")
		}
	})
}

func TestLargeRepliesAreReadWhole(t *testing.T) {
	sent := make([]byte, 17<<20+2)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	for _, size := range []int{replyPrefix, 1 << 20, 1<<20 + 1, len(sent) - 1} {
		from := bytes.NewReader(sent)
		reply, err := readSized(from, size)
		if err != nil || !bytes.Equal(reply.Bytes, sent[:size]) || from.Len() != len(sent)-size {
			t.Errorf("a reply of %d bytes was misread (%v)", size, err)
		}
	}
}

func FuzzReply(f *testing.F) {
	kinds := replyKinds()
	for i, kind := range kinds {
		f.Add(uint8(i), kind.sample())
	}
	f.Fuzz(func(t *testing.T, which uint8, reply []byte) {
		kind := kinds[int(which)%len(kinds)]
		wantProportionate(t, kind, len(reply), func() { _ = kind.decode(reply) })
	})
}
