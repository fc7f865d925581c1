package folder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
)

const (
	ownerName    = "owner.json"
	ownerVersion = 1
)

// owner is the note that says who made a folder's claims, so that a process with other settings can settle them.
type owner struct {
	Version int `json:"version"`
	// Map is the name of the watch, or else of the map's file. It tells a map that was changed from another that shares the folder.
	Map string `json:"map,omitempty"`
	// Register is the topic that records the claims that have committed, in the cluster with that id. Both are empty without a -TID.
	Cluster  string `json:"cluster,omitempty"`
	Register string `json:"register,omitempty"`
	// Done and Failed are relative to the pattern's folder, which another machine may mount elsewhere.
	Done   string `json:"done,omitempty"`
	Failed string `json:"failed,omitempty"`
	Delete bool   `json:"delete,omitempty"`

	// Outputs are the keys of the outputs that note the ids of files, with paths relative as above.
	// Reader is the name under which they note them. Each Source has a new one, so that
	// neither a copy of the folder nor another machine's folder of the same path shares it.
	Reader  string   `json:"reader,omitempty"`
	Outputs []string `json:"outputs,omitempty"`

	// trusted is true if our own user wrote the note. A partner could plant one, to have files moved anywhere.
	trusted bool
}

// files returns the Outputs that are files, if the note can be trusted. The key of a database starts with a tilde.
func (o owner) files() []string {
	return slices.DeleteFunc(slices.Clone(o.Outputs), func(key string) bool { return !o.trusted || strings.HasPrefix(key, "~") })
}

// readOwner returns the zero value if there is no note, as beside the claims of a release that wrote none.
func readOwner(claims string) (o owner, err error) {
	path := filepath.Join(claims, ownerName)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return o, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return o, err
	}
	if json.Unmarshal(text, &o) != nil && o.Version <= ownerVersion {
		return owner{}, nil // without it, every register is searched
	}
	if o.Version > ownerVersion {
		return o, fault.Refuse(fmt.Sprintf("%s has version %d, and this release reads %d", path, o.Version, ownerVersion), "run the release that wrote it")
	}
	o.trusted = info != nil && isOurs(info)
	return o, nil
}

// writeOwner makes the claims ours. Call it only when those that the former owner committed have been moved.
func (s *Source) writeOwner(ctx context.Context, reader string, outputs []string) (err error) {
	o := owner{
		Version: ownerVersion, Map: s.mapName, Done: s.relative(s.Settings.Done), Failed: s.relative(s.Failed), Delete: s.Delete,
		Reader: reader, Outputs: outputs, trusted: true,
	}
	if s.register.records() {
		o.Register = s.register.topic
		o.Cluster, err = s.register.clusterID(ctx)
		if err != nil {
			return err
		}
	}
	if old, err := readOwner(s.claims); err == nil && reflect.DeepEqual(o, old) {
		return nil
	}
	text, err := json.Marshal(o)
	if err != nil {
		return err
	}
	path := filepath.Join(s.claims, ownerName)
	return s.failure(s.withRoom(func() error { return writeWhole(path, string(text)+"\n") }))
}

// relative turns a path into one from the pattern's folder, and resolved turns it back.
func (f *Folder) relative(path string) string {
	if path == "" {
		return ""
	}
	if relative, err := filepath.Rel(physical(f.Pattern.dir), physical(path)); err == nil {
		return filepath.ToSlash(relative)
	}
	return physical(path) // on another drive
}

func (f *Folder) resolved(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(physical(f.Pattern.dir), filepath.FromSlash(path))
}

// physical returns a full path without links, in which .. means what it does to the system.
func physical(path string) string {
	if target, err := filepath.EvalSymlinks(absolute(path)); err == nil {
		return target
	}
	return absolute(path)
}
