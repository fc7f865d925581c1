package protobuf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// An Any holds a type's URL and a message's bytes. If the type is known, it appears as in
// protojson: the URL under "@type", and then the message's fields. Otherwise it is a plain message.
const (
	anyName           = "google.protobuf.Any"
	anyURL, anyPacked = 1, 2 // the numbers of its fields
	typeKey, valueKey = "@type", "value"
)

// wellKnownFiles returns the files whose types an Any may hold though the schema does not import them.
func wellKnownFiles() []protoreflect.FileDescriptor {
	return []protoreflect.FileDescriptor{
		durationpb.File_google_protobuf_duration_proto,
		emptypb.File_google_protobuf_empty_proto,
		fieldmaskpb.File_google_protobuf_field_mask_proto,
		structpb.File_google_protobuf_struct_proto,
		timestamppb.File_google_protobuf_timestamp_proto,
		wrapperspb.File_google_protobuf_wrappers_proto,
	}
}

// packedType returns the type that an Any's URL names, or nil.
func (m *Message) packedType(url string) *Message {
	return m.known[protoreflect.FullName(url[strings.LastIndexByte(url, '/')+1:])]
}

// packsAsValue reports whether protojson has a form of its own for the type, which an Any shows under "value".
func (m *Message) packsAsValue() bool {
	return m.known != nil || m.special != nil && m.descriptor.ParentFile().Package() == "google.protobuf"
}

// unpack decodes an Any.
func (d *decoder) unpack(m *Message, data []byte) (record.Value, error) {
	var room [2]occurrence
	found, err := d.scan(m, data, room[:0])
	if err != nil {
		return record.Value{}, err
	}
	var url, packed []byte
	for _, o := range found {
		if m.fields[o.field].number == anyURL {
			url = o.data
		} else {
			packed = o.data
		}
	}
	if len(url) == 0 && len(packed) == 0 {
		return record.NewObject(nil), nil
	}
	inner := m.packedType(string(url))
	if inner == nil {
		return d.object(m, data)
	}
	if d.depth >= record.MaxDepth {
		return record.Value{}, datum.ErrTooDeep
	}

	var content record.Value
	if inner.packsAsValue() {
		d.depth++
		content, err = d.message(inner, packed)
		content = oneField(valueKey, content)
		d.depth--
	} else {
		content, err = d.object(inner, packed)
	}
	if err != nil {
		return record.Value{}, err
	}
	name, err := datum.NewText(d.arena, url)
	fields := d.arena.Fields(1 + len(content.Fields()))
	fields[0].Set(typeKey, name)
	copy(fields[1:], content.Fields())
	return record.NewObject(fields), err
}

// pack encodes an Any.
func (e *encoder) pack(dst []byte, m *Message, v record.Value) ([]byte, error) {
	at := slices.IndexFunc(v.Fields(), func(f record.Field) bool { return f.Name == typeKey })
	if at < 0 {
		return e.object(dst, m, v)
	}
	url, err := datum.Text(v.Fields()[at].Value)
	if err != nil {
		return nil, datum.InField(typeKey, err)
	}
	inner := m.packedType(url)
	if inner == nil {
		return nil, fmt.Errorf("the schema does not know the type %s; import its file, or give type_url and value in base64", record.Excerpt(url))
	}
	if e.depth >= record.MaxDepth {
		return nil, datum.ErrTooDeep
	}
	dst = protowire.AppendString(protowire.AppendTag(dst, anyURL, protowire.BytesType), url)
	end := len(dst)
	dst = append(protowire.AppendTag(dst, anyPacked, protowire.BytesType), 0)
	start := len(dst)
	dst, err = e.packed(dst, inner, v.With(slices.Delete(slices.Clone(v.Fields()), at, at+1)))
	switch {
	case err != nil:
		return nil, err
	case len(dst) == start:
		return dst[:end], nil
	}
	return setLength(dst, start), nil
}

// packed encodes what an Any has beside its type.
func (e *encoder) packed(dst []byte, m *Message, content record.Value) ([]byte, error) {
	value, given := content.Get(valueKey)
	// Go gives Empty a value, and Java and Python do not.
	if !m.packsAsValue() && (!given || m.Name() != "google.protobuf.Empty") {
		return e.object(dst, m, content)
	}
	if !given || len(content.Fields()) > 1 {
		return nil, errors.New(`expected only "@type" and "value" for a ` + m.Name())
	}
	e.depth++
	dst, err := e.message(dst, m, value)
	e.depth--
	if err != nil {
		return nil, datum.InField(valueKey, err)
	}
	return dst, nil
}
