package protobuf

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile/walk"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

const proto3 = `syntax = "proto3"; package p; `

// generated returns text as generated code registers it: a descriptor without JSON names.
func generated(t testing.TB, text string) string {
	t.Helper()
	f, _ := compile(t, text)
	descriptor := protodesc.ToFileDescriptorProto(f.descriptor)
	if strings.Contains(text, "2024") {
		descriptor.Edition = descriptorpb.Edition_EDITION_2024.Enum()
	}
	_ = walk.DescriptorProtos(descriptor, func(_ protoreflect.FullName, d proto.Message) error {
		if field, ok := d.(*descriptorpb.FieldDescriptorProto); ok {
			field.JsonName = nil
		}
		return nil
	})
	data, err := proto.Marshal(descriptor)
	if err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.EncodeToString(data)
}

func TestSchemasAsRegistriesHoldThem(t *testing.T) {
	type form struct{ name, text, wire, json string }
	const id, idJSON = "\x0a\x01A", `{"id":"A"}`
	const tags, tagsJSON = "\x0a\x06\x0a\x01k\x12\x01v", `{"tags":{"k":"v"}}`
	const extended = `syntax = "proto2"; package p; message M { optional string id = 1; extensions 9 to 20; }
extend M { optional int32 cents = 9; repeated string notes = 10; }`
	forms := []form{
		{"a descriptor", generated(t, proto3+"message M { string id = 1; string home_city = 2; }"), id + "\x12\x04Oslo", `{"id":"A","home_city":"Oslo"}`},
		{"a descriptor with a map", generated(t, proto3+"message M { map<string, string> tags = 1; }"), tags, tagsJSON},
		{"a descriptor with a delimited map", generated(t, `edition = "2024"; option features.message_encoding = DELIMITED;
message M { map<string, M> parts = 1; }`), "\x0a\x05\x0a\x01k\x12\x00", `{"parts":{"k":{"parts":{}}}}`},
		{"a map's entry", proto3 + `message M { repeated .p.M.TagsEntry tags = 1;
message TagsEntry { option map_entry = true; string key = 1; string value = 2; } }`, tags, tagsJSON},
		{"what only looks like one", proto3 + `message M { repeated TagsEntry tags = 1;
message TagsEntry { option map_entry = false; string key = 1; string value = 2; } }`, tags, `{"tags":[{"key":"k","value":"v"}]}`},
		{"an extension", extended, id + "\x48\x32", `{"id":"A","[p.cents]":50}`},
		{"a descriptor with an extension", generated(t, extended), "\x52\x01x", `{"[p.notes]":["x"]}`},
		{"only a public import", proto3 + `import public "leaf.proto";`, id, idJSON},
		{"a public import of one", proto3 + `import public "middle.proto";`, id, idJSON},
		{"edition 2024", `edition = "2024"; option features.enforce_naming_style = STYLE_LEGACY; message M { string id = 1; }`, id, idJSON},
		{"an option with rules", proto3 + `import "confluent/meta.proto";
message M { string id = 1 [(confluent.field_meta) = {rules: [{name: "r", expr: "true"}]}]; }`, id, idJSON},
		{"options with no import", proto3 + `option (a.b) = 1; option php_generic_services = true;
message M { option (c).d = "x"; string id = 1 [(confluent.field_meta) = {params: [{key: "connect.type", value: "int16"}]}]; }
enum E { option allow_alias = true; A = 0 [(e) = true]; B = 0; }`, id, idJSON},
		{"a missing import that serves only options", proto3 + `import "validate/validate.proto";
message M { repeated int32 n = 1 [(validate.rules).repeated.min_items = 1, packed = false]; }`, "\x08\x01\x08\x02", `{"n":[1,2]}`},
		{"protoc's own file as a reference", proto3 + `import "google/protobuf/any.proto"; import "google/protobuf/type.proto";
message M { string id = 1; }`, id, idJSON},
	}
	known := strings.Fields("confluent/meta confluent/type/decimal confluent/type/variant")
	for name := range strings.FieldsSeq("calendar_period color date datetime dayofweek decimal expr fraction interval latlng money month " +
		"phone_number postal_address quaternion timeofday") {
		known = append(known, "google/type/"+name)
	}
	for _, name := range known {
		// A missing import would pass for an empty file, but Imports would then ask for it.
		text := fmt.Sprintf(`%s import "%s.proto"; message M { string id = 1; }`, proto3, name)
		if wanted, err := Imports("t.proto", text); len(wanted) > 0 || err != nil {
			t.Errorf("%s is not built in (%v)", name, err)
		}
		forms = append(forms, form{name, text, id, idJSON})
	}
	for _, c := range forms {
		f, err := Compile(t.Context(), "t.proto", map[string]string{
			"t.proto":                   c.text,
			"leaf.proto":                proto3 + "message M { string id = 1; }",
			"middle.proto":              proto3 + `import public "leaf.proto";`,
			"google/protobuf/any.proto": `syntax = "proto3"; package google.protobuf; message Any { string type_url = 1; bytes value = 2; }`,
		})
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		m, err := f.At([]int{0}, "M")
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		if got, err := decode(m, []byte(c.wire)); got != c.json {
			t.Errorf("%s: read %s (%v), want %s", c.name, got, err, c.json)
		}
		if got, err := encode(m, strings.Replace(c.json, "home_city", "homeCity", 1)); string(got) != c.wire {
			t.Errorf("%s: wrote %q (%v), want %q", c.name, got, err, c.wire)
		}
	}
}

