package security_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/segmentio/kafka-go/sasl"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/secured"
	"kafka-adapter/security"
)

func jaas(module, options string) security.Secret {
	return security.Secret(module + " required " + options + ";")
}

// opening returns the mechanism's name and its first message.
func opening(t *testing.T, credentials *security.Credentials) (string, error) {
	t.Helper()
	mechanism := credentials.SASL()
	_, first, err := mechanism.Start(sasl.WithMetadata(kafkatest.Context(t), &sasl.Metadata{Host: "localhost"}))
	return mechanism.Name() + " " + string(first), err
}

func wantOpening(t *testing.T, credentials *security.Credentials, prefix string) string {
	t.Helper()
	got, err := opening(t, credentials)
	if err != nil || !strings.HasPrefix(got, prefix) {
		t.Fatalf("got %q, %v; want %q", got, err, prefix)
	}
	return got
}

func isTemporary(err error) bool {
	var temporary interface{ Temporary() bool }
	return errors.As(err, &temporary) && temporary.Temporary()
}

func TestChoosesTheLogin(t *testing.T) {
	plain, scram := jaas(secured.PlainModule, `username="p" password="${1}"`), jaas(secured.SCRAMModule, `username="s" password="2"`)
	both := secured.File(t, "jaas.conf", asUTF16(fmt.Sprintf("KafkaClient {\n%s\n%s\n};", strings.ReplaceAll(string(plain), "${1}", "1"), string(scram))))
	for want, s := range map[string]security.Settings{
		"PLAIN \x00p\x001":           {JAASFile: both},
		"SCRAM-SHA-512 n,,n=s,":      {JAASFile: both, Mechanism: "SCRAM-SHA-512"},
		"PLAIN \x00p\x00${1}":        {JAASFile: "not-read", JAAS: plain},
		"SCRAM-SHA-256 n,,n=s,":      {JAAS: scram},
		"SCRAM-SHA-256 n,,n=p,":      {JAAS: plain, Mechanism: "SCRAM-SHA-256"},
		"PLAIN \x00u\x00v":           {Username: "u", Password: "v", KerberosService: "kafka"},
		"PLAIN \x00p\x00given":       {JAAS: plain, Password: "given"},
		"SCRAM-SHA-512 n,,n=a=2Cb,":  {Username: "a,b", Password: "\u00ad", Mechanism: "SCRAM-SHA-512"},
		"OAUTHBEARER n,,\x01auth=Be": {JAAS: jaas(secured.OAuthModule, `unsecuredLoginStringClaim_sub="u"`)},
	} {
		s.Protocol = security.SASLPlaintext
		wantOpening(t, load(t, s), want)
	}
}

func TestBadLoginsAreExplained(t *testing.T) {
	password := `username="u" password="` + secured.Password + `"`
	for want, s := range map[string]security.Settings{
		"needs a login":                        {},
		"needs a user name and a password":     {JAAS: jaas(secured.PlainModule, `password="`+secured.Password+`"`)},
		"does not serve the mechanism GSSAPI":  {JAAS: jaas(secured.PlainModule, password), Mechanism: "GSSAPI"},
		"module a.OwnLoginModule is not":       {JAAS: jaas("a.OwnLoginModule", password)},
		"sasl.jaas.config: line 1: the quot":   {JAAS: jaas(secured.PlainModule, password+` x="`)},
		"tokenauth":                            {JAAS: jaas(secured.SCRAMModule, password+" tokenauth=true")},
		"mechanism GSSAPI does not use it":     {Mechanism: "GSSAPI", Password: secured.Password},
		"missing.conf":                         {JAASFile: "missing.conf"},
		"JAAS text instead of a path":          {JAASFile: string(jaas(secured.PlainModule, password))},
		"nowhere to get a token":               {Mechanism: "OAUTHBEARER"},
		"not an https, http or file URL":       {TokenEndpoint: "ftp://" + secured.Password},
		"needs a client id and a client":       {TokenEndpoint: "http://127.0.0.1/"},
		`extension "a_b" needs a name`:         {TokenEndpoint: "file:/token", OAuthExtensions: "a_b=" + secured.Password},
		"but sasl.kerberos.service.name is":    {JAAS: jaas(secured.KerberosModule, "serviceName=a"), KerberosService: "b"},
		"useKeyTab=true but names no keytab":   {JAAS: jaas(secured.KerberosModule, "useKeyTab=true")},
		"name the cluster's krb5.conf with -K": {KerberosConfig: "missing.conf"},
	} {
		s.Protocol = security.SASLPlaintext
		wantRefused(t, s, want)
	}
}

