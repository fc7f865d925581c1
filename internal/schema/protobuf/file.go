// Package protobuf reads and writes Protobuf messages by walking their
// descriptors, straight to and from record values. Start with Compile.
package protobuf

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"kafka-adapter/internal/schema/datum"
)

// File is a compiled .proto file.
type File struct {
	descriptor protoreflect.FileDescriptor
	top        []*Message
	messages   map[protoreflect.FullName]*Message
}

// Message is a message type.
type Message struct {
	descriptor    protoreflect.MessageDescriptor
	fields        []field
	names         datum.Names
	byNumber      map[protowire.Number]int
	special       *special
	entry         bool       // of a map
	nested        []*Message // only for the types that the file itself declares
	unknownFields string     // the warning for fields that the type lacks
	isTimestamp   bool       // google.protobuf.Timestamp, with its standard fields
	// usual holds, for each tag of one byte, the place of its field counted from 1. It is 0 for a tag that needs
	// a closer look: of an unknown field, a packed list or a member of a oneof.
	usual [0x80]uint8
	// known is set only for Any, and holds the types that it can be unpacked to.
	known map[protoreflect.FullName]*Message
}

// field holds what a descriptor would be asked for each message.
type field struct {
	protoreflect.FieldDescriptor
	name                          string
	prefix                        string // see datum.MemberPrefix
	number                        protowire.Number
	kind                          protoreflect.Kind
	wire                          protowire.Type
	list, isMap, packed, presence bool
	required                      bool
	hasRivals                     bool // its oneof has other members
	oneof                         protoreflect.OneofDescriptor
	message                       *Message
	enum                          protoreflect.EnumValueDescriptors
	symbols                       []string // the names of enum's numbers, from 0 to the first gap
}

// builder makes the messages of a file, and those that they use.
type builder struct {
	messages   map[protoreflect.FullName]*Message
	entries    map[protoreflect.FullName]bool
	visited    map[string]bool // files
	declared   []protoreflect.MessageDescriptor
	extensions map[protoreflect.FullName][]protoreflect.FieldDescriptor // by the message that they extend
}

func newFile(descriptor protoreflect.FileDescriptor, entries map[protoreflect.FullName]bool) *File {
	b := builder{
		messages:   map[protoreflect.FullName]*Message{},
		entries:    entries,
		visited:    map[string]bool{},
		extensions: map[protoreflect.FullName][]protoreflect.FieldDescriptor{},
	}
	b.visitFile(descriptor)
	f := &File{descriptor: exported(descriptor), messages: b.messages}
	f.top = b.addAll(f.descriptor.Messages())
	if packer := b.messages[anyName]; packer != nil {
		for _, file := range wellKnownFiles() {
			b.visitFile(file)
		}
		for _, d := range b.declared {
			b.add(d)
		}
		packer.known = b.messages
	}
	return f
}

// exported returns the file whose messages a schema stands for. As for Confluent's
// serializers, a file that has none of its own stands for its only public import.
func exported(file protoreflect.FileDescriptor) protoreflect.FileDescriptor {
	var public []protoreflect.FileDescriptor
	for i := range file.Imports().Len() {
		if imported := file.Imports().Get(i); imported.IsPublic {
			public = append(public, imported.FileDescriptor)
		}
	}
	if file.Messages().Len() > 0 || len(public) != 1 {
		return file
	}
	return exported(public[0])
}

// visitFile collects the messages and extensions of a file and of all that it imports.
func (b *builder) visitFile(file protoreflect.FileDescriptor) {
	if b.visited[file.Path()] {
		return
	}
	b.visited[file.Path()] = true
	b.visit(file.Messages(), file.Extensions())
	for i := range file.Imports().Len() {
		b.visitFile(file.Imports().Get(i).FileDescriptor)
	}
}

func (b *builder) visit(messages protoreflect.MessageDescriptors, extensions protoreflect.ExtensionDescriptors) {
	for i := range extensions.Len() {
		extended := extensions.Get(i).ContainingMessage().FullName()
		b.extensions[extended] = append(b.extensions[extended], extensions.Get(i))
	}
	for i := range messages.Len() {
		d := messages.Get(i)
		b.declared = append(b.declared, d)
		b.visit(d.Messages(), d.Extensions())
	}
}

func (b *builder) addAll(list protoreflect.MessageDescriptors) []*Message {
	all := make([]*Message, list.Len())
	for i := range all {
		all[i] = b.add(list.Get(i))
		all[i].nested = b.addAll(list.Get(i).Messages())
	}
	return all
}

