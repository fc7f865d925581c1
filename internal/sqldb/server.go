package sqldb

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
)

// Server is what a URL says about a database on a server.
type Server struct {
	Host, Port     string
	Socket         string // in place of the host
	User, Password string
	Database       string
	Schema         string // where names without one are looked for
	ConnectTimeout time.Duration

	mode                     tlsMode
	authority, cert, certKey string
}

// ParseServer reads a URL. No error quotes it, since it may hold a password.
func ParseServer(settings Settings, defaultPort string) (*Server, error) {
	if settings.Setup != "" {
		return nil, fault.Refuse("setup is only for SQLite", "create the tables with the database's own tools")
	}
	const escapes = "write it as in postgres://user@host:5432/name, and give the password under the key password"
	u, err := url.Parse(settings.URL)
	if err != nil || u.Opaque != "" || strings.Contains(settings.URL, "#") || strings.Contains(u.Path, "@") {
		return nil, fault.Refuse("the database's URL cannot be read", escapes)
	}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil || hasStrayAt(options) {
		return nil, fault.Refuse("the options in the database's URL cannot be read", escapes)
	}
	s := &Server{
		Host:           cmp.Or(u.Hostname(), "localhost"),
		Port:           cmp.Or(u.Port(), defaultPort),
		User:           u.User.Username(),
		Database:       strings.TrimPrefix(u.Path, "/"),
		ConnectTimeout: 10 * time.Second,
	}
	s.Password, _ = u.User.Password()
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if err := s.set(name, options.Get(name), settings); err != nil {
			return nil, err
		}
	}
	s.Password = cmp.Or(settings.Password, s.Password)
	return s, s.complete()
}

// hasStrayAt finds the rest of a password that has a question mark in it.
func hasStrayAt(options url.Values) bool {
	for name, values := range options {
		if name != "user" && name != "password" && strings.Contains(name+strings.Join(values, ""), "@") {
			return true
		}
	}
	return false
}

// set takes an option, as libpq, MySQL's client or a JDBC driver spells it.
func (s *Server) set(name, value string, settings Settings) error {
	switch plainWord(name) {
	case "user":
		s.User = value
	case "password":
		s.Password = value
	case "host", "socket":
		if filepath.IsAbs(value) {
			s.Socket = value
		} else {
			s.Host = value
		}
	case "currentschema", "searchpath":
		s.Schema = value
	case "sslmode", "ssl", "usessl", "tls":
		mode, known := tlsModes[plainWord(value)]
		if !known {
			return fault.Refuse("the URL's "+name+" is not known", "use disable, prefer, require, verify-ca or verify-full")
		}
		// An sslmode says more than ssl=true does.
		if s.mode == tlsDefault || plainWord(name) == "sslmode" {
			s.mode = mode
		}
	case "sslrootcert", "sslca":
		s.authority = settings.Path(value)
	case "sslcert":
		s.cert = settings.Path(value)
	case "sslkey":
		s.certKey = settings.Path(value)
	default:
		problem := fmt.Sprintf("the database's URL has the unknown option %q", name)
		if s.Password != "" || strings.Contains(settings.URL, "password=") {
			problem = "the database's URL has an unknown option" // it may be the rest of a password
		}
		return fault.Refuse(problem, "the options are user, password, socket, currentSchema, sslmode, sslrootcert, sslcert and sslkey")
	}
	return nil
}

func plainWord(word string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(word))
}

func (s *Server) complete() error {
	port, err := strconv.ParseUint(s.Port, 10, 16)
	switch {
	case err != nil || port == 0:
		return fault.Refuse("the port in the database's URL is not from 1 to 65535", "")
	case strings.Contains(s.Host, ","):
		return fault.Refuse("the database's URL names several hosts", "name the one that takes writes, or a proxy")
	case s.Database == "":
		return fault.Refuse("the URL names no database", "add its name after the host, as in //db.example/shop")
	case s.User == "":
		return fault.Refuse("the database's URL names no user", "add one before the host, as in //app@db.example/shop")
	case (s.cert == "") != (s.certKey == ""):
		return fault.Refuse("sslcert and sslkey go together", "give both in the URL")
	case s.mode == tlsOff && len(s.Files()) > 0:
		return fault.Refuse("the URL names certificates, and turns TLS off", "remove one or the other")
	}
	s.mode = s.chosenMode()
	return nil
}

// Address is the URL without its password, and with only the options that tell databases apart.
func (s *Server) Address(scheme string) string {
	options := url.Values{}
	if s.Socket != "" {
		options.Set("socket", s.Socket)
	}
	if s.Schema != "" {
		options.Set("currentSchema", s.Schema)
	}
	u := url.URL{
		Scheme: scheme, User: url.User(s.User), Host: net.JoinHostPort(strings.ToLower(s.Host), s.Port),
		Path: "/" + s.Database, RawQuery: options.Encode(),
	}
	return u.String()
}

// Files lists the certificates and keys.
func (s *Server) Files() []string {
	return slices.DeleteFunc([]string{s.authority, s.cert, s.certKey}, func(path string) bool { return path == "" })
}