func TestSchemasThatAreRefused(t *testing.T) {
	untyped := "\x22\x0c\x0a\x01M\x12\x07\x0a\x01a\x18\x01\x28\x0b" // a descriptor whose field is a message, with no type's name
	for text, want := range map[string]string{
		base64.StdEncoding.EncodeToString([]byte(untyped)):                "the field M.a lacks a valid type",
		proto3 + `import "money.proto"; message M { Money total = 1; }`:   `the import "money.proto" is not there`,
		proto3 + `import public "money.proto";`:                           `the import "money.proto" is not there`,
		proto3 + `message M { option map_entry = true; string key = 1; }`: "not just a key = 1 and a value = 2",
		proto3 + "message M {\nstring a = 1;\nstring b = 1; }":            "t.proto:3:",
		`edition = "2024"; export message M { string id = 1; }`:           "edition 2024",
		`edition = "2026"; message M { string id = 1; }`:                  `"2026"`,
	} {
		if _, err := Compile(t.Context(), "t.proto", map[string]string{"t.proto": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", text, err, want)
		}
	}
}

func TestTheFormOfASchemaTellsHowIndexesAreCounted(t *testing.T) {
	const types = "message A {} message B {}"
	hidden := proto3 + "message M { map<string, string> tags = 1; " + types + " }"
	spelled := proto3 + `message M { repeated TagsEntry tags = 1;
message TagsEntry { option map_entry = true; string key = 1; string value = 2; } ` + types + " }"
	for _, c := range []struct {
		name, text string
		read       []string // by the index within M
		writtenB   int
	}{
		{"a descriptor", generated(t, hidden), []string{"A", "A", "B", "no message"}, 2},
		{"text with map_entry", spelled, []string{"A", "A", "B", "no message"}, 2},
		{"text with a map", hidden, []string{"A", "may be a p.M.A or a p.M.B", "B", "no message"}, 1},
		{"a map after the types", proto3 + "message M { " + types + " map<string, string> tags = 1; }", []string{"A", "B", "no message"}, 1},
		{
			"two maps, which the registry may have moved up",
			proto3 + "message M { map<bool, bool> x = 1; map<bool, bool> y = 2; " + types + " message C {} }",
			[]string{"A", "may be a p.M.A or a p.M.B,", "may be a p.M.A or a p.M.B or a p.M.C", "may be a p.M.B or a p.M.C", "C"}, 1,
		},
	} {
		f, _ := compile(t, c.text)
		for index, want := range c.read {
			m, err := f.At([]int{0, index}, "")
			if err == nil && m.Name() != "p.M."+want || err != nil && (len(want) == 1 || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s: the index %d gave %v (%v), want %s", c.name, index, m, err, want)
			}
		}
		b, _ := f.Named("M.B")
		if got, err := f.At(b.Indexes(), "M.B"); got != b || !slices.Equal(b.Indexes(), []int{0, c.writtenB}) {
			t.Errorf("%s: B is written as %v, and read as %v (%v)", c.name, b.Indexes(), got, err)
		}
		if m, err := f.At([]int{0, -1}, ""); err == nil {
			t.Errorf("%s: a negative index gave %s", c.name, m.Name())
		}
	}
}

// Whatever a registry holds is compiled or refused, and what is compiled can be used.
func FuzzCompile(f *testing.F) {
	f.Add(order, []byte("\x08\x01"))
	f.Add(proto3+`message M { repeated E e = 1; message E { option map_entry = true; int32 key = 1; M value = 2; } }`, []byte("\x0a\x00"))
	descriptor, _ := base64.StdEncoding.DecodeString(generated(f, `syntax = "proto2"; enum E { A = 0; }
message M { map<int32, M> a = 1; oneof o { E b = 2; string c = 3; } extensions 9; } extend M { repeated int32 d = 9; }`))
	f.Add(string(descriptor), []byte("\x0a\x00\x10\x00\x48\x01"))
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		if strings.HasPrefix(text, "\x0a") { // as a descriptor begins
			text = base64.StdEncoding.EncodeToString([]byte(text))
		}
		file, err := Compile(t.Context(), "t.proto", map[string]string{"t.proto": text})
		if err != nil {
			return
		}
		for _, m := range file.top {
			if read, err := file.At(m.Indexes(), ""); read != m && !m.entry {
				t.Errorf("%s is not found by its indexes (%v)", m.Name(), err)
			}
			_, _ = decode(m, data) // it must not panic
		}
	})
}