func (b *builder) add(descriptor protoreflect.MessageDescriptor) *Message {
	name := descriptor.FullName()
	if m := b.messages[name]; m != nil {
		return m
	}
	m := &Message{
		descriptor:    descriptor,
		byNumber:      map[protowire.Number]int{},
		special:       specialFor(descriptor),
		unknownFields: fmt.Sprintf("a message has fields that %s lacks, and they are dropped; check the schema and its message type", name),
		entry:         descriptor.IsMapEntry() || b.entries[name],
	}
	b.messages[name] = m
	for i := range descriptor.Fields().Len() {
		b.addField(m, descriptor.Fields().Get(i))
	}
	for _, extension := range b.extensions[name] {
		b.addField(m, extension)
	}
	m.isTimestamp = name == timestampName && len(m.fields) == 2 &&
		m.fields[0].is("seconds", protoreflect.Int64Kind) && m.fields[1].is("nanos", protoreflect.Int32Kind)
	return m
}

func (f *field) is(name string, kind protoreflect.Kind) bool {
	return f.name == name && f.kind == kind && f.Cardinality() == protoreflect.Optional
}

func (b *builder) addField(m *Message, d protoreflect.FieldDescriptor) {
	f := field{
		FieldDescriptor: d, name: shownName(d), number: d.Number(), kind: d.Kind(), packed: d.IsPacked(),
		presence: d.HasPresence() || d.IsExtension(), required: d.Cardinality() == protoreflect.Required, oneof: d.ContainingOneof(),
	}
	if d.Message() != nil {
		f.message = b.add(d.Message())
	}
	if d.Enum() != nil {
		f.enum = d.Enum().Values()
		for n := protoreflect.EnumNumber(0); f.enum.ByNumber(n) != nil; n++ {
			f.symbols = append(f.symbols, string(f.enum.ByNumber(n).Name()))
		}
	}
	f.prefix = datum.MemberPrefix(f.name)
	f.hasRivals = f.oneof != nil && f.oneof.Fields().Len() > 1
	if d.Cardinality() == protoreflect.Repeated {
		f.isMap = f.message != nil && f.message.entry
		f.list = !f.isMap
	}
	// A map has lengths even in a file whose other messages are delimited.
	if f.kind == protoreflect.GroupKind && (f.isMap || m.entry) {
		f.kind = protoreflect.MessageKind
	}
	f.wire = wireType(f.kind)

	spellings := []string{d.JSONName()}
	if f.kind == protoreflect.GroupKind {
		spellings = append(spellings, d.TextName())
	}
	m.names.Add(f.name, spellings...)
	if tag := protowire.EncodeTag(f.number, f.wire); tag < uint64(len(m.usual)) && len(m.fields) < math.MaxUint8 && !f.hasRivals {
		m.usual[tag] = uint8(len(m.fields) + 1)
	}
	m.byNumber[f.number] = len(m.fields)
	m.fields = append(m.fields, f)
}

// shownName returns a field's name in JSON. That is its own, unless protojson would take it for another field.
func shownName(d protoreflect.FieldDescriptor) string {
	if d.IsExtension() {
		return "[" + string(d.FullName()) + "]"
	}
	if d.ContainingMessage().Fields().ByJSONName(string(d.Name())) != nil {
		return d.JSONName()
	}
	return string(d.Name())
}

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	default:
		return protowire.VarintType
	}
}

var errNoMessage = errors.New("it defines no message")

// Named returns a message of the file by its name, with or without the package. No name means the first.
func (f *File) Named(name string) (*Message, error) {
	if len(f.top) == 0 {
		return nil, errNoMessage
	}
	if name == "" {
		return f.top[0], nil
	}
	for _, full := range []string{strings.TrimPrefix(name, "."), string(f.descriptor.Package()) + "." + name} {
		if m := f.messages[protoreflect.FullName(full)]; m != nil && m.descriptor.ParentFile().Path() == f.descriptor.Path() {
			return m, nil
		}
	}
	return nil, fmt.Errorf("it has no message %s, only %s", name, joinNames(f.top, ", "))
}

func joinNames(messages []*Message, separator string) string {
	var names []string
	for _, m := range messages {
		names = append(names, m.Name())
	}
	return strings.Join(names, separator)
}

// Name returns the message's full name.
func (m *Message) Name() string { return string(m.descriptor.FullName()) }
