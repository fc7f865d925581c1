package protobuf

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"github.com/bufbuild/protocompile/walk"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// parse reads a file in any of the forms that registries hold, and leaves it as the compiler wants it.
// The compiler knows editions up to 2023. Edition 2024 has the same defaults on the wire, so it is read as 2023.
func parse(name, text string) (parser.Result, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	descriptor := new(descriptorpb.FileDescriptorProto)
	if err != nil || proto.Unmarshal(data, descriptor) != nil {
		return parseText(name, text)
	}
	descriptor.Name = &name
	if descriptor.GetEdition() == descriptorpb.Edition_EDITION_2024 {
		descriptor.Edition = descriptorpb.Edition_EDITION_2023.Enum()
	}
	if descriptor.GetEdition() > descriptorpb.Edition_EDITION_2023 {
		return nil, fmt.Errorf("%s: editions after 2024 are not supported, and it has %s", name, descriptor.GetEdition())
	}
	return parser.ResultWithoutAST(descriptor), walk.DescriptorProtos(descriptor, completeField)
}

// completeField gives a descriptor's field the JSON name that generated code
// leaves out, and checks what the compiler checks only in text.
func completeField(name protoreflect.FullName, d proto.Message) error {
	f, ok := d.(*descriptorpb.FieldDescriptorProto)
	if !ok {
		return nil
	}
	if f.JsonName == nil {
		f.JsonName = new(camelCase(f.GetName()))
	}
	kind := protoreflect.Kind(f.GetType())
	named := f.Type == nil || kind == protoreflect.MessageKind || kind == protoreflect.GroupKind || kind == protoreflect.EnumKind
	if !kind.IsValid() || named && f.GetTypeName() == "" || !protoreflect.FieldNumber(f.GetNumber()).IsValid() {
		return fmt.Errorf("the field %s lacks a valid type or number", name)
	}
	return nil
}

func camelCase(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

func parseText(name, text string) (parser.Result, error) {
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse(name, strings.NewReader(text), handler)
	if err != nil {
		if regexp.MustCompile(`edition\s*=\s*["']2024`).MatchString(text) {
			err = fmt.Errorf("%w (of edition 2024, the words export, local and import option are not supported)", err)
		}
		return nil, err
	}
	if edition := tree.Edition; edition != nil && edition.Edition.AsString() == "2024" {
		edition.Edition = ast.NewStringLiteralNode("2023", edition.Edition.Start())
	}
	if err := ast.Walk(tree, &ast.SimpleVisitor{DoVisitMessageNode: hideEntryOption}); err != nil {
		return nil, err
	}
	parsed, err := parser.ResultFromAST(tree, true, handler)
	if err != nil {
		return nil, err
	}
	dropOptions(parsed.FileDescriptorProto().ProtoReflect())
	return parsed, nil
}

// hideEntryOption takes the option map_entry out of a message's declarations, where the parser would refuse it.
// Confluent's registry writes it for each map of a schema that came from generated code. It stays among the node's children.
func hideEntryOption(message *ast.MessageNode) error {
	message.Decls = slices.DeleteFunc(slices.Clone(message.Decls), func(d ast.MessageElement) bool { return entryOption(d) != nil })
	return nil
}

func entryOption(node ast.Node) *ast.OptionNode {
	option, ok := node.(*ast.OptionNode)
	if !ok || len(option.Name.Parts) != 1 || option.Name.Parts[0].Value() != "map_entry" {
		return nil
	}
	return option
}

// isSpelledEntry reports whether a message is a map's entry that the file declares as a message.
func isSpelledEntry(parsed parser.Result, message *descriptorpb.DescriptorProto) bool {
	if parsed.AST() == nil {
		return message.GetOptions().GetMapEntry()
	}
	node, declared := parsed.MessageNode(message).(*ast.MessageNode)
	return declared && slices.ContainsFunc(node.Children(), func(child ast.Node) bool {
		option := entryOption(child)
		return option != nil && option.Val.Value() == ast.Identifier("true")
	})
}

// dropOptions removes, at every depth of a descriptor, the options that bear on neither the bytes nor the JSON.
// Registries do not resolve options, so many schemas have some that no import defines.
func dropOptions(m protoreflect.Message) {
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case f.Name() == "uninterpreted_option":
			list, kept := v.List(), 0
			for i := range list.Len() {
				if option, ok := list.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption); ok && matters(option) {
					list.Set(kept, list.Get(i))
					kept++
				}
			}
			list.Truncate(kept)
		case f.Message() == nil:
		case f.IsList():
			for i := range v.List().Len() {
				dropOptions(v.List().Get(i).Message())
			}
		default:
			dropOptions(v.Message())
		}
		return true
	})
}

func matters(option *descriptorpb.UninterpretedOption) bool {
	var parts []string
	for _, part := range option.GetName() {
		if part.GetIsExtension() {
			return false
		}
		parts = append(parts, part.GetNamePart())
	}
	switch strings.Join(parts, ".") {
	case "json_name", "packed", "allow_alias", "message_set_wire_format", "features", "features.field_presence",
		"features.enum_type", "features.repeated_field_encoding", "features.message_encoding", "features.json_format":
		return true
	}
	return false
}
