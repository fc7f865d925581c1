// Package postgres is the dialect of PostgreSQL. Values travel as text, and a connection keeps
// no state but the settings that PgBouncer knows, so it works behind a pool of transactions.
package postgres

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
)

var syntax = sqldb.Syntax{
	NameQuote: `"`, ForUpdate: " FOR UPDATE", NoColumns: "DEFAULT VALUES",
	Override: " OVERRIDING SYSTEM VALUE", // as COPY does
	Numbered: true, TypedParameters: true, EscapeStrings: true, DollarQuotes: true, NestedComments: true,
}

type dialect struct {
	*sqldb.Server
	zone string
}

// New returns the database that a URL such as postgres://app@host/shop names.
func New(settings sqldb.Settings, zone *time.Location) (sqldb.Dialect, error) {
	server, err := sqldb.ParseServer(settings, "5432")
	if err != nil {
		return nil, err
	}
	return &dialect{server, zoneName(zone)}, nil
}

// zoneName spells a bare offset as POSIX does, which counts westwards.
func zoneName(zone *time.Location) string {
	if _, err := time.LoadLocation(zone.String()); err == nil && zone.String() != "" {
		return zone.String()
	}
	_, offset := time.Now().In(zone).Zone()
	return "FIXED" + time.Now().In(time.FixedZone("", -offset)).Format("-07:00")
}

func (d *dialect) Name() sqldb.Name     { return sqldb.Postgres }
func (d *dialect) Syntax() sqldb.Syntax { return syntax }
func (d *dialect) Address() string      { return d.Server.Address("postgres") }

func (d *dialect) Connect(ctx context.Context, _ bool) (sqldb.Conn, error) {
	config, err := d.config()
	if err != nil {
		return nil, err
	}
	pg, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, classifyLogin(err)
	}
	return &conn{pg: pg, schema: d.Schema}, nil
}

func (d *dialect) config() (*pgconn.Config, error) {
	// The library looks in PGPASSWORD and .pgpass for a password, as psql does.
	login := url.Values{"host": {cmp.Or(d.Socket, d.Host)}, "port": {d.Port}, "user": {d.User}, "dbname": {d.Database}}
	config, err := pgconn.ParseConfig("postgres://?sslmode=disable&" + strings.ReplaceAll(login.Encode(), "+", "%20"))
	if err != nil {
		return nil, fault.Mark(fault.NeedsPerson, err)
	}
	config.Password = cmp.Or(d.Password, config.Password)
	config.ConnectTimeout = d.ConnectTimeout
	config.DialFunc = (&net.Dialer{Timeout: d.ConnectTimeout}).DialContext
	config.RuntimeParams = map[string]string{
		"application_name": "kafka-adapter", "client_encoding": "UTF8", "DateStyle": "ISO, YMD",
		"TimeZone": d.zone, "standard_conforming_strings": "on",
	}
	secure, optional, err := d.TLS()
	config.TLSConfig = secure
	if optional {
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port}}
	}
	return config, err
}
