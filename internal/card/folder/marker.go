package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"kafka-adapter/internal/fault"
)

var markerSyntax = regexp.MustCompile(`^([^{}/\\*?]*)\{(name|stem)\}([^{}/\\*?]*)$`)

// Marker names the file that a partner sends beside another, to say that it is complete. The zero value is none.
type Marker struct {
	prefix, suffix string
	stem           bool // the file's extension is left out
}

// ParseMarker reads a name such as {name}.ok.
func ParseMarker(text string) (Marker, error) {
	parts := markerSyntax.FindStringSubmatch(text)
	if parts == nil || parts[1]+parts[3] == "" {
		return Marker{}, fault.Hint(fmt.Errorf("%q does not name a marker beside each file", text),
			`write "{name}.ok" for orders.csv.ok, or "{stem}.ok" for orders.ok`)
	}
	return Marker{prefix: parts[1], stem: parts[2] == "stem", suffix: parts[3]}, nil
}

// markerOf works out the Marker of the map that claimed a file, from the two names.
func markerOf(file *file) Marker {
	name, marker := filepath.Base(file.name), filepath.Base(file.marker)
	if prefix, suffix, found := strings.Cut(marker, name); found {
		return Marker{prefix: prefix, suffix: suffix}
	}
	if prefix, suffix, found := strings.Cut(marker, strings.TrimSuffix(name, filepath.Ext(name))); found {
		return Marker{prefix: prefix, suffix: suffix, stem: true}
	}
	return Marker{}
}

func (m Marker) used() bool { return m != Marker{} }

// of returns the path of a file's marker.
func (m Marker) of(path string) string {
	dir, name := filepath.Split(path)
	if m.stem {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return dir + m.prefix + name + m.suffix
}

// Is reports whether a file is named like a marker, and so is never taken as data.
func (m Marker) Is(path string) bool {
	rest, found := strings.CutPrefix(filepath.Base(path), m.prefix)
	return m.used() && found && strings.HasSuffix(rest, m.suffix)
}

func (f *Folder) markerPath(file *file) string {
	return filepath.Join(f.beside(markersPrefix), file.id, file.marker)
}

// claimMarker hides the marker of a claimed file, or it would vouch for the next file of that name.
func (f *Folder) claimMarker(file *file, behind bool) error {
	if !f.Ready.used() || file.marker != "" {
		return nil
	}
	name := f.Ready.of(file.name)
	from := filepath.Join(f.Pattern.dir, name)
	marker, err := os.Lstat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// After a crash between the two moves, the partner may have delivered both again.
	if next, err := os.Lstat(f.home(file)); err == nil && !marker.ModTime().Before(next.ModTime()) {
		return nil
	}
	if err := f.hide(behind, from, filepath.Join(f.beside(markersPrefix), file.id, name)); err != nil {
		return err
	}
	file.marker = name
	return nil
}

// moveMarker takes a claimed file's marker to where that has gone, or deletes it if to is "".
func (f *Folder) moveMarker(file *file, to string) (err error) {
	if file.marker == "" {
		return nil
	}
	if to == "" {
		err = os.Remove(f.markerPath(file))
	} else {
		name := filepath.Base(file.marker)
		if ready := cmp.Or(f.Ready, markerOf(file)); ready.used() && file.name != "" {
			name = ready.of(filepath.Base(to)) // the file may have got its id
		}
		err = renameNew(f.markerPath(file), filepath.Join(filepath.Dir(to), name))
		if errors.Is(err, fs.ErrExist) {
			err = renameNew(f.markerPath(file), filepath.Join(filepath.Dir(to), withID(name, file.id)))
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = removeEmpty(filepath.Join(f.beside(markersPrefix), file.id)) // the next Source removes what is left
	file.marker = ""
	return nil
}

// findMarkers gives each claim its marker. A marker without a claim has lost
// its file to a crash between their last moves, and is finished here.
func (f *Folder) findMarkers(claims []*file) error {
	markers, err := readClaims(f.beside(markersPrefix))
	byID := map[string]*file{}
	for _, file := range claims {
		byID[file.id] = file
	}
	for _, marker := range markers {
		if file := byID[marker.id]; file != nil {
			file.marker = marker.name
			continue
		}
		to := ""
		if f.Done != "" {
			to = filepath.Join(f.Done, marker.name)
			err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o777))
		}
		err = errors.Join(err, f.moveMarker(&file{id: marker.id, marker: marker.name}, to))
	}
	for _, file := range claims {
		err = errors.Join(err, f.claimMarker(file, false))
	}
	return err
}
