package security

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/jaas"
	"kafka-adapter/security/internal/kerberos"
)

// kerberosLogin knows the options of Oracle's Krb5LoginModule, and of IBM's,
// where useKeytab and useCcache hold locations.
func (s Settings) kerberosLogin(module jaas.Module) (*login, error) {
	service := module.Option("serviceName")
	if service != "" && s.KerberosService != "" && service != s.KerberosService {
		return nil, fault.Refuse(fmt.Sprintf("%s has serviceName %q, but sasl.kerberos.service.name is %q", s.jaasOrigin(), service, s.KerberosService),
			"keep one of them")
	}
	keytab := module.Option("keyTab")
	switch use := module.Option("useKeyTab"); strings.ToLower(use) {
	case "":
		if module.Enabled("useTicketCache") {
			keytab = ""
		}
	case "false":
		keytab = ""
	case "true":
		if keytab == "" && s.KerberosKeytab == "" && !module.Enabled("useTicketCache") {
			return nil, fault.Refuse(fmt.Sprintf("%s has useKeyTab=true but names no keytab", s.jaasOrigin()), `add keyTab="PATH"`)
		}
	default:
		keytab = use
	}
	mechanism, err := kerberos.New(kerberos.Options{
		Config:      s.KerberosConfig,
		Service:     cmp.Or(s.KerberosService, service, "kafka"),
		Principal:   cmp.Or(s.KerberosPrincipal, module.Option("principal")),
		Keytab:      cmp.Or(s.KerberosKeytab, s.pathInJAAS(keytab)),
		TicketCache: s.pathInJAAS(cmp.Or(module.Option("ticketCache"), module.Option("useCcache"))),
	})
	if err != nil {
		return nil, err
	}
	return &login{mechanism, mechanism.User()}, nil
}

// pathInJAAS finds a relative path in the working directory, as Java does, or else beside the JAAS file.
func (s Settings) pathInJAAS(location string) string {
	path := localPath(location)
	if path == "" || filepath.IsAbs(path) || s.JAAS != "" || exists(path) {
		return path
	}
	if beside := filepath.Join(filepath.Dir(s.JAASFile), path); exists(beside) {
		return beside
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// localPath turns a file: URL into a path, and leaves a path as it is.
func localPath(location string) string {
	const scheme = "file:"
	if len(location) < len(scheme) || !strings.EqualFold(location[:len(scheme)], scheme) {
		return location
	}
	path := location[len(scheme):]
	if rest, found := strings.CutPrefix(path, "//"); found {
		path = strings.TrimPrefix(rest, "localhost")
	}
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	if rest := strings.TrimPrefix(path, "/"); filepath.VolumeName(rest) != "" { // file:///C:/keys
		return rest
	}
	return path
}