func TestFollowsARotatedJAASFile(t *testing.T) {
	text := func(password string) string {
		return "KafkaClient {" + string(jaas(secured.PlainModule, "username=u password="+password)) + "};"
	}
	path := secured.File(t, "jaas.conf", text("one"))
	credentials := load(t, security.Settings{Protocol: security.SASLPlaintext, JAASFile: path})
	must(t, os.Remove(path))
	wantOpening(t, credentials, "PLAIN \x00u\x00one")
	wantError(t, credentials.Outdated(), path)
	secured.Replace(t, path, text("two"))
	wantOpening(t, credentials, "PLAIN \x00u\x00two")
	must(t, credentials.Outdated())
}

func oauthSettings(server *secured.TokenServer) security.Settings {
	return security.Settings{Protocol: security.SASLSSL, TokenEndpoint: server.URL, OAuthClientID: "orders", OAuthClientSecret: secured.ClientSecret}
}

func TestTokenIsReusedUntilRefused(t *testing.T) {
	server := secured.StartTokenServer(t, time.Hour, nil)
	s := oauthSettings(server)
	s.OAuthScope, s.OAuthExtensions, s.JAAS = "read write", "pool=p1, zone=z", jaas(secured.OAuthModule, `extension_cluster="c1"`)
	credentials := load(t, s)
	first := wantOpening(t, credentials, "OAUTHBEARER n,,\x01auth=Bearer "+secured.TokenHeader)
	if !strings.HasSuffix(first, "\x01cluster=c1\x01pool=p1\x01zone=z\x01\x01") || *server.Scope.Load() != "read write" {
		t.Errorf("sent %q, for scope %q", first, *server.Scope.Load())
	}
	wantOpening(t, credentials, first)

	mechanism := credentials.SASL()
	exchange, _, err := mechanism.Start(t.Context())
	must(t, err)
	if done, _, _ := exchange.Next(t.Context(), []byte(`{"status":"invalid_token"}`)); done {
		t.Error("a refusal counted as a login")
	}
	if wantOpening(t, credentials, "OAUTHBEARER") == first {
		t.Error("the refused token was sent again")
	}
}

func TestTokenEndpointFailures(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	server := secured.StartTokenServer(t, time.Hour, root.Issue(t, "idp", secured.Loopback).Server(nil))
	s := oauthSettings(server)
	s.TokenEndpoint += "?key=" + secured.Password
	fails := func(temporary bool, want string) {
		t.Helper()
		_, err := opening(t, load(t, s))
		wantError(t, err, server.URL, want)
		if isTemporary(err) != temporary {
			t.Errorf("%v: want temporary to be %v", err, temporary)
		}
	}
	fails(false, "is not trusted")
	s.JAAS = jaas(secured.OAuthModule, fmt.Sprintf("ssl.truststore.location=%q", secured.File(t, "idp.pem", root.PEM())))
	wantOpening(t, load(t, s), "OAUTHBEARER")
	s.JAAS, s.TrustCertificates = "", root.PEM()
	wantOpening(t, load(t, s), "OAUTHBEARER")
	s.OAuthClientSecret = secured.Planted + "wrong"
	fails(false, `refused client "orders" (HTTP 401, invalid_client)`)
	server.Down.Store(true)
	fails(true, "HTTP 503")
}

