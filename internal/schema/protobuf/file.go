// Package protobuf reads and writes Protobuf messages by walking their
// descriptors, straight to and from record values. Start with Compile.
package protobuf

import (
	"bytes"
	"context"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"kafka-adapter/internal/schema/datum"
)

// included holds the imports that registries know without a reference.
//
//go:embed include
var included embed.FS

// File is a compiled .proto file.
type File struct {
	descriptor protoreflect.FileDescriptor
	messages   map[protoreflect.FullName]*Message
}

// Message is a message type.
type Message struct {
	descriptor protoreflect.MessageDescriptor
	fields     []field
	names      datum.Names
	byNumber   map[protowire.Number]int
	special    *special
}

// field holds what a descriptor would be asked for each message.
type field struct {
	protoreflect.FieldDescriptor
	name                          string
	number                        protowire.Number
	kind                          protoreflect.Kind
	wire                          protowire.Type
	list, isMap, packed, presence bool
	required                      bool
	oneof                         protoreflect.OneofDescriptor
	message                       *Message
	enum                          protoreflect.EnumValueDescriptors
}

// Compile compiles the file called name. Each of files is text, or a FileDescriptorProto
// in base64, which is how Confluent's Python client registers it.
func Compile(ctx context.Context, name string, files map[string]string) (*File, error) {
	find := func(path string) (protocompile.SearchResult, error) {
		text, given := files[path]
		if !given {
			source, err := included.ReadFile("include/" + path)
			if err != nil {
				err = fmt.Errorf("the import %q is not there", path)
			}
			return protocompile.SearchResult{Source: bytes.NewReader(source)}, err
		}
		if descriptor := serialized(text); descriptor != nil {
			descriptor.Name = &path
			return protocompile.SearchResult{Proto: descriptor}, nil
		}
		return protocompile.SearchResult{Source: strings.NewReader(text)}, nil
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(find))}
	compiled, err := compiler.Compile(ctx, name)
	if err != nil {
		return nil, err
	}
	f := &File{descriptor: compiled[0], messages: map[protoreflect.FullName]*Message{}}
	f.addAll(f.descriptor.Messages())
	return f, nil
}

func serialized(text string) *descriptorpb.FileDescriptorProto {
	descriptor := new(descriptorpb.FileDescriptorProto)
	if data, err := base64.StdEncoding.DecodeString(text); err != nil || proto.Unmarshal(data, descriptor) != nil {
		return nil
	}
	return descriptor
}

// Imports returns the files that text imports, but for those that need no reference.
func Imports(name, text string) ([]string, error) {
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse(name, strings.NewReader(text), handler)
	if err != nil {
		return nil, err
	}
	result, err := parser.ResultFromAST(tree, false, handler)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(result.FileDescriptorProto().GetDependency(), func(path string) bool {
		_, err := fs.Stat(included, "include/"+path)
		return err == nil || strings.HasPrefix(path, "google/protobuf/")
	}), nil
}

func (f *File) addAll(list protoreflect.MessageDescriptors) {
	for i := range list.Len() {
		f.add(list.Get(i))
		f.addAll(list.Get(i).Messages())
	}
}

func (f *File) add(descriptor protoreflect.MessageDescriptor) *Message {
	if m := f.messages[descriptor.FullName()]; m != nil {
		return m
	}
	m := &Message{descriptor: descriptor, byNumber: map[protowire.Number]int{}, special: specialFor(descriptor)}
	f.messages[descriptor.FullName()] = m
	for i := range descriptor.Fields().Len() {
		d := descriptor.Fields().Get(i)
		own := field{
			FieldDescriptor: d, name: string(d.Name()), number: d.Number(), kind: d.Kind(), wire: wireType(d.Kind()),
			list: d.IsList(), isMap: d.IsMap(), packed: d.IsPacked(), presence: d.HasPresence(),
			required: d.Cardinality() == protoreflect.Required, oneof: d.ContainingOneof(),
		}
		if d.Message() != nil {
			own.message = f.add(d.Message())
		}
		if d.Enum() != nil {
			own.enum = d.Enum().Values()
		}
		m.names.Add(own.name, d.JSONName())
		m.fields, m.byNumber[own.number] = append(m.fields, own), i
	}
	return m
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

// Named returns a message of the file by its name, with or without the package. No name means the first.
func (f *File) Named(name string) (*Message, error) {
	if f.descriptor.Messages().Len() == 0 {
		return nil, errors.New("it defines no message")
	}
	if name == "" {
		return f.At([]int{0})
	}
	for _, full := range []string{strings.TrimPrefix(name, "."), string(f.descriptor.Package()) + "." + name} {
		if m := f.messages[protoreflect.FullName(full)]; m != nil && m.descriptor.ParentFile().Path() == f.descriptor.Path() {
			return m, nil
		}
	}
	var names []string
	for i := range f.descriptor.Messages().Len() {
		names = append(names, string(f.descriptor.Messages().Get(i).FullName()))
	}
	return nil, fmt.Errorf("it has no message %s, only %s", name, strings.Join(names, ", "))
}

// At returns the message that a path of indexes leads to.
func (f *File) At(indexes []int) (m *Message, _ error) {
	list := f.descriptor.Messages()
	for _, index := range indexes {
		var all, declared []protoreflect.MessageDescriptor
		for i := range list.Len() {
			if all = append(all, list.Get(i)); !list.Get(i).IsMapEntry() {
				declared = append(declared, list.Get(i))
			}
		}
		// Python and Go count a map field's hidden message. An index that lands on one is Java's, which does not.
		if index >= 0 && index < len(all) && all[index].IsMapEntry() {
			all = declared
		}
		if index < 0 || index >= len(all) {
			return nil, fmt.Errorf("it has no message at the indexes %v", indexes)
		}
		m, list = f.messages[all[index].FullName()], all[index].Messages()
	}
	if m == nil {
		return nil, errors.New("no message is named")
	}
	return m, nil
}

// Name returns the message's full name.
func (m *Message) Name() string { return string(m.descriptor.FullName()) }

// Indexes returns the path to the message within its file.
func (m *Message) Indexes() (path []int) {
	for d := protoreflect.Descriptor(m.descriptor); d.Parent() != nil; d = d.Parent() {
		path = slices.Insert(path, 0, d.Index())
	}
	return path
}
