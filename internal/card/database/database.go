package database

import (
	"cmp"
	"strings"
	"sync"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/dialects"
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
	url, password, zone, setup string
	// dir is the folder that their paths start from.
	dir string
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
		resources := source.Resources
		if key == "password" || key == "url" && !strings.HasPrefix(value.Text(), "sqlite:") {
			resources = resources.ForLogin()
		}
		value.Conceal(resources)
		fill := resources.ExpandOrFail
		if key == "password" {
			fill = resources.Expand // the URL can be judged with a stand-in for it
		}
		text, err := fill(value.Setting())
		if err != nil && db.unusable == nil {
			db.unusable = value.Wrap(err)
		}
		return text
	}
	db.settings = settings{url: expand("url"), password: expand("password"), zone: expand("zone"), setup: expand("setup"), dir: written.Dir}
	db.unusable = cmp.Or(db.unusable, checkConcealedZone(written.Fields.Get("zone"), db.settings.zone))
	return db, nil
}

// checkConcealedZone finds a wrong zone before the dialect does, whose error would quote it.
func checkConcealedZone(value yamlfile.Value, zone string) error {
	_, err := sqldb.Settings{Zone: zone}.Location()
	return value.Wrap(value.Reword(err, "time zone", "use a name such as UTC or Europe/Berlin"))
}

func (db *Database) String() string { return "database " + db.Name }

// Same reports whether two databases have the same settings, which may come from the environment or from files.
func (db *Database) Same(other *Database) bool { return db.settings == other.settings }

// Files returns the files that the settings name, such as certificates.
func (db *Database) Files() []string {
	handle, err := db.open(true)
	if err != nil {
		return nil
	}
	return handle.Files()
}

// Check finds what is wrong with the settings. It connects to nothing.
func (db *Database) Check(env *card.Env) error {
	_, err := db.Connect(env)
	return err
}

// Connect returns the database's handle, which all cards of an open map share and which connects when it is first used.
func (db *Database) Connect(env *card.Env) (*sqldb.DB, error) {
	shared := card.Shared[handles](env, nil)
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if handle := shared.byName[db.Name]; handle != nil {
		return handle, nil
	}
	handle, err := db.open(!env.Live())
	if err != nil {
		return nil, err
	}
	if shared.byName == nil {
		shared.byName = map[string]*sqldb.DB{}
	}
	shared.byName[db.Name] = handle
	return handle, nil
}

func (db *Database) open(dryRun bool) (*sqldb.DB, error) {
	if db.unusable != nil {
		return nil, fault.Default(fault.Usage, db.unusable)
	}
	s := db.settings
	handle, err := dialects.Open(sqldb.Settings{URL: s.url, Password: s.password, Zone: s.zone, Setup: s.setup, Dir: s.dir, DryRun: dryRun})
	return handle, card.About(db, err)
}

// handles holds the databases of one open map.
type handles struct {
	mu     sync.Mutex
	byName map[string]*sqldb.DB
}

// Close implements io.Closer.
func (h *handles) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, handle := range h.byName {
		handle.Close()
	}
	return nil
}
