package service

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/config/timespan"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/security"
)

const (
	defaultTimeout  = 30 * time.Second
	defaultMaxReply = 16 << 20
)

// The keys of an entry under services, and those under its oauth and tls.
var (
	Keys = []string{
		"url", "user", "password", "bearer", "api_key", "api_key_header", "oauth", "tls", "headers",
		"rate", "cache", "timeout", "max_reply", "accept", "bad", "wait",
	}
	OAuthKeys = []string{"token_url", "client_id", "client_secret", "scope"}
	TLSKeys   = []string{"truststore", "truststore_password", "keystore", "keystore_password", "certificate", "key", "key_password"}
)

var section = &card.Section{Key: "services", Noun: "service", Keys: Keys, Check: checkEntry}

// service is an entry under services. It holds settings and nothing open.
type service struct {
	name string
	settings
	// unusable says why the settings are incomplete. That fails only a map that connects, so that a test needs no token.
	unusable error
}

// settings are a service's keys with their resources filled in.
type settings struct {
	limits
	url    string // without a slash at its end
	http   security.HTTPSettings
	header http.Header // of each request, with the API key
	apiKey security.Secret
	rate   rate.Limit
}

// limits are the keys that take no resource.
type limits struct {
	cache, timeout time.Duration
	maxReply       int64
	overrides      map[int]outcome // by status
}

func checkEntry(f yamlfile.Fields) {
	f.Get("url").Required()
	readLimits(f)
	f.Get("tls").Fields(TLSKeys...)
	if oauth := f.Get("oauth"); oauth.Present() {
		fields := oauth.Fields(OAuthKeys...)
		fields.Get("token_url").Required()
		fields.Get("client_id").Required()
	}
	logins := slices.DeleteFunc([]string{"user", "bearer", "oauth"}, func(key string) bool { return !f.Get(key).Present() })
	if len(logins) > 1 {
		f.Get(logins[1]).Fail("a service has %s or %s, not both", logins[0], logins[1])
	}
	if !f.Get("user").Present() {
		card.Refuse(f, "needs user", "password")
	}
	if !f.Get("api_key").Present() {
		card.Refuse(f, "needs api_key", "api_key_header")
	}
	for _, entry := range f.Get("headers").Entries() {
		entry.Value.Check(checkHeaderName(entry.Key))
	}
}

func readLimits(f yamlfile.Fields) limits {
	l := limits{
		cache:     f.Get("cache").Duration(0),
		timeout:   f.Get("timeout").Duration(defaultTimeout),
		maxReply:  cmp.Or(f.Get("max_reply").Size("max_reply"), defaultMaxReply),
		overrides: map[int]outcome{},
	}
	if l.timeout <= 0 {
		f.Get("timeout").Fail("timeout must be above 0, such as 10s")
	}
	if l.maxReply > record.MaxSize {
		f.Get("max_reply").Fail("max_reply is %s", record.OverLimit)
	}
	l.readStatuses(f.Get("accept"), done)
	l.readStatuses(f.Get("bad"), bad)
	l.readStatuses(f.Get("wait"), failed)
	return l
}

func (l limits) readStatuses(list yamlfile.Value, meaning outcome) {
	for _, item := range list.List() {
		status := item.Required().Int(0, 200, 599)
		if earlier, listed := l.overrides[status]; listed && earlier != meaning {
			item.Fail("%d is in more than one of accept, bad and wait", status)
		}
		l.overrides[status] = meaning
	}
}

// named returns the service of this name in a map.
func named(source *card.Source, name string) (*service, error) {
	written, err := source.Definitions.Find(section, name)
	if err != nil {
		return nil, err
	}
	r, f := &entryReader{source: source, dir: written.Dir}, written.Fields
	s := &service{name: name, settings: settings{limits: readLimits(f), header: http.Header{}}}
	s.url = r.url(f.Get("url"))
	s.rate = r.rate(f.Get("rate"))
	s.http = security.HTTPSettings{Login: r.login(f), TLS: r.tls(f.Get("tls").Fields(TLSKeys...))}
	for _, entry := range f.Get("headers").Entries() {
		s.header.Set(entry.Key, r.headerValue(entry.Value))
	}
	if key := f.Get("api_key"); key.Present() {
		header := r.keyHeader(f.Get("api_key_header"))
		s.apiKey = security.Secret(r.headerValue(key))
		s.header.Set(header, string(s.apiKey))
	}
	s.unusable = cmp.Or(r.err, r.missing)
	return s, nil
}

func (s *service) String() string { return "service " + s.name }

func (s *service) same(other *service) bool { return reflect.DeepEqual(s.settings, other.settings) }