func TestTokenFileIsReadForEachLogin(t *testing.T) {
	path := secured.File(t, "a token", "one\r\n")
	location := "file://" + strings.ReplaceAll(filepath.ToSlash(path), " ", "%20")
	credentials := load(t, security.Settings{Protocol: security.SASLPlaintext, TokenEndpoint: location})
	wantOpening(t, credentials, "OAUTHBEARER n,,\x01auth=Bearer one\x01")
	for content, want := range map[string]string{
		secured.Token("orders", -time.Hour):           "expired at",
		`{"access_token":"` + secured.Password + `"}`: "does not hold a token",
	} {
		secured.Replace(t, path, content)
		_, err := opening(t, credentials)
		wantError(t, err, path, want)
		if !isTemporary(err) {
			t.Errorf("%v would stop a watch", err)
		}
	}
}

func TestKerberosFiles(t *testing.T) {
	// A KDC that hangs up shows that the address was found in the included file.
	kdc, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer kdc.Close()
	go func() {
		for conn, err := kdc.Accept(); err == nil; conn, err = kdc.Accept() {
			conn.Close()
		}
	}()
	included := secured.File(t, "realm.conf", "[realms]\nA.TEST = {\n auth_to_local_names = {\n  x = y\n }\n kdc = tcp/"+kdc.Addr().String()+"\n}\n")
	conf := secured.File(t, "krb5.conf", asUTF16("includedir "+filepath.Dir(included)+"\nincludedir /no/such/folder\n[libdefaults]\n"+
		"dns_canonicalize_hostname = fallback\ndns_lookup_kdc = off\nnoaddresses = On\nudp_preference_limit = 1\ndefault_realm = A.TEST ; ours\n"+
		"default_tkt_enctypes = aes128-cts, aes256-cts\n[realms]\nB.TEST = {\n}\n"))
	table := keytab.New()
	for _, name := range []string{"orders", "billing"} {
		must(t, table.AddEntry(name, "A.TEST", "password", time.Now(), 1, etypeID.AES128_CTS_HMAC_SHA1_96))
	}
	data, err := table.Marshal()
	must(t, err)
	path := secured.File(t, "orders.keytab", data)
	with := func(options string, args ...any) security.Settings {
		return security.Settings{Protocol: security.SASLPlaintext, KerberosConfig: conf, JAAS: jaas(secured.KerberosModule, fmt.Sprintf(options, args...))}
	}

	for _, s := range []security.Settings{
		with(`useKeyTab=true keyTab=%q principal="orders@A.TEST"`, path),
		with(`credsType=both useKeytab=%q principal=orders`, "file://"+filepath.ToSlash(path)), // IBM's module
		{Protocol: security.SASLPlaintext, KerberosConfig: conf, KerberosKeytab: path, KerberosPrincipal: "orders"},
	} {
		credentials := load(t, s)
		_, err := opening(t, credentials)
		wantError(t, err, "cannot reach a KDC of realm A.TEST")
		if !isTemporary(err) || credentials.User() != "orders@A.TEST" {
			t.Errorf("%s: %v", credentials.User(), err)
		}
	}
	wantRefused(t, with(`useKeyTab=true keyTab=%q principal=other`, path), path, "orders@A.TEST, billing@A.TEST")
	damaged := secured.File(t, "damaged", "\x05\x02\x00\x00\x01\x00"+secured.Password)
	wantRefused(t, with(`useKeyTab=true keyTab=%q`, damaged), damaged+" is not a whole keytab")
	wantRefused(t, with(`useTicketCache=true ticketCache=%q`, secured.File(t, "empty", "")), "not a whole ticket cache", "kinit")
	wantRefused(t, with(`useTicketCache=true ticketCache="KEYRING:persistent:1"`), "type KEYRING are not supported")
}
