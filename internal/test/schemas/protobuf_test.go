package schemas

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/test/kafkatest"
)

// registerProtobuf returns the bytes with which a message names the schema.
func (r rig) registerProtobuf(t *testing.T, subject, text string) string {
	t.Helper()
	id, err := r.client(t).RegisterSchema(t.Context(), subject, sr.Schema{Schema: text, Type: sr.TypeProtobuf}, -1, -1)
	must(t, err)
	return string(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)))
}

func TestAMapIsReadAndWrittenAsConfluentsRegistrySpellsIt(t *testing.T) {
	t.Parallel()
	r, _ := withOwnRegistry(t)
	topic := r.Topic(t, 1)
	prefix := r.registerProtobuf(t, topic+"-value", `syntax = "proto3"; package shop;
message Order {
  string id = 1;
  repeated .shop.Order.TagsEntry tags = 2;
  message TagsEntry { option map_entry = true; string key = 1; string value = 2; }
}`)
	const value = `{"id":"A","tags":{"k":"v"}}` + "\n"
	attempt(t, value, "put", "--format", "lines", r.on(topic)+"-VHM protobuf").expect(t, 0, "")
	if got, want := string(r.ReadAll(t, topic)[0].Value), prefix+"\x00\x0a\x01A\x12\x06\x0a\x01k\x12\x01v"; got != want {
		t.Errorf("the PUT wrote %q, want %q", got, want)
	}
	r.getLines(t, topic, "-VHM protobuf").expect(t, 0, value)
}

func TestIndexesThatFitTwoTypesStopAGetUntilTheTypeIsNamed(t *testing.T) {
	t.Parallel()
	r, _ := withOwnRegistry(t)
	topic := r.Topic(t, 1)
	text, err := os.ReadFile("testdata/protobuf/event.proto")
	must(t, err)
	// The indexes 0 and 1 are Java's for Refunded, and Go's for Paid.
	r.Produce(t, kafkatest.Records(topic, r.registerProtobuf(t, topic+"-value", string(text))+"\x04\x00\x02"+"\x08\x05")...)

	const usage = 56
	for _, mode := range []string{"fail", "skip"} {
		group := r.Name(t)
		r.getLines(t, topic, "-VHM protobuf -AOR earliest -GID "+group+" -DFM "+mode).
			expect(t, usage, "", "shop.Event.Paid or a shop.Event.Refunded", "-VTYPE")
		if committed := r.Committed(t, group, topic)[0]; committed > 0 {
			t.Errorf("under -DFM %s the group is at offset %d", mode, committed)
		}
	}
	r.getLines(t, topic, "-VHM protobuf -VTYPE Event.Refunded").expect(t, 0, `{"refund":5}`+"\n")
	r.getLines(t, topic, "-VHM protobuf -VTYPE Event.Paid").expect(t, 0, `{"cents":5}`+"\n")
	r.getLines(t, topic, "-VHM protobuf -VTYPE Event").expect(t, exitBadInput, "", "not a Event")
}

func TestImportsAreFoundFromTheRootOfAPackageTree(t *testing.T) {
	t.Parallel()
	r, _ := withOwnRegistry(t)
	root := t.TempDir()
	common, orders := filepath.Join(root, "shop", "common", "v1"), filepath.Join(root, "shop", "order", "v1")
	must(t, os.MkdirAll(common, 0o700))
	must(t, os.MkdirAll(orders, 0o700))
	// Both packages have a types.proto, and the one beside the schema must not stand in for the other.
	saved(t, common, "types.proto", `syntax = "proto3"; package shop.common.v1; message Money { int64 cents = 1; }`)
	saved(t, orders, "types.proto", `syntax = "proto3"; package shop.order.v1; import "shop/common/v1/types.proto";
message Line { shop.common.v1.Money price = 1; }`)
	saved(t, orders, "order.proto", `syntax = "proto3"; package shop.order.v1;
import "shop/common/v1/types.proto"; import "shop/order/v1/types.proto";
message Order { shop.common.v1.Money total = 1; Line line = 2; }`)

	const value = `{"total":{"cents":5},"line":{"price":{"cents":4}}}`
	for dir, file := range map[string]string{root: "shop/order/v1/order.proto", orders: "order.proto"} {
		topic := r.Topic(t, 1)
		put := program(t, "put", "--format", "lines", r.on(topic)+"-VHM protobuf -VSCHEMA "+file)
		put.Dir = dir
		put.Stdin = strings.NewReader(value + "\n")
		kafkatest.Output(t, put)
		r.getLines(t, topic, "-VHM protobuf").expect(t, 0, value+"\n")
	}
}
