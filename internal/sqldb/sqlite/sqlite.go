// Package sqlite is the dialect of SQLite, whose databases are files.
package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	modernc "modernc.org/sqlite"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/driverconn"
)

// busyMilliseconds is how long a statement waits for another writer before it reports an outage.
const busyMilliseconds = "5000"

var syntax = sqldb.Syntax{
	// A name in double quotes that no column has would be taken for text.
	NameQuote: "`",
	NoColumns: "DEFAULT VALUES", Backticks: true, Brackets: true,
}

type dialect struct {
	path, setup string
	zone        string // as time.LoadLocation takes it
}

// New returns the database that a URL such as sqlite:shop.db names.
func New(settings sqldb.Settings, zone *time.Location) (sqldb.Dialect, error) {
	_, path, _ := strings.Cut(settings.URL, ":")
	path = strings.TrimPrefix(path, "//")
	switch {
	case path == "" || path == ":memory:":
		return nil, fault.Refuse("the URL names no file", "write it as in sqlite:shop.db")
	case strings.Contains(path, "?"):
		return nil, fault.Refuse("SQLite's URL takes no options", "write it as in sqlite:shop.db")
	case settings.Password != "":
		return nil, fault.Refuse("SQLite takes no password", "remove the key password")
	}
	d := &dialect{path: settings.Path(path), zone: zone.String()}
	if settings.Setup != "" {
		d.setup = settings.Path(settings.Setup)
	}
	if _, err := time.LoadLocation(d.zone); err != nil || d.zone == "" {
		return nil, fault.Refuse("SQLite's zone must be a name", "give one such as Europe/Berlin or Etc/GMT-2")
	}
	return d, nil
}

func (d *dialect) Name() sqldb.Name     { return sqldb.SQLite }
func (d *dialect) Syntax() sqldb.Syntax { return syntax }
func (d *dialect) Address() string      { return "sqlite:" + d.path }

func (d *dialect) Files() []string {
	if d.setup == "" {
		return nil
	}
	return []string{d.setup}
}

func (d *dialect) Connect(ctx context.Context, create bool) (sqldb.Conn, error) {
	_, err := os.Stat(d.path)
	switch {
	case err == nil:
	case !errors.Is(err, fs.ErrNotExist):
		return nil, fault.Mark(fault.NeedsPerson, err)
	case d.setup == "":
		err := fault.Hint(errors.New("the file does not exist"), "check the path, or name a file of SQL that creates the tables under setup")
		return nil, fault.Mark(fault.NeedsPerson, err)
	case !create:
		return d.setUp(ctx, "memory", d.path)
	default:
		if err := d.create(ctx); err != nil {
			return nil, err
		}
	}
	return d.open("rw", d.path)
}

func (d *dialect) open(mode, path string) (*conn, error) {
	options := url.Values{
		"mode":      {mode},
		"_pragma":   {"busy_timeout(" + busyMilliseconds + ")", "foreign_keys(1)"},
		"_timezone": {d.zone},
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	raw, err := new(modernc.Driver).Open(name.String())
	if err != nil {
		return nil, values{}.Classify(err)
	}
	c := &conn{Conn: driverconn.Conn{Raw: raw.(driverconn.Raw), Driver: values{}}, path: path}
	if mode != "memory" {
		c.file, _ = os.Stat(path)
	}
	return c, nil
}

// setUp opens an empty database, and runs the setup in it.
func (d *dialect) setUp(ctx context.Context, mode, path string) (*conn, error) {
	script, err := textfile.Read(d.setup)
	if err != nil {
		return nil, fault.New(fault.Usage, "setup: %w", err)
	}
	c, err := d.open(mode, path)
	if err != nil {
		return nil, err
	}
	// With a write-ahead log, readers and the writer do not wait for each other.
	if err := c.Run(ctx, script+"\n;PRAGMA journal_mode = WAL"); err != nil {
		c.Close()
		return nil, fault.UnlessOutage(fmt.Errorf("%s: %w", d.setup, err))
	}
	return c, nil
}

// create sets the database up under another name, so that nobody sees half of it.
func (d *dialect) create(ctx context.Context) error {
	draft := filepath.Join(filepath.Dir(d.path), "."+filepath.Base(d.path)+"."+rand.Text())
	defer os.Remove(draft)
	c, err := d.setUp(ctx, "rwc", draft)
	if err != nil {
		return err
	}
	c.Close()
	// Unlike a rename, a link leaves the database alone that another process has just created.
	if err := os.Link(draft, d.path); err != nil && !errors.Is(err, fs.ErrExist) {
		return fault.Mark(fault.NeedsPerson, err)
	}
	return nil
}
