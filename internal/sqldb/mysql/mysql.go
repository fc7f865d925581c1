// Package mysql is the dialect of MySQL and MariaDB.
package mysql

import (
	"context"
	"net"
	"time"

	gomysql "github.com/go-sql-driver/mysql"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/driverconn"
)

var syntax = sqldb.Syntax{
	NameQuote: "`", ForUpdate: " FOR UPDATE", NoColumns: "() VALUES ()",
	Backslashes: true, Backticks: true, HashComments: true,
}

// session makes the server refuse what it would otherwise cut, and keep an id of 0.
const session = "SET NAMES utf8mb4, sql_notes = 1, " +
	"sql_mode = 'STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO'"

type dialect struct {
	*sqldb.Server
	json *jsonColumns
	zone *time.Location
}

// New returns the database that a URL such as mysql://app@host/shop names.
func New(settings sqldb.Settings, zone *time.Location) (sqldb.Dialect, error) {
	server, err := sqldb.ParseServer(settings, "3306")
	if err != nil {
		return nil, err
	}
	if server.Schema != "" {
		return nil, fault.Refuse("MySQL has no currentSchema", "name the database after the host")
	}
	return dialect{server, new(jsonColumns), zone}, nil
}

func (d dialect) Name() sqldb.Name     { return sqldb.MySQL }
func (d dialect) Syntax() sqldb.Syntax { return syntax }
func (d dialect) Address() string      { return d.Server.Address("mysql") }

func (d dialect) Connect(ctx context.Context, _ bool) (sqldb.Conn, error) {
	config, err := d.config()
	if err != nil {
		return nil, err
	}
	connector, err := gomysql.NewConnector(config)
	if err != nil {
		return nil, fault.Mark(fault.NeedsPerson, err)
	}
	ctx, cancel := context.WithTimeout(ctx, d.ConnectTimeout)
	defer cancel()
	raw, err := connector.Connect(ctx)
	if err != nil {
		return nil, values{}.Classify(err)
	}
	c := &conn{Conn: driverconn.Conn{Raw: raw.(driverconn.Raw), Driver: values{}}, json: d.json, zone: d.zone}
	for _, sql := range []string{session, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"} {
		if err := c.Run(ctx, sql); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

func (d dialect) config() (config *gomysql.Config, err error) {
	config = gomysql.NewConfig()
	config.Net = "tcp"
	config.Addr = net.JoinHostPort(d.Host, d.Port)
	if d.Socket != "" {
		config.Net = "unix"
		config.Addr = d.Socket
	}
	config.User = d.User
	config.Passwd = d.Password
	config.DBName = d.Database
	config.ClientFoundRows = true   // an update that changes nothing still counts
	config.InterpolateParams = true // one round trip, not three
	config.MaxAllowedPacket = 0     // ask the server
	config.Logger = &gomysql.NopLogger{}
	config.TLS, config.AllowFallbackToPlaintext, err = d.TLS()
	return config, err
}
