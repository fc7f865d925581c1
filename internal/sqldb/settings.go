package sqldb

import (
	"path/filepath"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/rules/dates"
)

// Settings are what a map says about a database.
type Settings struct {
	URL      string
	Password string // replaces the URL's
	Zone     string // of the columns that have none; UTC if empty
	Setup    string // a file of SQL that runs when SQLite's file is created
	Dir      string // where relative paths start
	DryRun   bool   // a missing database is not created
}

// Path resolves a path that the settings name.
func (s Settings) Path(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Location returns the zone.
func (s Settings) Location() (*time.Location, error) {
	if s.Zone == "" {
		return time.UTC, nil
	}
	zone, err := dates.Zone(s.Zone)
	if err != nil {
		return nil, fault.New(fault.Usage, "zone: %w", err)
	}
	return zone, nil
}
