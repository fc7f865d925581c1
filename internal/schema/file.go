package schema

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema/avro"
	"kafka-adapter/internal/schema/jsonschema"
	"kafka-adapter/internal/schema/protobuf"
)

var typesByExtension = map[string]sr.SchemaType{".avsc": sr.TypeAvro, ".proto": sr.TypeProtobuf, ".json": sr.TypeJSON}

// Load reads a schema file, and those beside it that it refers to. The
// mode is a value of -VHM; unless that names a type, the extension does.
func Load(ctx context.Context, file, mode string) (*Schema, error) {
	extension := strings.ToLower(filepath.Ext(file))
	typ, insisted := types[mode]
	own, known := typesByExtension[extension]
	switch {
	case !insisted && !known:
		return nil, fault.Refuse("the type of the schema "+file+" is unknown", "name it .avsc, .proto or .json")
	case !insisted:
		typ = own
	case known && own != typ && extension != ".json": // Avro schemas are JSON too
		return nil, fault.Refuse(fmt.Sprintf("the schema %s is not %s", file, mode), "check -VHM and -KHM")
	}
	l := loader{Schema: &Schema{typ: typ}, dir: filepath.Dir(file), meanings: map[string]string{}}
	err := l.add(filepath.Base(file), file)
	if err == nil {
		if err = l.compile(ctx); err != nil {
			err = fmt.Errorf("%s: %w", file, err)
		}
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot use the schema: %w", err)
	}
	return l.Schema, nil
}

type loader struct {
	*Schema
	dir      string
	open     []string          // the files that are being added, each imported by the one before
	meanings map[string]string // the file that each name stands for
}

func (l *loader) has(name string) bool {
	return slices.ContainsFunc(l.documents, func(d document) bool { return d.name == name })
}

func (l *loader) add(name, file string) error {
	l.files = append(l.files, file)
	if len(l.files) > mostDocuments {
		return errManyDocuments
	}
	l.meanings[plainName(name)] = file
	l.open = append(l.open, file)
	defer func() { l.open = l.open[:len(l.open)-1] }()

	text, err := textfile.Read(file)
	if err != nil {
		return err
	}
	var wanted []string
	switch l.typ {
	case sr.TypeProtobuf:
		wanted, err = protobuf.Imports(name, text)
	case sr.TypeJSON:
		_, wanted, err = jsonschema.Outline(text)
	default:
		text = avro.WithoutComments(text) // so that every client can read what is registered
		_, wanted, err = avro.Outline(text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	d := document{name: name, text: text}
	for _, other := range wanted {
		found, err := l.find(other, filepath.Dir(file))
		if err != nil {
			return err
		}
		// What is not found may be defined elsewhere, and compiling tells if it is not.
		if found != "" && !slices.Contains(l.open, found) && !l.has(other) {
			if err := l.add(other, found); err != nil {
				return err
			}
		}
		if l.has(other) {
			d.imports = append(d.imports, other)
		}
	}
	l.documents = append(l.documents, d)
	return nil
}
