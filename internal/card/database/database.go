package database

import (
	"path/filepath"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/config/yamlfile"
)

// Keys are those of an entry under databases.
var Keys = []string{"url", "password", "zone", "setup"}

var section = &card.Section{Key: "databases", Noun: "database", Keys: Keys, Check: func(f yamlfile.Fields) { f.Get("url").Required() }}

// Database is an entry under databases. It holds settings and nothing open.
type Database struct {
	// Name is what the map calls it.
	Name string

	settings settings
	// unusable says why the settings are incomplete. That fails only a map that connects, so that a test needs no password.
	unusable error
}

// settings are a database's keys with their resources filled in.
type settings struct {
	url, password, zone string
	// setup is a path, or "". Dir is the folder that a path in the URL starts from.
	setup, dir string
}

// Named returns the database of this name in a map.
func Named(source *card.Source, name string) (*Database, error) {
	written, err := source.Definitions.Find(section, name)
	if err != nil {
		return nil, err
	}
	db := &Database{Name: name}
	expand := func(key string) string {
		value := written.Fields.Get(key)
		if !value.Present() {
			return ""
		}
		text, err := source.Resources.Expand(value.Setting())
		if err != nil && db.unusable == nil {
			db.unusable = value.Wrap(err)
		}
		return text
	}
	db.settings = settings{url: expand("url"), password: expand("password"), zone: expand("zone"), setup: expand("setup"), dir: written.Dir}
	if setup := db.settings.setup; setup != "" && !filepath.IsAbs(setup) {
		db.settings.setup = filepath.Join(written.Dir, setup)
	}
	return db, nil
}

func (db *Database) String() string { return "database " + db.Name }

// Same reports whether two databases have the same settings, which may come from the environment or from files.
func (db *Database) Same(other *Database) bool { return db.settings == other.settings }
