package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"

	"kafka-adapter/internal/config/textfile"
)

// profile holds what a client needs of a krb5.conf. The library's parser knows
// no include, commas or nested blocks, and refuses values that current systems
// ship with, so it is given a clean copy of the relations that matter.
type profile struct {
	defaults map[string]string
	kdcs     map[string][]string
	domains  map[string]string
}

const (
	maxIncludeDepth = 8
	aesTypes        = "aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96 aes256-cts-hmac-sha384-192 aes128-cts-hmac-sha256-128"
	allTypes        = aesTypes + " arcfour-hmac-md5"
)

var (
	usedDefaults = []string{
		"default_realm", "dns_lookup_kdc", "udp_preference_limit", "clockskew", "ticket_lifetime",
		"default_tkt_enctypes", "default_tgs_enctypes", "noaddresses",
	}
	typeFamilies = map[string]string{"aes": aesTypes, "default": allTypes, "rc4": "arcfour-hmac-md5"}
	// booleans holds MIT's spellings that the library lacks.
	booleans     = map[string]string{"on": "true", "off": "false", "nil": "false"}
	includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)
)

func readProfile(paths []string) (*profile, error) {
	p := &profile{map[string]string{}, map[string][]string{}, map[string]string{}}
	for _, path := range paths {
		if err := p.read(path, 0); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *profile) read(path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: includes are nested more than %d deep", path, maxIncludeDepth)
	}
	text, err := textfile.ReadUnchecked(path) // Kerberos itself takes the file as bytes
	if err != nil {
		return err
	}
	var scope []string // the section, then the open blocks
	for i, line := range strings.Split(text, "\n") {
		if scope, err = p.readLine(strings.TrimSpace(line), scope, depth); err != nil {
			return fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
	}
	return nil
}

func (p *profile) readLine(line string, scope []string, depth int) ([]string, error) {
	if before, _, found := strings.Cut(strings.ReplaceAll(line, ";", "#"), "#"); found {
		line = strings.TrimSpace(before)
	}
	name, value, isRelation := strings.Cut(line, "=")
	name, value = strings.TrimSpace(name), strings.Trim(strings.TrimSpace(value), `"`)
	switch {
	case line == "" || line == "{":
	case strings.HasPrefix(line, "include") && !isRelation:
		return scope, p.include(line, depth)
	case line[0] == '[':
		return []string{strings.ToLower(strings.Trim(line, "[]* \t"))}, nil
	case line[0] == '}' && len(scope) > 1:
		return scope[:len(scope)-1], nil
	case len(scope) == 0: // MIT ignores text before the first section
	case !isRelation:
		return nil, errors.New("expected name = value")
	case value == "{" || value == "" && len(scope) == 1 && scope[0] == "realms":
		return append(scope, name), nil
	default:
		p.set(scope, strings.ToLower(name), value)
	}
	return scope, nil
}

// set keeps the first value of a relation, as MIT does.
func (p *profile) set(scope []string, name, value string) {
	switch {
	case len(scope) == 1 && scope[0] == "libdefaults" && p.defaults[name] == "":
		p.defaults[name] = value
	case len(scope) == 1 && scope[0] == "domain_realm" && p.domains[name] == "":
		p.domains[name] = value
	case len(scope) == 2 && scope[0] == "realms" && name == "kdc":
		address := strings.TrimPrefix(strings.TrimPrefix(value, "tcp/"), "udp/")
		p.kdcs[scope[1]] = append(p.kdcs[scope[1]], address)
	}
}

// include passes over what is missing, since a krb5.conf is often copied from another machine.
func (p *profile) include(line string, depth int) error {
	directive := strings.Fields(line)[0]
	target := strings.TrimSpace(line[len(directive):])
	if _, err := os.Stat(target); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if directive != "includedir" {
		return p.read(target, depth+1)
	}
	entries, err := os.ReadDir(target)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includedName.MatchString(entry.Name()) {
			err = p.read(filepath.Join(target, entry.Name()), depth+1)
		}
	}
	return err
}

func (p *profile) config() (*config.Config, error) {
	permitted := expandTypes(p.defaults["permitted_enctypes"], allTypes)
	values := map[string]string{"dns_lookup_kdc": "true"} // the default of MIT and of Java
	maps.Copy(values, p.defaults)
	values["default_tkt_enctypes"] = expandTypes(values["default_tkt_enctypes"], permitted)
	values["default_tgs_enctypes"] = expandTypes(values["default_tgs_enctypes"], permitted)
	for _, name := range []string{"dns_lookup_kdc", "noaddresses"} {
		values[name] = cmp.Or(booleans[strings.ToLower(values[name])], values[name])
	}

	var text strings.Builder
	text.WriteString("[libdefaults]\n")
	for _, name := range usedDefaults {
		if values[name] != "" {
			fmt.Fprintf(&text, "%s = %s\n", name, values[name])
		}
	}
	parsed, err := config.NewFromString(text.String())
	if err != nil {
		return nil, err
	}
	maps.Copy(parsed.DomainRealm, p.domains)
	for realm, kdcs := range p.kdcs {
		parsed.Realms = append(parsed.Realms, config.Realm{Realm: realm, KDC: withPorts(kdcs)})
	}
	return parsed, nil
}

func withPorts(addresses []string) []string {
	addresses = slices.Clone(addresses)
	for i, address := range addresses {
		if !strings.Contains(address, ":") || strings.HasSuffix(address, "]") {
			addresses[i] += ":88"
		}
	}
	return addresses
}

// expandTypes turns a list of encryption types, with its families and exclusions, into plain names.
func expandTypes(list, fallback string) string {
	if list == "" {
		return fallback
	}
	var names []string
	for _, item := range strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " "))) {
		members := []string{strings.TrimLeft(item, "+-")}
		if family, ok := typeFamilies[members[0]]; ok {
			members = strings.Fields(family)
		}
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(members, name) })
		if item[0] != '-' {
			names = append(names, members...)
		}
	}
	return strings.Join(names, " ")
}
