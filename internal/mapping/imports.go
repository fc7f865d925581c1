package mapping

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/rules"
)

// A section is a top-level key whose entries a map may have itself, or import.
type section struct {
	key string
	// define takes one entry, and records its mistakes in the entry's value. The map's own entries come first, from nil.
	define func(l *library, entry yamlfile.Entry, from *importedFile)
}

// sections are read in this order, each from all files before the next.
var sections = append([]section{
	{"resources", (*library).defineResource},
	{"functions", (*library).defineFunction},
}, kindSections()...)

// kindSections returns those that the kinds of card add, such as databases.
func kindSections() (added []section) {
	for _, s := range kinds.Sections() {
		added = append(added, section{s.Key, func(l *library, entry yamlfile.Entry, from *importedFile) {
			written := card.Definition{Name: entry.Key, Value: entry.Value, Dir: l.dir, Imported: from != nil}
			if from != nil {
				written.Dir = filepath.Dir(from.path)
			}
			l.definitions.Add(s, written)
		}})
	}
	return added
}

// sharedKeys returns the keys of an imported file, which a map has too.
func sharedKeys() []string {
	keys := []string{"version", "import"}
	for _, s := range sections {
		keys = append(keys, s.key)
	}
	return keys
}

// A library is what a map and the files that it imports define together.
type library struct {
	files       []importedFile
	functions   rules.Functions
	resources   commands.Resources
	expander    commands.Expander // of those resources
	used        sync.Map          // the names of those that it has filled in
	dir         string            // the map's folder
	definitions card.Definitions
	// importedAt holds the place of each resource that came from an imported file.
	importedAt map[string]string
}

type importedFile struct {
	*yamlfile.File
	path string
	info os.FileInfo
	top  yamlfile.Fields
}

// newLibrary takes the resources that beat those of all files.
func newLibrary(given commands.Resources) *library {
	l := &library{resources: commands.Resources{}, importedAt: map[string]string{}, definitions: card.Definitions{}}
	maps.Copy(l.resources, given)
	l.expander = commands.Expander{Resources: l.resources, Used: func(name string) { l.used.Store(name, true) }}
	return l
}

// UsedResources returns NAME=DEFINITION for each resource that loading the map's file has filled in, sorted.
func (m *Map) UsedResources() (used []string) {
	for name, definition := range m.library.resources {
		if _, ok := m.library.used.Load(name); ok {
			used = append(used, name+"="+definition)
		}
	}
	slices.Sort(used)
	return used
}

// Import returns what the files at paths give a rule that stands outside any map.
func Import(paths ...string) (rules.Scope, error) {
	l := newLibrary(nil)
	for _, path := range paths {
		if err := l.importFile(path); err != nil {
			return rules.Scope{}, err
		}
	}
	if err := l.define(); err != nil {
		return rules.Scope{}, err
	}
	return rules.Scope{Functions: &l.functions, Resource: l.resource}, l.functions.Check()
}

// readLibrary gives the map its resources and functions: its own, and those that it imports.
func (m *Map) readLibrary(file *yamlfile.File, top yamlfile.Fields, o LoadOptions) error {
	m.library = newLibrary(o.Resources)
	m.library.expander.Missing = o.Missing
	m.library.dir = m.Dir
	m.Resources, m.Definitions = m.library.expander, m.library.definitions
	checkVersion(top)
	err := m.library.importAll(top, m.Dir)
	if err == nil {
		err = m.library.define(top)
	}
	if err := cmp.Or(file.Err(), err); err != nil {
		return err
	}
	return m.library.functions.Check()
}

func checkVersion(top yamlfile.Fields) {
	if version := top.Get("version"); version.Present() && version.Text() != "1" {
		version.Fail("this program reads maps of version 1, not %s", version.Text())
	}
}

// paths returns those of the imported files.
func (l *library) paths() (paths []string) {
	for _, file := range l.files {
		paths = append(paths, file.path)
	}
	return paths
}

// importAll reads the files that top lists, relative to dir.
func (l *library) importAll(top yamlfile.Fields, dir string) error {
	for _, item := range top.Get("import").List() {
		path := item.Text()
		if path == "" {
			item.Fail("import names no file")
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if err := l.importFile(path); err != nil {
			return item.Wrap(err)
		}
	}
	return nil
}

// importFile reads a file only once, however many others import it.
func (l *library) importFile(path string) error {
	info, statErr := os.Stat(path)
	if statErr == nil && slices.ContainsFunc(l.files, func(f importedFile) bool { return os.SameFile(f.info, info) }) {
		return nil
	}
	file, err := yamlfile.Read(path)
	if err != nil {
		return err
	}
	top := file.Root().Fields(sharedKeys()...)
	checkVersion(top)
	l.files = append(l.files, importedFile{File: file, path: path, info: info, top: top})
	if err := l.importAll(top, filepath.Dir(path)); err != nil {
		return err
	}
	return file.Err()
}

// define takes in the sections of the maps given, whose files keep their own mistakes, and those of the imported files.
func (l *library) define(own ...yamlfile.Fields) error {
	for _, s := range sections {
		for _, top := range own {
			for _, entry := range top.Get(s.key).Entries() {
				s.define(l, entry, nil)
			}
		}
		for _, file := range l.files {
			for _, entry := range file.top.Get(s.key).Entries() {
				s.define(l, entry, &file)
			}
			if err := file.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// defineResource lets the map replace an imported resource. Between two imported files nothing says which should win.
func (l *library) defineResource(entry yamlfile.Entry, from *importedFile) {
	setting := entry.Value.Setting()
	earlier, defined := l.resources[entry.Key]
	if !defined {
		l.resources[entry.Key] = setting
		if from != nil {
			l.importedAt[entry.Key] = entry.Value.Place()
		}
		return
	}
	if place, contested := l.importedAt[entry.Key]; contested && setting != earlier {
		entry.Value.Check(fault.Hint(errors.New("the resource "+entry.Key+" has another value at "+place),
			"remove one of them, or give it a value in the map itself"))
	}
}

func (l *library) defineFunction(entry yamlfile.Entry, _ *importedFile) {
	body := entry.Value
	checkSource(body, l.functions.Define(entry.Key, body.Text(), locator(body)))
}

// locator finds the places of a rule's or a function's text in its file.
func locator(text yamlfile.Value) rules.Locator {
	return func(line, column int) string { return text.Within(line, column).Place() }
}
