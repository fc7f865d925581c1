package dbtest

import (
	"bytes"
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // make test has no other client for SQLite
)

// The user that owns every database on a server. It is no administrator.
const (
	User     = "app"
	Password = "not-a-secret"
)

// Database is one database.
type Database struct {
	Kind   Kind
	Name   string // SQLite's is a path
	URL    string // with the password
	Server *Server
}

// Create makes an empty database.
func (s *Server) Create() (*Database, error) {
	d := &Database{Kind: s.kind, Name: fmt.Sprint("test", s.databases.Add(1)), Server: s}
	scheme := "postgres"
	create := "CREATE DATABASE " + d.Name + " OWNER " + User
	switch s.kind {
	case SQLite:
		d.Name = filepath.Join(s.dir, d.Name+".db")
		d.URL = "sqlite:" + d.Name
		_, err := d.Query("PRAGMA journal_mode = WAL")
		return d, err
	case MariaDB:
		scheme = "mysql"
		create = "CREATE DATABASE " + d.Name
	}
	d.URL = fmt.Sprintf("%s://%s:%s@%s/%s", scheme, User, Password, s.Address(), d.Name)
	return d, s.Admin(create)
}

// Client returns psql, mariadb or sqlite3, logged in to the database. It passes PgBouncer by.
func (d *Database) Client(args ...string) *exec.Cmd {
	if d.Kind == SQLite {
		return exec.Command("sqlite3", append([]string{d.Name}, args...)...)
	}
	return d.Server.client(User, d.Name, args...)
}

// Query runs SQL, and returns each row as "a|b|NULL".
func (d *Database) Query(statement string) ([]string, error) {
	if d.Kind == SQLite {
		return d.querySQLite(statement)
	}
	out, err := output(d.Client(), statement)
	if out == "" || err != nil {
		return nil, err
	}
	if d.Kind == MariaDB {
		out = strings.ReplaceAll(out, "\t", "|")
	}
	return strings.Split(strings.TrimSuffix(out, "\n"), "\n"), nil
}

func (d *Database) querySQLite(statement string) ([]string, error) {
	db, err := sql.Open("sqlite", d.Name+"?_pragma=busy_timeout(10000)&_pragma=foreign_keys(1)&_pragma=synchronous(0)")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.Query(statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var lines []string
	for rows.Next() {
		line, err := scanLine(rows)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, rows.Err()
}

func scanLine(rows *sql.Rows) (string, error) {
	names, err := rows.Columns()
	if err != nil {
		return "", err
	}
	cells := make([]sql.NullString, len(names))
	targets := make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	if err := rows.Scan(targets...); err != nil {
		return "", err
	}
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = "NULL"
		if cell.Valid {
			texts[i] = cell.String
		}
	}
	return strings.Join(texts, "|"), nil
}

// Exec runs statements.
func (d *Database) Exec(t testing.TB, statements ...string) {
	t.Helper()
	d.Rows(t, strings.Join(statements, ";\n"))
}

// Rows is Query for a test.
func (d *Database) Rows(t testing.TB, statement string) []string {
	t.Helper()
	rows, err := d.Query(statement)
	if err != nil {
		t.Fatalf("%.300s: %v", statement, err)
	}
	return rows
}

// Restart stops the server and starts it again, which every database on it notices.
func (d *Database) Restart(t testing.TB) {
	t.Helper()
	d.Server.Stop()
	if err := d.Server.Start(); err != nil {
		t.Fatal(err)
	}
}

// output feeds input to a command, and returns what it prints.
func output(cmd *exec.Cmd, input string) (string, error) {
	var stderr bytes.Buffer
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, &stderr)
	}
	return string(out), nil
}
