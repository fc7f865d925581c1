package protobuf

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

func compile(t testing.TB, text string) (*File, *Message) {
	t.Helper()
	f, err := Compile(t.Context(), "t.proto", map[string]string{"t.proto": text})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	m, err := f.Named("")
	if err != nil {
		t.Fatal(err)
	}
	return f, m
}

func encode(m *Message, text string) ([]byte, error) {
	v, err := json.Parse(nil, text)
	if err != nil {
		return nil, err
	}
	return m.Encode(nil, v, datum.Style{})
}

// decode also holds AppendJSON to the same result, so that every test and fuzz target covers it.
func decode(m *Message, data []byte) (text string, err error) {
	warned := ""
	style := datum.Style{Warn: func(string) { warned = " with a warning" }}
	v, err := m.Decode(new(record.Arena), data, style)
	if err == nil {
		var out []byte
		out, err = json.Append(nil, v)
		text = string(out) + warned
	}
	warned = ""
	direct, ok := m.AppendJSON(make([]byte, 0, 256), new(record.Arena), data, style)
	if ok && (err != nil || string(direct)+warned != text) {
		panic(fmt.Sprintf("AppendJSON gave %s for %x, and Decode %s (%v)", direct, data, text, err))
	}
	return text, err
}

const order = `syntax = "proto3"; package shop;
import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto"; import "google/protobuf/wrappers.proto";
import "google/protobuf/any.proto"; import "google/protobuf/field_mask.proto";
import "google/protobuf/struct.proto"; import "confluent/type/decimal.proto"; import "google/type/date.proto"; import "google/type/timeofday.proto";
message Order {
  optional uint64 order_id = 1;
  google.protobuf.Timestamp at = 2;
  confluent.type.Decimal total = 3;
  google.protobuf.Duration wait = 4;
  google.protobuf.Int64Value count = 5;
  google.protobuf.Struct extra = 6;
  google.type.Date due = 7;
  google.type.TimeOfDay by = 8;
  oneof pay { string card = 9; Line cash = 10; }
  Order next = 11;
  google.protobuf.Any event = 12;
  google.protobuf.FieldMask mask = 13;
  message Line { map<string, int32> tags = 1; repeated sint32 qty = 2; string sku = 3; message Part {} }
}
message Refund {}`

func TestWhatAPutTakesAndAGetGives(t *testing.T) {
	_, m := compile(t, order)
	for put, want := range map[string]string{
		`{"orderId":"18446744073709551615"}`:                                                    `{"order_id":18446744073709551615}`,
		`{"order_id":0,"at":null}`:                                                              `{"order_id":0}`,
		`{"at":"1969-12-31T23:59:59.5Z","wait":"-1.5s","count":0}`:                              `{"at":"1969-12-31T23:59:59.500Z","wait":"-1.500s","count":0}`,
		`{"total":-123456789012345678901234567890123456.50}`:                                    "",
		`{"extra":{"a":[1,null,"x",{"b":true}]}}`:                                               "",
		`{"due":"2026-01-02","by":"03:04:05"}`:                                                  "",
		`{"due":{"year":2026}}`:                                                                 `{"due":{"year":2026,"month":0,"day":0}}`,
		`{"cash":{}}`:                                                                           `{"cash":{"tags":{},"qty":[],"sku":""}}`,
		`{"card":"","cash":{}}`:                                                                 "error: cash: card is given too",
		`{"next":{"cash":{"qty":[1,"x"]}}}`:                                                     "error: next.cash.qty[1]: expected a whole number",
		`{"mask":"id,buyer.fullName"}`:                                                          `{"mask":{"paths":["id","buyer.full_name"]}}`,
		`{"mask":"id, name"}`:                                                                   "error: mask: expected paths such as",
		`{"event":{"orderId":1,"@type":"x/shop.Order"}}`:                                        `{"event":{"@type":"x/shop.Order","order_id":1}}`,
		`{"event":{"type_url":"x/shop.Order","value":"CAE="}}`:                                  `{"event":{"@type":"x/shop.Order","order_id":1}}`,
		`{"event":{"type_url":"x/other.Type","value":"CAE="}}`:                                  "",
		`{"event":{"@type":"x/google.protobuf.Duration","value":"1s"}}`:                         "",
		`{"event":{"@type":"x/google.protobuf.Empty"}}`:                                         "",
		`{"event":{"@type":"x/confluent.type.Decimal","value":"AQ==","precision":0,"scale":2}}`: "",
		`{"event":{"@type":"x/other.Type","id":1}}`:                                             `error: event: the schema does not know the type "x/other.Type"`,
		`{"event":{"@type":"x/google.protobuf.Duration","seconds":1}}`:                          `error: event: expected only "@type" and "value"`,
		`{"id":1}`:        "error: id: the schema has no such field",
		`{"order_id":-1}`: "error: not negative",
	} {
		if want == "" {
			want = put
		}
		wire, err := encode(m, put)
		got := ""
		if err == nil {
			got, err = decode(m, wire)
		}
		if text, fails := strings.CutPrefix(want, "error: "); fails && (err == nil || !strings.Contains(err.Error(), text)) || !fails && got != want {
			t.Errorf("%s gave %s (%v), want %s", put, got, err, want)
		}
	}
}

func TestWrongAndHostileMessages(t *testing.T) {
	_, m := compile(t, order)
	if got, _ := decode(m, protowire.AppendVarint(protowire.AppendTag(nil, 99, protowire.VarintType), 1)); got != "{} with a warning" {
		t.Errorf("an unknown field gave %s", got)
	}
	var deep []byte
	for range 1000 {
		deep = protowire.AppendBytes(protowire.AppendTag(nil, 11, protowire.BytesType), deep)
	}
	var packed []byte
	for range 1000 {
		packed = protowire.AppendBytes([]byte("\x0a\x14/google.protobuf.Any\x12"), packed)
	}
	for want, wire := range map[string][]byte{
		"deeper than":     protowire.AppendBytes(protowire.AppendTag(nil, 12, protowire.BytesType), packed),
		"nested deeper":   deep,
		"not Protobuf":    protowire.AppendVarint(protowire.AppendTag(nil, 9, protowire.BytesType), 1<<40),
		"it is not Proto": bytes.Repeat(protowire.AppendTag(nil, 99, protowire.StartGroupType), 100_000),
	} {
		if _, err := decode(m, wire); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// What decodes must encode again, to a message with the same JSON.
func FuzzDecode(f *testing.F) {
	_, m := compile(f, `syntax = "proto3"; message M { repeated sint64 a = 1; map<int32, M> b = 2; M c = 3; double d = 4; repeated fixed32 e = 5; string f = 6; }`)
	seed, _ := encode(m, `{"a":[1,-1],"b":{"1":{"d":0.5}},"c":{"e":[7],"f":"x"}}`)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := decode(m, data)
		text, _ = strings.CutSuffix(text, " with a warning")
		if err != nil {
			return
		}
		wire, err := encode(m, text)
		if again, _ := decode(m, wire); again != text || proto.Unmarshal(wire, dynamicpb.NewMessage(m.descriptor)) != nil {
			t.Errorf("%s came back as %s (%v)", text, again, err)
		}
	})
}
