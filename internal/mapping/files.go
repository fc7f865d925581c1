package mapping

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"weak"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/file"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// getFile is GET("FILE", path).
func getFile(template *pathTemplate, holes []string) ([]byte, error) {
	path, err := template.fill(holes)
	if err != nil {
		return nil, err
	}
	data, err := readFile(path)
	// If the folder is there, the message has chosen a name that is no file.
	if err != nil && len(holes) > 0 && isFolder(template.folder) && (errors.Is(err, fs.ErrNotExist) || isFolder(path)) {
		return nil, fault.New(fault.BadInput, "%w", err)
	}
	return data, fault.Default(fault.SourceDown, err)
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var whole header.Message
	switch err := header.NewReader(file, header.Options{}).Read(&whole); {
	case errors.Is(err, io.EOF):
		return []byte{}, nil
	case fault.KindOf(err) == fault.BadInput:
		return nil, fault.New(fault.BadInput, "%s is larger than the limit of 128 MiB", path)
	default:
		return whole.Value, err
	}
}

// putFile is PUT("FILE", path, data).
func (b *burst) putFile(template *pathTemplate, holes []string, data []byte) error {
	path, err := template.fill(holes)
	if err != nil {
		return err
	}
	if err := b.refuseTaken(path); err != nil {
		return fault.New(fault.BadOutput, "%w", err)
	}
	// At commit a bad name would look like an outage, and hold up a watch for good.
	if err := checkWritable(path); err != nil && len(holes) > 0 && isFolder(template.folder) {
		return fault.New(fault.BadOutput, "%w", err)
	} else if err != nil {
		return err
	}
	b.tally[len(b.outputs)].add(len(data))
	if noted := b.notedPuts[path]; noted != nil && template.appends {
		return b.unit.Write(noted, b.origin(), data)
	}
	if template.appends {
		return b.unit.Write(b.appendingFile(path), work.Partition{}, data)
	}
	if err := b.guard.checkPut(template, path, data); err != nil {
		return err
	}
	b.newFiles++
	return b.unit.Write(file.New(path, file.Options{}), work.Partition{}, data)
}

// appendingFile returns the one File that all pending writes to path share,
// which keeps them in order. It is forgotten once no unit holds it, as
// messages may name any number of files.
func (r *Runner) appendingFile(path string) *file.File {
	for {
		entry, known := r.appended.Load(path)
		if !known {
			created := file.New(path, file.Options{Append: true})
			if entry, known = r.appended.LoadOrStore(path, weak.Make(created)); !known {
				files := r.appended
				runtime.AddCleanup(created, func(entry any) { files.CompareAndDelete(path, entry) }, entry)
				return created
			}
		}
		if file := entry.(weak.Pointer[file.File]).Value(); file != nil {
			return file
		}
		r.appended.CompareAndDelete(path, entry)
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(filepath.Clean(path))
	return err == nil && info.IsDir()
}
