package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

// identity is who we are, read afresh from the files for each visit to the KDC,
// so that a rotated keytab or a new kinit takes effect.
type identity struct {
	client *client.Client
	cached *ticket // the ticket-granting ticket of a ticket cache; nil with a keytab
	source string  // the file, for errors
}

func (id *identity) principal() string {
	return id.client.Credentials.CName().PrincipalNameString() + "@" + id.client.Credentials.Domain()
}

func (o Options) identity() (*identity, error) {
	profile, err := readProfile(o.configPaths())
	if err != nil {
		return nil, fault.Hint(fmt.Errorf("krb5.conf: %w", err), "name the cluster's krb5.conf with -KCFL")
	}
	settings, err := profile.config()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.configPaths()[0], err)
	}
	if o.Keytab != "" {
		return o.fromKeytab(settings)
	}
	name := cmp.Or(o.TicketCache, os.Getenv("KRB5CCNAME"), profile.defaults["default_ccache_name"], defaultCache())
	id, err := o.fromCache(settings, name)
	return id, fault.Hint(err, "run kinit -c FILE:PATH and name that cache with KRB5CCNAME or ticketCache, or use a keytab")
}

func (o Options) configPaths() []string {
	switch list := os.Getenv("KRB5_CONFIG"); {
	case o.Config != "":
		return []string{o.Config}
	case list != "":
		return filepath.SplitList(list)
	case runtime.GOOS == "windows":
		return []string{filepath.Join(os.Getenv("SystemRoot"), "krb5.ini")}
	default:
		return []string{"/etc/krb5.conf"}
	}
}

func defaultCache() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("USERPROFILE"), "krb5cc_"+os.Getenv("USERNAME"))
	}
	return "/tmp/krb5cc_%{uid}"
}

// unmarshal hides the library's errors, which quote the keys, and survives its panics on a short file.
func unmarshal(path, what string, parse func([]byte) error) (err error) {
	data, err := textfile.ReadBytes(path)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	invalid := fmt.Errorf("%s is not a whole %s", path, what)
	defer func() {
		if recover() != nil {
			err = invalid
		}
	}()
	if parse(slices.Clip(data)) != nil {
		return invalid
	}
	return nil
}

func (o Options) fromKeytab(settings *config.Config) (*identity, error) {
	table := keytab.New()
	if err := unmarshal(o.Keytab, "keytab", table.Unmarshal); err != nil {
		return nil, err
	}
	var held []string
	for _, entry := range table.Entries {
		if name := entry.Principal.String(); !slices.Contains(held, name) {
			held = append(held, name)
		}
	}
	principal, err := o.choosePrincipal(held, settings.LibDefaults.DefaultRealm)
	if err != nil {
		return nil, err
	}
	var types []int32
	for i, entry := range table.Entries {
		if entry.Principal.String() == principal {
			types = append(types, entry.Key.KeyType)
		}
		// The library takes the key with the latest time, and we mean the highest version.
		table.Entries[i].Timestamp = time.Unix(int64(entry.KVNO), 0)
	}
	// Asked for a type that the keytab lacks, the KDC would answer in it.
	settings.LibDefaults.DefaultTktEnctypeIDs = slices.DeleteFunc(settings.LibDefaults.DefaultTktEnctypeIDs,
		func(id int32) bool { return !slices.Contains(types, id) })
	if len(settings.LibDefaults.DefaultTktEnctypeIDs) == 0 {
		return nil, fault.Hint(fmt.Errorf("keytab %s has no key of a supported type that krb5.conf permits", o.Keytab),
			"ask for a keytab with AES keys")
	}
	at := strings.LastIndex(principal, "@")
	// Active Directory does not answer the FAST negotiation that the library would insist on.
	login := client.NewWithKeytab(principal[:at], principal[at+1:], table, settings, client.DisablePAFXFAST(true))
	return &identity{client: login, source: o.Keytab}, nil
}

func (o Options) choosePrincipal(held []string, defaultRealm string) (string, error) {
	for _, name := range []string{o.Principal, o.Principal + "@" + defaultRealm} {
		if slices.Contains(held, name) {
			return name, nil
		}
	}
	switch {
	case len(held) == 0:
		return "", fmt.Errorf("keytab %s is empty", o.Keytab)
	case len(held) == 1 && (o.Principal == "" || strings.HasPrefix(held[0], o.Principal+"@")):
		return held[0], nil
	}
	err := fmt.Errorf("keytab %s has no key for %q", o.Keytab, o.Principal)
	if o.Principal == "" {
		err = fmt.Errorf("keytab %s holds several principals", o.Keytab)
	}
	return "", fault.Hint(err, "set the principal to one that it holds: %s", strings.Join(held, ", "))
}

func (o Options) fromCache(settings *config.Config, name string) (*identity, error) {
	path := strings.ReplaceAll(strings.TrimPrefix(name, "FILE:"), "%{uid}", strconv.Itoa(os.Getuid()))
	if kind, _, found := strings.Cut(path, ":"); found && len(kind) > 1 && !strings.ContainsAny(kind, `/\`) {
		return nil, fmt.Errorf("ticket caches of type %s are not supported, only files", kind)
	}
	var cache credentials.CCache
	if err := unmarshal(path, "ticket cache", cache.Unmarshal); err != nil {
		return nil, err
	}
	user, realm := cache.GetClientPrincipalName().PrincipalNameString(), cache.GetClientRealm()
	if o.Principal != "" && o.Principal != user && o.Principal != user+"@"+realm {
		return nil, fmt.Errorf("ticket cache %s belongs to %s@%s, not to %s", path, user, realm, o.Principal)
	}
	entry, found := cache.GetEntry(grantingService(realm))
	if !found {
		return nil, errors.New("ticket cache " + path + " holds no ticket-granting ticket")
	}
	cached := &ticket{key: entry.Key, expires: entry.EndTime, renewUntil: entry.RenewTill}
	if err := cached.Unmarshal(entry.Ticket); err != nil {
		return nil, fmt.Errorf("%s is not a whole ticket cache", path)
	}
	// No password and no session: this client only carries the name to the KDC.
	return &identity{client.NewWithPassword(user, realm, "", settings), cached, path}, nil
}