// entryReader fills in an entry's resources, and keeps the first mistake.
type entryReader struct {
	source *card.Source
	dir    string
	err    error
	// missing is the error of the first variable or file that is missing, and lacking says that the latest text has one.
	missing error
	lacking bool
}

func (r *entryReader) check(value yamlfile.Value, err error) {
	if err != nil && r.err == nil && !r.lacking {
		r.err = value.Wrap(err)
	}
}

func (r *entryReader) text(value yamlfile.Value) string {
	r.lacking = false
	if !value.Present() {
		return ""
	}
	resources := r.source.Resources.ForLogin()
	value.Conceal(resources)
	text, err := resources.ExpandOrFail(value.Setting())
	_, r.lacking = errors.AsType[*commands.MissingError](err)
	if r.lacking {
		r.missing = cmp.Or(r.missing, value.Wrap(err))
	}
	r.check(value, err)
	return text
}

func (r *entryReader) secret(value yamlfile.Value) security.Secret {
	return security.Secret(r.text(value))
}

func (r *entryReader) headerValue(value yamlfile.Value) string {
	text := strings.TrimSpace(r.text(value))
	if value.Present() && text == "" {
		r.check(value, errors.New("the value is empty"))
	}
	r.check(value, checkHeaderValue(text))
	return text
}

func (r *entryReader) keyHeader(value yamlfile.Value) string {
	name := cmp.Or(r.text(value), "X-API-Key")
	err := checkHeaderName(name)
	r.check(value, cmp.Or(value.Reword(err, "header that can be set", "write a name such as X-API-Key"), err))
	return name
}

// path never quotes what a variable gives in place of a file's path, which may be the key itself.
func (r *entryReader) path(value yamlfile.Value) string {
	path := r.text(value)
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	_, err := os.Stat(path)
	r.check(value, value.Reword(err, "file that can be read", "give the path of a file, and not its content"))
	return path
}

// url never quotes what it refuses, which may hold a password.
func (r *entryReader) url(value yamlfile.Value) string {
	address, err := url.Parse(strings.TrimSpace(r.text(value)))
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		r.check(value, fault.Refuse("url is not an https or http URL", "write it as https://HOST/PATH"))
	case address.User != nil:
		r.check(value, fault.Refuse("url holds a login", "give that as user and password"))
	case address.RawQuery != "" || address.ForceQuery || address.Fragment != "":
		r.check(value, fault.Refuse("url must end with its path", "put a query in the path of each call"))
	default:
		return strings.TrimRight(address.String(), "/")
	}
	return ""
}

// rate reads 50/s, 600/m or 100/15m.
func (r *entryReader) rate(value yamlfile.Value) rate.Limit {
	if !value.Present() {
		return rate.Inf
	}
	text := r.text(value)
	number, per, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(text, " ", "")), "/")
	if !strings.ContainsAny(per, "0123456789") && per != "" {
		per = "1" + per
	}
	count, countErr := strconv.ParseUint(number, 10, 32)
	span, spanErr := timespan.Parse(per)
	if countErr != nil || spanErr != nil || count == 0 || span <= 0 {
		r.check(value, fmt.Errorf("rate must be a number of requests in a time, such as 50/s, 600/m or 100/15m, not %q", text))
		return rate.Inf
	}
	return rate.Limit(float64(count) / span.Seconds())
}

func (r *entryReader) login(f yamlfile.Fields) security.HTTPLogin {
	oauth := f.Get("oauth").Fields(OAuthKeys...)
	login := security.HTTPLogin{
		Token:         security.Secret(r.headerValue(f.Get("bearer"))),
		TokenEndpoint: r.text(oauth.Get("token_url")),
		ClientID:      r.text(oauth.Get("client_id")),
		ClientSecret:  r.secret(oauth.Get("client_secret")),
		Scope:         r.text(oauth.Get("scope")),
		Names:         security.HTTPNames{UserInfo: "user", TokenEndpoint: "token_url", Client: "client_id and client_secret", TrustStore: trustStore},
	}
	if user := f.Get("user"); user.Present() {
		login.UserInfo = r.secret(user) + ":" + r.secret(f.Get("password"))
	}
	return login
}

const trustStore = "the service's tls: {truststore: FILE}"

func (r *entryReader) tls(f yamlfile.Fields) security.Settings {
	return security.Settings{
		TrustStore: r.path(f.Get("truststore")), TrustStorePassword: r.secret(f.Get("truststore_password")),
		KeyStore: r.path(f.Get("keystore")), KeyStorePassword: r.secret(f.Get("keystore_password")),
		CertificateFile: r.path(f.Get("certificate")), KeyFile: r.path(f.Get("key")), KeyPassword: r.secret(f.Get("key_password")),
	}
}
