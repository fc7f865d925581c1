package schema

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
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
	l := loader{Schema: &Schema{typ: typ}, dir: filepath.Dir(file)}
	err := l.add(filepath.Base(file), file)
	if err == nil {
		if err = l.compile(ctx); err != nil {
			err = fmt.Errorf("%s: %w", file, err)
		}
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot use the schema: %w", err)
	}
	l.files = l.started
	return l.Schema, nil
}

type loader struct {
	*Schema
	dir     string
	started []string // files
}

func (l *loader) has(name string) bool {
	return slices.ContainsFunc(l.documents, func(d document) bool { return d.name == name })
}

func (l *loader) add(name, file string) error {
	if l.started = append(l.started, file); len(l.started) > mostDocuments {
		return errManyDocuments
	}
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
		// What is not found may be defined elsewhere, and compiling tells if it is not.
		if found := l.find(other, filepath.Dir(file)); found != "" && !slices.Contains(l.started, found) && !l.has(other) {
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

// find returns the file that a document in dir refers to by name, or "".
func (l *loader) find(name, dir string) string {
	if l.typ == sr.TypeAvro {
		entries, _ := os.ReadDir(l.dir) // it holds a file that was just read
		for _, entry := range entries {
			file := filepath.Join(l.dir, entry.Name())
			if !strings.EqualFold(filepath.Ext(file), ".avsc") {
				continue
			}
			text, _ := textfile.Read(file) // a neighbour that is broken is not the one
			if defined, _, _ := avro.Outline(text); defined == name {
				return file
			}
		}
		return ""
	}
	places := []string{filepath.Join(l.dir, name), filepath.Join(dir, name)}
	if l.typ == sr.TypeProtobuf {
		// Imports are written from the root of a package tree, which is some folder above the schema.
		for _, root := range foldersAbove(l.dir) {
			places = append(places, filepath.Join(root, name))
		}
	}
	for _, file := range append(places, filepath.Join(dir, path.Base(name))) {
		if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
			return file
		}
	}
	return ""
}

// foldersAbove returns the folders that hold dir, the nearest first.
func foldersAbove(dir string) (folders []string) {
	dir, err := filepath.Abs(dir)
	for err == nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	return folders
}
