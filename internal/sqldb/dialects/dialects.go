// Package dialects opens a database in the dialect that its URL names.
package dialects

import (
	"strings"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/mysql"
	"kafka-adapter/internal/sqldb/postgres"
	"kafka-adapter/internal/sqldb/sqlite"
)

var byScheme = map[string]func(sqldb.Settings, *time.Location) (sqldb.Dialect, error){
	"postgres": postgres.New, "postgresql": postgres.New,
	"mysql": mysql.New, "mariadb": mysql.New,
	"sqlite": sqlite.New, "sqlite3": sqlite.New,
}

// Open checks the settings, and connects to nothing. Errors are fault.Usage.
func Open(settings sqldb.Settings) (*sqldb.DB, error) {
	settings.URL = strings.TrimPrefix(strings.TrimSpace(settings.URL), "jdbc:")
	scheme, _, _ := strings.Cut(settings.URL, ":")
	newDialect, known := byScheme[strings.ToLower(scheme)]
	if !known {
		return nil, fault.Refuse("the URL is not that of a PostgreSQL, MySQL, MariaDB or SQLite database",
			"start it with postgres://, mysql://, mariadb:// or sqlite:")
	}
	zone, err := settings.Location()
	if err != nil {
		return nil, err
	}
	dialect, err := newDialect(settings, zone)
	if err != nil {
		return nil, err
	}
	return sqldb.New(dialect, zone, settings.DryRun), nil
}
