package security_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/secured"
	"kafka-adapter/security"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, s security.Settings) *security.Credentials {
	t.Helper()
	credentials, err := security.Load(s)
	must(t, err)
	t.Cleanup(credentials.Close)
	return credentials
}

// wantError also checks that the error holds none of the rig's secrets.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	text := fault.Describe(err)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("got %q, want it to hold %q", text, part)
		}
	}
	if strings.Contains(text, secured.Planted) {
		t.Errorf("a secret is in %q", text)
	}
}

func wantRefused(t *testing.T, s security.Settings, parts ...string) {
	t.Helper()
	_, err := security.Load(s)
	wantError(t, err, parts...)
	if fault.KindOf(err) != fault.Usage {
		t.Errorf("%v has kind %d", err, fault.KindOf(err))
	}
	if strings.Contains(fault.Describe(err), "%!") {
		t.Errorf("%v was formatted with a wrong verb", err)
	}
}

// shake connects to a server that answers with the client's name and the TLS version.
func shake(t *testing.T, credentials *security.Credentials, host string, server *tls.Config) (string, error) {
	t.Helper()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", server)
	must(t, err)
	defer listener.Close()
	go func() {
		accepted, err := listener.Accept()
		if err != nil {
			return
		}
		defer accepted.Close()
		if conn := accepted.(*tls.Conn); conn.Handshake() == nil {
			if chain := conn.ConnectionState().PeerCertificates; len(chain) > 0 {
				fmt.Fprint(conn, chain[0].Subject.CommonName, " ")
			}
			fmt.Fprint(conn, tls.VersionName(conn.ConnectionState().Version))
		}
	}()
	config := credentials.TLS(host)
	raw, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	defer raw.Close()
	answer, err := io.ReadAll(tls.Client(raw, config))
	return string(answer), err
}

func wantShake(t *testing.T, credentials *security.Credentials, server *tls.Config, want string) {
	t.Helper()
	if got, err := shake(t, credentials, "localhost", server); err != nil || !strings.HasPrefix(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestVerifiesTheBroker(t *testing.T) {
	root, stranger := secured.NewAuthority(t, "Root"), secured.NewAuthority(t, "Root")
	forClients := func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth} }
	for name, c := range map[string]struct {
		broker            *secured.Identity
		host              string
		passes, unnamedOK bool
	}{
		"DNS name":               {root.Issue(t, "b", secured.Loopback), "LOCALHOST", true, true},
		"address":                {root.Issue(t, "b", secured.Loopback), "127.0.0.1", true, true},
		"wildcard":               {root.Issue(t, "b", secured.Hosts("*.kafka.test")), "b1.kafka.test", true, true},
		"intermediate":           {root.Issue(t, "Mid", secured.Signing).Issue(t, "b", secured.Loopback), "localhost", true, true},
		"common name alone":      {root.Issue(t, "b1.kafka.test"), "b1.kafka.test", true, true},
		"another common name":    {root.Issue(t, "b2.kafka.test"), "b1.kafka.test", false, true},
		"common name beside DNS": {root.Issue(t, "localhost", secured.Hosts("other")), "localhost", false, true},
		"address as common name": {root.Issue(t, "127.0.0.1"), "127.0.0.1", false, true},
		"unknown authority":      {stranger.Issue(t, "b", secured.Loopback), "localhost", false, false},
		"signed by a leaf":       {root.Issue(t, "leaf").Issue(t, "b", secured.Loopback), "localhost", false, false},
		"expired":                {root.Issue(t, "b", secured.Loopback, secured.Expired), "localhost", false, false},
		"a client's":             {root.Issue(t, "b", secured.Loopback, forClients), "localhost", false, false},
	} {
		for skip, passes := range map[bool]bool{false: c.passes, true: c.unnamedOK} {
			credentials := load(t, security.Settings{Protocol: security.SSL, TrustCertificates: root.PEM(), SkipHostCheck: skip})
			_, err := shake(t, credentials, c.host, c.broker.Server(nil))
			if refused := errors.As(err, new(*tls.CertificateVerificationError)); passes && err != nil || !passes && !refused {
				t.Errorf("%s, skipping the host check %v: got %v", name, skip, err)
			}
		}
	}
}

