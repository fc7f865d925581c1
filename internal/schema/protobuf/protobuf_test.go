package protobuf

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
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

func decode(m *Message, data []byte) (text string, err error) {
	warned := ""
	v, err := m.Decode(new(record.Arena), data, datum.Style{Warn: func(string) { warned = " with a warning" }})
	if err != nil {
		return "", err
	}
	out, err := json.Append(nil, v)
	return string(out) + warned, err
}

func randomSchema(r *rand.Rand) string {
	types := strings.Fields("int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string float double bytes E M")
	text, numbers := `syntax = "proto3"; enum E { A = 0; B = 1; } message M {`, r.Perm(300)
	for i := range 1 + r.IntN(30) {
		typ, name, number := types[r.IntN(len(types))], fmt.Sprintf("field_%d", i), numbers[i]+1
		switch shape := r.IntN(6); shape {
		case 0:
			text += fmt.Sprintf("map<%s, %s> %s = %d;", types[r.IntN(12)], typ, name, number)
		case 1:
			text += fmt.Sprintf("oneof o%d { %s %s = %d; string other_%[1]d = %[5]d; }", i, typ, name, number, number+300)
		default:
			text += fmt.Sprintf("%s %s %s = %d;", []string{"", "", "optional", "repeated"}[shape-2], typ, name, number)
		}
	}
	return text + "}"
}

func randomValue(r *rand.Rand, f protoreflect.FieldDescriptor, depth int) protoreflect.Value {
	n := int64(r.Uint64()) >> r.IntN(65)
	switch kind := f.Kind().String(); {
	case kind == "message":
		return protoreflect.ValueOfMessage(randomMessage(r, f.Message(), depth-1))
	case strings.HasPrefix(kind, "uint"), strings.HasPrefix(kind, "fixed"):
		return protoreflect.ValueOf(map[bool]any{true: uint32(n), false: uint64(n)}[strings.HasSuffix(kind, "32")])
	case strings.HasSuffix(kind, "32"), strings.HasSuffix(kind, "64"):
		return protoreflect.ValueOf(map[bool]any{true: int32(n), false: n}[strings.HasSuffix(kind, "32")])
	default:
		text := strings.Repeat("é?", r.IntN(60))
		return protoreflect.ValueOf(map[string]any{
			"bool": n > 0, "string": text, "bytes": []byte(text), "float": float32(n) / 7, "double": float64(n) * 1e5 / 7,
			"enum": protoreflect.EnumNumber(r.IntN(3)),
		}[kind])
	}
}

func randomMessage(r *rand.Rand, d protoreflect.MessageDescriptor, depth int) *dynamicpb.Message {
	m := dynamicpb.NewMessage(d)
	for i := 0; i < d.Fields().Len() && depth > 0; i++ {
		for f, left := d.Fields().Get(i), r.IntN(3); left > 0; left-- {
			switch {
			case f.IsMap():
				m.Mutable(f).Map().Set(randomValue(r, f.MapKey(), depth).MapKey(), randomValue(r, f.MapValue(), depth))
			case f.IsList():
				m.Mutable(f).List().Append(randomValue(r, f, depth))
			default:
				m.Set(f, randomValue(r, f, depth))
			}
		}
	}
	return m
}

func TestRandomSchemasAgreeWithGooglesLibrary(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 2))
		_, m := compile(t, randomSchema(r))
		// Two messages one after the other are one, merged.
		first, _ := proto.Marshal(randomMessage(r, m.descriptor, 3))
		second, _ := proto.Marshal(randomMessage(r, m.descriptor, int(seed%2)*2))
		wire, want := slices.Concat(first, second), dynamicpb.NewMessage(m.descriptor)
		if err := proto.Unmarshal(wire, want); err != nil {
			t.Fatal(err)
		}
		ours, err := decode(m, wire)
		read := dynamicpb.NewMessage(m.descriptor)
		if unread := protojson.Unmarshal([]byte(ours), read); unread != nil || !proto.Equal(read, want) {
			t.Fatalf("seed %d: read %s (%v, %v), want %v", seed, ours, err, unread, want)
		}
		for _, text := range []string{ours, protojson.Format(want)} {
			written, err := encode(m, text)
			if unread := proto.Unmarshal(written, read); err != nil || unread != nil || !proto.Equal(read, want) {
				t.Fatalf("seed %d: wrote %s as %v (%v, %v)", seed, text, read, err, unread)
			}
		}
	}
}

const order = `syntax = "proto3"; package shop;
import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto"; import "google/protobuf/wrappers.proto";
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
  message Line { map<string, int32> tags = 1; repeated sint32 qty = 2; string sku = 3; message Part {} }
}
message Refund {}`

func TestWhatAPutTakesAndAGetGives(t *testing.T) {
	_, m := compile(t, order)
	for put, want := range map[string]string{
		`{"orderId":"18446744073709551615"}`:                       `{"order_id":18446744073709551615}`,
		`{"order_id":0,"at":null}`:                                 `{"order_id":0}`,
		`{"at":"1969-12-31T23:59:59.5Z","wait":"-1.5s","count":0}`: `{"at":"1969-12-31T23:59:59.500Z","wait":"-1.5s","count":0}`,
		`{"total":-123456789012345678901234567890123456.50}`:       "",
		`{"extra":{"a":[1,null,"x",{"b":true}]}}`:                  "",
		`{"due":"2026-01-02","by":"03:04:05"}`:                     "",
		`{"due":{"year":2026}}`:                                    `{"due":{"year":2026,"month":0,"day":0}}`,
		`{"cash":{}}`:                                              `{"cash":{"tags":{},"qty":[],"sku":""}}`,
		`{"card":"","cash":{}}`:                                    "error: cash: card is given too",
		`{"next":{"cash":{"qty":[1,"x"]}}}`:                        "error: next.cash.qty[1]: expected a whole number",
		`{"id":1}`:                                                 "error: id: the schema has no such field",
		`{"order_id":-1}`:                                          "error: not negative",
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

func TestMessagesAreFoundByTheirIndexes(t *testing.T) {
	text, _ := compile(t, order)
	serialized, _ := proto.Marshal(protodesc.ToFileDescriptorProto(text.descriptor))
	f, _ := compile(t, base64.StdEncoding.EncodeToString(serialized))
	for _, c := range []struct {
		path []int
		want string
	}{{[]int{1}, "shop.Refund"}, {[]int{0, 0, 1}, "shop.Order.Line.Part"}, {[]int{0, 0, 0}, "shop.Order.Line.Part"}} {
		if m, err := f.At(c.path); err != nil || m.Name() != c.want {
			t.Errorf("%v gave %v (%v), want %s", c.path, m, err, c.want)
		}
	}
	if m, err := f.Named("Order.Line.Part"); err != nil || !slices.Equal(m.Indexes(), []int{0, 0, 1}) {
		t.Errorf("got %v (%v)", m, err)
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
	for want, wire := range map[string][]byte{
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
		if text, _ = strings.CutSuffix(text, " with a warning"); err != nil {
			return
		}
		wire, err := encode(m, text)
		if again, _ := decode(m, wire); again != text || proto.Unmarshal(wire, dynamicpb.NewMessage(m.descriptor)) != nil {
			t.Errorf("%s came back as %s (%v)", text, again, err)
		}
	})
}
