package protobuf

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
)

const randomImports = `import "google/protobuf/any.proto"; import "google/protobuf/duration.proto"; import "google/protobuf/empty.proto";
import "google/protobuf/field_mask.proto"; import "google/protobuf/struct.proto"; import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto"; import "google/type/date.proto"; import "google/type/timeofday.proto";
import "confluent/type/decimal.proto";`

var (
	scalarTypes = strings.Fields("int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string float double bytes E M")
	googleTypes = strings.Fields("Any Any Duration Empty Struct Value ListValue NullValue Timestamp " +
		"BoolValue BytesValue DoubleValue FloatValue Int32Value Int64Value StringValue UInt32Value UInt64Value")
	// A GET gives these in a form that protojson does not read.
	ownFormTypes = strings.Fields("google.protobuf.FieldMask google.type.Date google.type.TimeOfDay confluent.type.Decimal")
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomSchema(r *rand.Rand, moreTypes []string) string {
	types := slices.Concat(scalarTypes, moreTypes)
	for _, name := range googleTypes {
		types = append(types, "google.protobuf."+name)
	}
	head := pick(r, `syntax = "proto3";`, `syntax = "proto2";`, `edition = "2023";`, `edition = "2024"; option features.message_encoding = DELIMITED;`)
	proto2, proto3 := strings.Contains(head, "proto2"), strings.Contains(head, "proto3")
	labels := []string{"", "repeated"}
	if proto2 {
		labels[0] = "optional"
	} else if proto3 {
		labels = append(labels, "optional")
	}

	var fields, extensions string
	numbers := r.Perm(300)
	for i := range 1 + r.IntN(30) {
		typ, name, number := pick(r, types...), fmt.Sprintf("field_%d", i), numbers[i]+1
		switch shape := r.IntN(10); {
		case shape == 0:
			fields += fmt.Sprintf("map<%s, %s> %s = %d;", pick(r, scalarTypes[:12]...), typ, name, number)
		case shape == 1:
			fields += fmt.Sprintf("oneof o%d { %s %s = %d; string other_%[1]d = %[5]d; }", i, typ, name, number, number+300)
		case shape == 2: // one field's JSON name is the other's own
			fields += fmt.Sprintf(`%s %s a_%d = %d [json_name = "b_%[3]d"]; %[1]s string b_%[3]d = %[5]d;`, labels[0], typ, i, number, number+300)
		case shape == 3 && !proto3:
			extensions += fmt.Sprintf("extend M { %s %s %s = %d; }", pick(r, labels...), typ, name, number+1000)
		case shape == 4 && proto2:
			fields += fmt.Sprintf("%s group Group%d = %d { optional %s inner = 1; }", pick(r, labels...), i, number, typ)
		default:
			fields += fmt.Sprintf("%s %s %s = %d;", pick(r, labels...), typ, name, number)
		}
	}
	if !proto3 {
		fields += "extensions 1000 to 2000;"
	}
	return head + randomImports + "enum E { A = 0; B = 1; } message M {" + fields + "}" + extensions
}

// generator makes messages with Google's library.
type generator struct {
	*rand.Rand
	types    *protoregistry.Types
	packable []protoreflect.MessageDescriptor
}

func newGenerator(t *testing.T, r *rand.Rand, f *File, moreTypes []string) generator {
	t.Helper()
	g := generator{Rand: r, types: new(protoregistry.Types)}
	names := append([]string{"M"}, moreTypes...)
	for _, name := range googleTypes {
		names = append(names, "google.protobuf."+name)
	}
	for _, name := range slices.Compact(names) {
		if m := f.messages[protoreflect.FullName(name)]; m != nil {
			g.packable = append(g.packable, m.descriptor)
			if err := g.types.RegisterMessage(dynamicpb.NewMessageType(m.descriptor)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for i := range f.descriptor.Extensions().Len() {
		if err := g.types.RegisterExtension(dynamicpb.NewExtensionType(f.descriptor.Extensions().Get(i))); err != nil {
			t.Fatal(err)
		}
	}
	return g
}

func (g generator) value(f protoreflect.FieldDescriptor, depth int) protoreflect.Value {
	n := int64(g.Uint64()) >> g.IntN(65)
	switch kind := f.Kind().String(); {
	case f.Message() != nil:
		return protoreflect.ValueOfMessage(g.message(f.Message(), depth-1))
	case f.Enum() != nil && f.Enum().Name() == "NullValue":
		return protoreflect.ValueOfEnum(0)
	case strings.HasPrefix(kind, "uint"), strings.HasPrefix(kind, "fixed"):
		return protoreflect.ValueOf(map[bool]any{true: uint32(n), false: uint64(n)}[strings.HasSuffix(kind, "32")])
	case strings.HasSuffix(kind, "32"), strings.HasSuffix(kind, "64"):
		return protoreflect.ValueOf(map[bool]any{true: int32(n), false: n}[strings.HasSuffix(kind, "32")])
	default:
		text := pick(g.Rand, strings.Repeat("é?", g.IntN(70)), "", "NaN", "007", "7.0", "true", "null", "#text", "@type", "\x00\"\n")
		x := pick(g.Rand, float64(n)*1e5/7, float64(n), math.Copysign(0, -1), math.MaxFloat32, math.SmallestNonzeroFloat32, 1e21, 1e-7)
		if f.ContainingMessage().FullName() != anyValue { // which cannot hold these in JSON
			x = pick(g.Rand, x, x, x, math.Inf(1), math.Inf(-1), math.Float64frombits(0x7ff8<<48))
		}
		return protoreflect.ValueOf(map[string]any{
			"bool": n > 0, "string": text, "bytes": []byte(text), "float": float32(x), "double": x, "enum": protoreflect.EnumNumber(g.IntN(3)),
		}[kind])
	}
}

func (g generator) message(d protoreflect.MessageDescriptor, depth int) *dynamicpb.Message {
	m := dynamicpb.NewMessage(d)
	set := func(name protoreflect.Name, v any) { m.Set(d.Fields().ByName(name), protoreflect.ValueOf(v)) }
	nanos := pick(g.Rand, 0, 5e8, 1000, g.Int32N(1e9))
	switch d.FullName() {
	case "google.protobuf.Timestamp":
		set("seconds", pick(g.Rand, -62135596800, 253402300799, g.Int64N(4e9)-2e9))
		set("nanos", nanos)
	case "google.protobuf.Duration":
		sign := pick[int32](g.Rand, 1, -1)
		set("seconds", int64(sign)*pick(g.Rand, 0, 315576000000, g.Int64N(100)))
		set("nanos", sign*nanos)
	case "google.protobuf.FieldMask":
		for range g.IntN(3) {
			m.Mutable(d.Fields().Get(0)).List().Append(protoreflect.ValueOf(pick(g.Rand, "id", "buyer.full_name", "a_b_c1")))
		}
	case anyValue:
		f := d.Fields().Get(g.IntN(d.Fields().Len()))
		m.Set(f, g.value(f, depth+g.IntN(2)))
	case anyName:
		if depth >= 0 {
			inner := pick(g.Rand, g.packable...)
			data, _ := proto.Marshal(g.message(inner, depth-1))
			set("type_url", "type.googleapis.com/"+string(inner.FullName()))
			set("value", data)
		}
	default:
		for i := range d.Fields().Len() {
			g.fill(m, d.Fields().Get(i), depth)
		}
		var extensions []protoreflect.FieldDescriptor
		g.types.RangeExtensionsByMessage(d.FullName(), func(x protoreflect.ExtensionType) bool {
			extensions = append(extensions, x.TypeDescriptor())
			return true
		})
		slices.SortFunc(extensions, func(a, b protoreflect.FieldDescriptor) int { return int(a.Number() - b.Number()) })
		for _, f := range extensions {
			g.fill(m, f, depth)
		}
	}
	return m
}

func (g generator) fill(m *dynamicpb.Message, f protoreflect.FieldDescriptor, depth int) {
	for left := g.IntN(3); left > 0 && depth > 0; left-- {
		switch {
		case f.IsMap():
			m.Mutable(f).Map().Set(g.value(f.MapKey(), depth).MapKey(), g.value(f.MapValue(), depth))
		case f.IsList():
			m.Mutable(f).List().Append(g.value(f, depth))
		default:
			m.Set(f, g.value(f, depth))
		}
	}
}

func TestRandomMessagesMeanWhatTheyDoToProtojson(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 2))
		var moreTypes []string
		if seed%3 == 0 {
			moreTypes = ownFormTypes
		}
		schema := randomSchema(r, moreTypes)
		f, m := compile(t, schema)
		g := newGenerator(t, r, f, moreTypes)
		fromWire, fromJSON := proto.UnmarshalOptions{Resolver: g.types}, protojson.UnmarshalOptions{Resolver: g.types}
		// Messages are compared as JSON, since the bytes in an Any may differ for one meaning.
		meaning := func(unmarshal func([]byte, proto.Message) error, data []byte) string {
			read := dynamicpb.NewMessage(m.descriptor)
			err := unmarshal(data, read)
			text, unwritten := protojson.MarshalOptions{Resolver: g.types}.Marshal(read)
			if err != nil || unwritten != nil {
				t.Fatalf("seed %d: %v, %v\n%s\n%q", seed, err, unwritten, schema, data)
			}
			return string(text)
		}
		message := g.message(m.descriptor, 3)
		wire, _ := proto.Marshal(message)
		want := meaning(fromWire.Unmarshal, wire)

		for _, options := range []protojson.MarshalOptions{{}, {UseEnumNumbers: true, EmitDefaultValues: true}, {EmitUnpopulated: true}, {UseProtoNames: true}} {
			if options.UseProtoNames && strings.Contains(schema, "json_name") { // protojson itself cannot read that back
				continue
			}
			options.Resolver = g.types
			text, _ := options.Marshal(message)
			written, err := encode(m, string(text))
			if err != nil || meaning(fromWire.Unmarshal, written) != meaning(fromJSON.Unmarshal, text) {
				t.Fatalf("seed %d: %s\nwrote %s\nas %s (%v)", seed, schema, text, meaning(fromWire.Unmarshal, written), err)
			}
		}
		if moreTypes != nil {
			continue
		}
		ours, err := decode(m, wire)
		if err != nil || meaning(fromJSON.Unmarshal, []byte(ours)) != want {
			t.Fatalf("seed %d: %s\nread %s (%v)\nwant %s", seed, schema, ours, err, want)
		}
		if written, err := encode(m, ours); err != nil || meaning(fromWire.Unmarshal, written) != want {
			t.Fatalf("seed %d: %s\n%s does not come back (%v)", seed, schema, ours, err)
		}
	}
}

func TestTwoMessagesInARowAreMerged(t *testing.T) {
	f, m := compile(t, `syntax = "proto3";
message M { M next = 1; repeated sint32 list = 2; map<string, M> parts = 3; oneof pay { string card = 4; M cash = 5; } int64 id = 6; }`)
	for seed := range uint64(100) {
		g := newGenerator(t, rand.New(rand.NewPCG(seed, 2)), f, nil)
		first, _ := proto.Marshal(g.message(m.descriptor, 3))
		second, _ := proto.Marshal(g.message(m.descriptor, 3))
		wire, want, read := slices.Concat(first, second), dynamicpb.NewMessage(m.descriptor), dynamicpb.NewMessage(m.descriptor)
		if err := proto.Unmarshal(wire, want); err != nil {
			t.Fatal(err)
		}
		ours, err := decode(m, wire)
		if unread := protojson.Unmarshal([]byte(ours), read); unread != nil || !proto.Equal(read, want) {
			t.Fatalf("seed %d: read %s (%v, %v), want %v", seed, ours, err, unread, want)
		}
	}
}
