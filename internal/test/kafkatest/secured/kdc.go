package secured

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/apache"
	"kafka-adapter/internal/test/kafkatest/ports"
)

// Realm is the broker's realm, which trusts the users of OtherRealm.
const (
	Realm      = "ORDERS.TEST"
	OtherRealm = "STAFF.TEST"
)

// ClockSkew is how long after its end a ticket is still accepted.
const ClockSkew = 10 * time.Second

const krb5Conf = `[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  clockskew = %[3]d
[realms]
  %[1]s = {
    kdc = %[2]s
  }
  %[4]s = {
    kdc = %[2]s
  }
[domain_realm]
  localhost = %[1]s
`

const kdcConf = `[kdcdefaults]
  kdc_listen = %[2]s
  kdc_tcp_listen = %[2]s
[realms]
  %[1]s = {
    database_name = %[3]s/principals
    key_stash_file = %[3]s/stash
    max_renewable_life = 1d
    default_principal_flags = +preauth
  }
  %[4]s = {
    database_name = %[3]s/other-principals
    key_stash_file = %[3]s/other-stash
    default_principal_flags = +preauth
  }
[logging]
  kdc = FILE:%[3]s/kdc.log
`

// KDC is an MIT Kerberos server on loopback. Its folder holds krb5.conf.
type KDC struct{ Folder }

func startKDC(t testing.TB) *KDC {
	addr, err := ports.Free()
	must(t, err)
	k := &KDC{newFolder(t)}
	k.env = []string{"KRB5_CONFIG=" + k.Path("krb5.conf"), "KRB5_KDC_PROFILE=" + k.Path("kdc.conf")}
	Replace(t, k.Path("krb5.conf"), fmt.Sprintf(krb5Conf, Realm, addr, ClockSkew/time.Second, OtherRealm))
	Replace(t, k.Path("kdc.conf"), fmt.Sprintf(kdcConf, Realm, addr, k.dir, OtherRealm))
	for _, realm := range []string{Realm, OtherRealm} {
		k.Run(t, "kdb5_util create -s -r "+realm+" -P "+Planted+"master")
		k.Admin(t, "-r "+realm+" addprinc -pw "+Planted+"trust -requires_preauth krbtgt/"+Realm+"@"+OtherRealm)
	}

	server := exec.Command(toolPath("krb5kdc"), "-n", "-r", Realm, "-r", OtherRealm)
	server.Env = append(os.Environ(), k.env...)
	apache.DieWithParent(server)
	must(t, server.Start())
	kafkatest.AtExit(func() {
		_ = server.Process.Kill() // fails only if it has ended
		_ = server.Wait()
	})
	kafkatest.Retry(t, "the KDC", func() error {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return k
}

// Admin runs a kadmin query.
func (k *KDC) Admin(t testing.TB, query string) {
	t.Helper()
	k.Run(t, "kadmin.local "+query)
}

// Principal adds a principal whose tickets last for life, and returns its keytab.
func (k *KDC) Principal(t testing.TB, name string, life time.Duration) (keytab string) {
	t.Helper()
	keytab = k.Path(strings.ReplaceAll(name, "/", "-") + ".keytab")
	k.Admin(t, fmt.Sprintf("addprinc -randkey -maxlife %ds -maxrenewlife 1d %s", life/time.Second, name))
	k.Admin(t, "ktadd -k "+keytab+" "+name)
	return keytab
}

// Foreigner adds a principal to OtherRealm, and returns its keytab.
func (k *KDC) Foreigner(t testing.TB, name string) (keytab string) {
	t.Helper()
	keytab = k.Path(name + ".keytab")
	k.Admin(t, "-r "+OtherRealm+" addprinc -randkey "+name+"@"+OtherRealm)
	k.Admin(t, "-r "+OtherRealm+" ktadd -k "+keytab+" "+name+"@"+OtherRealm)
	return keytab
}

// Kinit returns a ticket cache with a renewable ticket.
func (k *KDC) Kinit(t testing.TB, name, keytab string) (cache string) {
	t.Helper()
	cache = keytab + ".cache"
	k.Run(t, "kinit -r 1h -k -t "+keytab+" -c FILE:"+cache+" "+name)
	return cache
}

// Issued counts the tickets for the broker that a principal has been given.
func (k *KDC) Issued(t testing.TB, name string) int {
	t.Helper()
	return strings.Count(Read(t, k.Path("kdc.log")), "}, "+name+"@"+Realm+" for kafka/")
}