func TestWithoutATrustStoreAPrivateAuthorityIsUnknown(t *testing.T) {
	broker := secured.NewAuthority(t, "Root").Issue(t, "b", secured.Loopback)
	_, err := shake(t, load(t, security.Settings{Protocol: security.SSL, SkipHostCheck: true}), "localhost", broker.Server(nil))
	wantError(t, err, "failed to verify")
}

func TestVersionsAndSuites(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	server := root.Issue(t, "b", secured.Loopback).Server(nil)
	with := func(versions, suites string) *security.Credentials {
		return load(t, security.Settings{Protocol: security.SSL, TrustCertificates: root.PEM(), TLSVersions: versions, CipherSuites: suites})
	}
	wantShake(t, with("", ""), server, "TLS 1.3")
	wantShake(t, with("TLSv1.2,TLSv1.1, TLSv1", ""), server, "TLS 1.2")
	wantShake(t, with("", "TLS_DHE_DSS_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"), server, "TLS 1.2")
	_, err := shake(t, with("", "TLS_AES_256_GCM_SHA384"), "localhost", server) // never Go's first choice
	wantError(t, err, "ssl.cipher.suites does not allow")
	server.MaxVersion = tls.VersionTLS12
	_, err = shake(t, with("TLSv1.3", ""), "localhost", server)
	wantError(t, err, "protocol version")
}

func TestFollowsRotatedStores(t *testing.T) {
	old, fresh := secured.NewAuthority(t, "Old"), secured.NewAuthority(t, "New")
	first, second := old.Issue(t, "first"), fresh.Issue(t, "second")
	s := security.Settings{
		Protocol: security.SSL, TrustStore: secured.File(t, "ca.pem", old.PEM()),
		CertificateFile: secured.File(t, "client.crt", first.PEM()), KeyFile: secured.File(t, "client.key", first.KeyPEM()),
	}
	credentials := load(t, s)

	secured.Replace(t, s.CertificateFile, second.PEM()) // the key has not followed yet
	wantShake(t, credentials, old.Issue(t, "b", secured.Loopback).Server(old), "first")
	wantError(t, credentials.Outdated(), s.CertificateFile, "no certificate matches")

	secured.Replace(t, s.KeyFile, second.KeyPEM())
	secured.Replace(t, s.TrustStore, fresh.PEM())
	wantShake(t, credentials, fresh.Issue(t, "b", secured.Loopback).Server(fresh), "second")
	must(t, credentials.Outdated())
	_, err := shake(t, credentials, "localhost", old.Issue(t, "b", secured.Loopback).Server(nil))
	wantError(t, err, "unknown authority")
}

func TestCheck(t *testing.T) {
	type S = security.Settings
	const ssl, unencrypted = security.SSL, security.SASLPlaintext
	for want, s := range map[string]S{
		"PLAINTEXT does not use TLS; give -SP SSL":           {TrustStore: "x"},
		"SASL_PLAINTEXT does not use TLS; give -SP SASL_SSL": {Protocol: unencrypted, KeyStore: "x"},
		"SSL does not use SASL; give -SP SASL_SSL":           {Protocol: ssl, JAAS: secured.Password},
		"sasl.password is set":                               {Password: secured.Password},
		`unknown security protocol "TLS"`:                    {Protocol: "TLS"},
		`unknown SASL mechanism "SCRAM"`:                     {Protocol: unencrypted, Mechanism: "SCRAM"},
		"without its certificate":                            {Protocol: ssl, Key: secured.Password},
		"without a key store":                                {Protocol: ssl, KeyPassword: secured.Password},
		"both a key store":                                   {Protocol: ssl, KeyStore: "x", KeyFile: "y"},
		"no longer safe":                                     {Protocol: ssl, TLSVersions: "TLSv1.1"},
		"no supported suite":                                 {Protocol: ssl, TLSVersions: "TLSv1.2", CipherSuites: "TLS_AES_256_GCM_SHA384"},
	} {
		wantError(t, s.Check(), want)
	}
	must(t, S{Protocol: security.SASLSSL, TrustStore: "missing", JAASFile: "missing"}.Check())
}
