package protobuf

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/walk"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

// included holds the imports that registries know without a reference, besides those of protoc itself.
//
//go:embed include
var included embed.FS

// Compile compiles the file called name. Each of files is text, or a FileDescriptorProto
// in base64, which is how Confluent's Python client registers it.
func Compile(ctx context.Context, name string, files map[string]string) (*File, error) {
	r := &resolver{root: name, files: files, entries: map[protoreflect.FullName]bool{}}
	compiler := protocompile.Compiler{Resolver: r}
	compiled, err := compiler.Compile(ctx, name)

	r.mu.Lock() // after an error, other imports may still be compiling
	defer r.mu.Unlock()
	if err != nil {
		return nil, r.withMissing(err)
	}
	f := newFile(compiled[0], r.entries)
	if len(f.top) == 0 && len(r.missing) > 0 {
		return nil, r.withMissing(errNoMessage)
	}
	return f, nil
}

// Imports returns the files that text imports, but for those that need no reference.
func Imports(name, text string) ([]string, error) {
	parsed, err := parse(name, text)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(parsed.FileDescriptorProto().GetDependency(), func(path string) bool {
		_, err := fs.Stat(included, "include/"+path)
		return err == nil || strings.HasPrefix(path, "google/protobuf/")
	}), nil
}

// resolver hands files to the compiler, which asks from several goroutines.
type resolver struct {
	root  string
	files map[string]string

	mu      sync.Mutex
	entries map[protoreflect.FullName]bool // the types of map entries that the files spell out
	missing []string
}

// FindFileByPath implements protocompile.Resolver.
func (r *resolver) FindFileByPath(path string) (protocompile.SearchResult, error) {
	// Old clients register protoc's own files as references. Ours are used, since they refer to one another.
	if path != r.root {
		none := protocompile.ResolverFunc(func(string) (protocompile.SearchResult, error) {
			return protocompile.SearchResult{}, protoregistry.NotFound
		})
		if standard, err := protocompile.WithStandardImports(none).FindFileByPath(path); err == nil {
			return standard, nil
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	parsed, err := parse(path, r.text(path))
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	err = r.takeEntries(parsed)
	if parsed.AST() == nil {
		return protocompile.SearchResult{Proto: parsed.FileDescriptorProto()}, err
	}
	return protocompile.SearchResult{ParseResult: parsed}, err
}

// text returns a file. One that is missing is empty, as it is for Confluent's
// registry: it may serve only options, and linking tells if a type is needed from it.
func (r *resolver) text(path string) string {
	if text, given := r.files[path]; given {
		return text
	}
	text, err := included.ReadFile("include/" + path)
	if err != nil {
		r.missing = append(r.missing, path)
	}
	return string(text)
}

func (r *resolver) withMissing(err error) error {
	if len(r.missing) == 0 {
		return err
	}
	return fmt.Errorf("the import %q is not there: %w", slices.Min(r.missing), err)
}

// takeEntries notes the map entries that a file spells out, and makes plain messages of them.
// So the compiler accepts them, and marks only those as entries that hide behind map<K, V>.
func (r *resolver) takeEntries(parsed parser.Result) error {
	return walk.DescriptorProtos(parsed.FileDescriptorProto(), func(name protoreflect.FullName, d proto.Message) error {
		message, ok := d.(*descriptorpb.DescriptorProto)
		if !ok || !isSpelledEntry(parsed, message) {
			return nil
		}
		fields := message.GetField()
		if len(fields) != 2 || fields[0].GetNumber() != 1 || fields[1].GetNumber() != 2 || fields[0].GetTypeName() != "" ||
			slices.ContainsFunc(fields, isRepeated) {
			return fmt.Errorf("%s: %s has the option map_entry, but not just a key = 1 and a value = 2", parsed.FileDescriptorProto().GetName(), name)
		}
		r.entries[name] = true
		message.Options = nil
		return nil
	})
}

func isRepeated(f *descriptorpb.FieldDescriptorProto) bool {
	return f.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED
}
