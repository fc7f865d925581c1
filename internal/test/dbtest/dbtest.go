// Package dbtest gives tests empty databases, and judges them with the databases' own clients.
//
// SQLite is always there. With KAFKA_TEST_DATABASES=1, as under make test-kafka, the package
// also starts Debian's PostgreSQL, PgBouncer and MariaDB, once for each test binary.
package dbtest

import (
	"os"
	"sync"
	"testing"
)

// Variable is the environment variable that turns the servers on.
const Variable = "KAFKA_TEST_DATABASES"

// Kind is a kind of database, or a way to reach one.
type Kind string

// The kinds.
const (
	SQLite    Kind = "sqlite"
	Postgres  Kind = "postgres"
	PgBouncer Kind = "pgbouncer" // PostgreSQL behind a pool of transactions
	MariaDB   Kind = "mariadb"
)

var shared struct {
	sync.Mutex
	servers map[Kind]*Server
}

// Each runs test with a new database of each kind that is turned on.
func Each(t *testing.T, test func(*testing.T, *Database)) {
	t.Helper()
	for _, kind := range []Kind{SQLite, Postgres, PgBouncer, MariaDB} {
		if kind == SQLite || os.Getenv(Variable) != "" {
			t.Run(string(kind), func(t *testing.T) { test(t, New(t, kind)) })
		}
	}
}

// New returns an empty database, or skips the test if its kind is turned off.
func New(t testing.TB, kind Kind) *Database {
	t.Helper()
	server := &Server{kind: SQLite, dir: t.TempDir()}
	if kind != SQLite {
		server = sharedServer(t, kind)
	}
	d, err := server.Create()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func sharedServer(t testing.TB, kind Kind) *Server {
	t.Helper()
	if os.Getenv(Variable) == "" {
		t.Skipf("%s needs %s=1", kind, Variable)
	}
	shared.Lock()
	defer shared.Unlock()
	if shared.servers[kind] == nil {
		server, err := Start(kind, "")
		if err != nil {
			t.Fatal(err)
		}
		if shared.servers == nil {
			shared.servers = map[Kind]*Server{}
		}
		shared.servers[kind] = server
	}
	return shared.servers[kind]
}

// Stop ends the shared servers and removes their files. TestMain calls it.
func Stop() {
	shared.Lock()
	defer shared.Unlock()
	for _, server := range shared.servers {
		server.Close()
	}
	shared.servers = nil
}
