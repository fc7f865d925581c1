package schema

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema/avro"
)

// find returns the file that a document in dir refers to by name, or "". Registries
// and their clients know a reference by its name alone, so one name must mean one schema.
func (l *loader) find(name, dir string) (string, error) {
	if l.typ == sr.TypeAvro {
		return l.findDefinition(name)
	}
	found := l.findByPath(name, dir)
	earlier := l.meanings[plainName(name)]
	if found != "" && earlier != "" && !sameText(earlier, found) {
		err := fmt.Errorf("the name %s stands for both %s and %s", name, earlier, found)
		return "", fault.Hint(err, "rename one of the files, or refer to each with its folder's name")
	}
	return found, nil
}

// plainName leaves out the steps ./ and ../, which do not tell references apart.
func plainName(name string) string { return path.Clean("/" + name) }

func sameText(file, other string) bool {
	// A file that cannot be read is reported when it is added.
	text, _ := textfile.Read(file)
	otherText, _ := textfile.Read(other)
	return text == otherText
}

// findDefinition returns the .avsc file beside the schema whose type has that name, or "".
func (l *loader) findDefinition(name string) (found string, _ error) {
	entries, _ := os.ReadDir(l.dir) // it holds a file that was just read
	for _, entry := range entries {
		file := filepath.Join(l.dir, entry.Name())
		if !strings.EqualFold(filepath.Ext(file), ".avsc") {
			continue
		}
		text, _ := textfile.Read(file) // a neighbour that is broken is not the one
		defined, _, _ := avro.Outline(text)
		switch {
		case defined != name:
		case found == "":
			found = file
		case !sameText(found, file):
			return "", fault.Hint(fmt.Errorf("both %s and %s define %s", found, file, name), "move one of them to another folder")
		}
	}
	return found, nil
}

func (l *loader) findByPath(name, dir string) string {
	// A $ref is written from the folder of the document that has it.
	roots := []string{dir, l.dir}
	if l.typ == sr.TypeProtobuf {
		// Imports are written from the root of a package tree, which is some folder above the schema.
		roots = append([]string{l.dir, dir}, foldersAbove(l.dir)...)
	}
	var places []string
	for _, root := range roots {
		places = append(places, filepath.Join(root, name))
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
