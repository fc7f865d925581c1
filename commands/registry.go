package commands

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security"
)

// registryDraft holds what is said about a registry until one is used.
type registryDraft struct {
	basicSource, bearerSource string
	proxyHost                 string
	proxyPort                 int
	others                    []registryProperty // of one key, the last counts
	userDefaults              int                // how many of others, from the first, are the user's defaults
}

// registryProperty is a property for a registry's client that has no row in the table.
type registryProperty struct {
	property
	providers configProviders
}

const headerPrefix = "request.header."

// unsupportedRegistryKeys would change what is written or where requests go. Each maps
// to the value that asks for what is done anyway, or to "" if every value is refused.
var unsupportedRegistryKeys = map[string]string{
	"context.name.strategy":           "NullContextNameStrategy",
	"reference.subject.name.strategy": "DefaultReferenceSubjectNameStrategy",
	"skip.known.types":                "true",
	"schema.format":                   "",
	"use.latest.with.metadata":        "",
	"use.schema.guid":                 "",
	"rule.executors":                  "",
}

// writersKeys are those of unsupportedRegistryKeys that a GET has no use for.
var writersKeys = []string{"reference.subject.name.strategy", "skip.known.types", "schema.format", "use.schema.guid"}

// harmlessRegistryKeys tune the caches, retries and waits of Confluent's clients.
var harmlessRegistryKeys = []string{"*.timeout.ms", "*.retries", "*.retries.*", "*.cache.*", "*.claim.name", "*.max.schemas.per.subject", "*.url.randomize"}

func isRegistryKey(key string) bool {
	_, unsupported := unsupportedRegistryKeys[key]
	return unsupported || matchesAny([]string{registryPrefix + "*", "basic.auth.*", "bearer.auth.*", headerPrefix + "*"}, key)
}

// settleRegistry applies the properties that wait until a registry is used, and checks the URLs.
func (d *draft) settleRegistry() error {
	for _, e := range d.entries {
		if e != nil && e.setting.applyLater != nil {
			if err := e.setting.applyLater(d, e.values[0].text); err != nil {
				return invalidValue(e, e.values[0], err)
			}
		}
	}
	r := &d.schemas.Registry
	urls := splitURLs(string(r.URLs))
	for _, address := range urls {
		u, err := url.Parse(address)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return fault.Refuse(d.entry("-REGISTRY").String()+" is not an http or https URL",
				"write it as http://host:8081; in a password, write / as %2F, and so on")
		}
	}
	r.URLs = security.Secret(strings.Join(urls, ","))
	if r.URLs == "" {
		return nil
	}
	return cmp.Or(d.settleRegistryLogin(), d.settleProxy(), d.settleOtherRegistryKeys())
}

// settleRegistryLogin leaves in force the login that the two credentials.source properties choose.
func (d *draft) settleRegistryLogin() error {
	login := &d.schemas.Registry.HTTP.Login
	switch source := d.registry.basicSource; {
	case source == "URL" && strings.Contains(string(d.schemas.Registry.URLs), "@"):
		login.UserInfo = ""
	case source == "SASL_INHERIT" && d.security.Username == "" && d.security.JAAS == "" && d.security.JAASFile == "":
		return fault.Refuse("SASL_INHERIT needs a login for the brokers", "set sasl.jaas.config or sasl.username and sasl.password, or else basic.auth.user.info with USER_INFO")
	case source == "SASL_INHERIT":
		login.PasswordOf = d.security
	}
	switch source := d.registry.bearerSource; {
	case source == "STATIC_TOKEN" && login.Token != "":
		login.TokenEndpoint = ""
	case source == "OAUTHBEARER" && login.TokenEndpoint == "":
		return fault.Refuse("bearer.auth.credentials.source=OAUTHBEARER has nowhere to get a token from",
			"set bearer.auth.issuer.endpoint.url, or use SASL_OAUTHBEARER_INHERIT for the brokers' login")
	case source == "SASL_OAUTHBEARER_INHERIT":
		login.TokenOf = d.security
	}
	return nil
}

func (d *draft) settleProxy() error {
	host, port := d.registry.proxyHost, d.registry.proxyPort
	if (host == "") != (port <= 0) {
		return fault.Refuse("the registry's proxy is incomplete", "set both proxy.host and proxy.port")
	}
	if host != "" {
		d.schemas.Registry.HTTP.Proxy = net.JoinHostPort(host, strconv.Itoa(port))
	}
	return nil
}

// settleOtherRegistryKeys takes the headers, and refuses whatever else could change the bytes or the route.
func (d *draft) settleOtherRegistryKeys() error {
	others := d.registry.others
	var headers strings.Builder
	for i, p := range others {
		key := strings.TrimPrefix(p.key, registryPrefix)
		name, isHeader := strings.CutPrefix(key, headerPrefix)
		usual, unsupported := unsupportedRegistryKeys[key]
		overridden := slices.ContainsFunc(others[i+1:], func(later registryProperty) bool { return later.key == p.key })
		switch {
		case overridden || p.value.text == "":
		case isHeader:
			value, err := d.headerValue(name, p)
			if err != nil {
				return err
			}
			fmt.Fprintf(&headers, "%s:%s\n", name, value)
		case matchesAny(harmlessRegistryKeys, p.key) || matchesAny(harmlessSecurityKeys, key):
		case unsupported && usual != "" && strings.EqualFold(className(p.value.text), usual):
		case d.side == ConsumerSide && slices.Contains(writersKeys, key):
		default:
			return refuseRegistryKey(p.property, usual)
		}
	}
	d.schemas.Registry.Headers = security.Secret(headers.String())
	return nil
}

var headerName = lazyPattern(`^[a-z0-9._-]+$`)

func (d *draft) headerValue(name string, p registryProperty) (string, error) {
	if p.value.hasHoles() {
		return "", notComputable(headerPrefix+"*", p.value)
	}
	if err := p.providers.resolve(d, &p.property); err != nil {
		return "", err
	}
	if !headerName().MatchString(name) || strings.ContainsFunc(p.value.text, unicode.IsControl) {
		return "", fault.Refuse("the request.header property "+p.value.where()+" is not an HTTP header", "write it as request.header.NAME=VALUE, on one line")
	}
	return p.value.text, nil
}

func refuseRegistryKey(p property, usual string) error {
	subject, fix := "the key", "remove it if the registry can do without"
	if dottedKey().MatchString(p.key) {
		subject = p.key
	}
	if usual != "" {
		fix = "only " + usual + " is supported"
	} else if meant := meantProperty(p.key); meant != "" && !isSecurityKey(meant) {
		fix = "did you mean " + meant + "?"
	}
	return fault.Refuse(subject+" "+p.value.where()+" is a registry property that cannot be honoured", fix)
}
