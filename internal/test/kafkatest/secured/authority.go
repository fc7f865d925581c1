// Package secured is the rig for secured connections: certificates, Java's
// stores, a KDC, a token endpoint, and an Apache Kafka that uses them all.
// Every key is made while the tests run.
package secured

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Identity is a key with its certificate, made with Go alone.
type Identity struct {
	Certificate *x509.Certificate
	Key         *ecdsa.PrivateKey
	issuer      *Identity
}

// Change adjusts a certificate before it is signed.
type Change func(*x509.Certificate)

// Loopback names the local machine.
func Loopback(c *x509.Certificate) {
	c.DNSNames, c.IPAddresses = []string{"localhost"}, []net.IP{net.IPv4(127, 0, 0, 1)}
}

// Expired ends the certificate's life yesterday.
func Expired(c *x509.Certificate) { c.NotAfter = time.Now().AddDate(0, 0, -1) }

// Signing makes an authority of the certificate.
func Signing(c *x509.Certificate) {
	c.IsCA, c.BasicConstraintsValid, c.KeyUsage = true, true, x509.KeyUsageCertSign
}

// Hosts gives the certificate DNS names.
func Hosts(names ...string) Change { return func(c *x509.Certificate) { c.DNSNames = names } }

// NewAuthority returns a self-signed authority.
func NewAuthority(t testing.TB, name string) *Identity {
	t.Helper()
	return issue(t, nil, name, Signing)
}

// Issue returns a new identity that id has signed.
func (id *Identity) Issue(t testing.TB, name string, changes ...Change) *Identity {
	t.Helper()
	return issue(t, id, name, changes...)
}

func issue(t testing.TB, issuer *Identity, name string, changes ...Change) *Identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().AddDate(0, 0, -7), NotAfter: time.Now().AddDate(1, 0, 0),
	}
	for _, change := range changes {
		change(template)
	}
	parent, signer := template, key
	if issuer != nil {
		parent, signer = issuer.Certificate, issuer.Key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	must(t, err)
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	return &Identity{certificate, key, issuer}
}

// PEM returns the certificate alone.
func (id *Identity) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.Certificate.Raw}))
}

// KeyDER returns the key as PKCS#8.
func (id *Identity) KeyDER() []byte {
	der, _ := x509.MarshalPKCS8PrivateKey(id.Key) // a P-256 key always encodes
	return der
}

// KeyPEM returns the key, not encrypted.
func (id *Identity) KeyPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: id.KeyDER()}))
}

// Server returns the configuration of a server that presents id and the authorities between it and
// the root. Unless clients is nil, it demands a certificate which that authority has signed.
func (id *Identity) Server(clients *Identity) *tls.Config {
	presented := tls.Certificate{PrivateKey: id.Key, Certificate: [][]byte{id.Certificate.Raw}}
	for link := id.issuer; link != nil && link.issuer != nil; link = link.issuer {
		presented.Certificate = append(presented.Certificate, link.Certificate.Raw)
	}
	config := &tls.Config{Certificates: []tls.Certificate{presented}}
	if clients != nil {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, clients.Pool()
	}
	return config
}

// Pool trusts id alone.
func (id *Identity) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(id.Certificate)
	return pool
}

// File writes a new file that goes with the test, and returns its path.
func File[T string | []byte](t testing.TB, name string, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Replace(t, path, content)
	return path
}

// Replace swaps a file's content in one step.
func Replace[T string | []byte](t testing.TB, path string, content T) {
	t.Helper()
	must(t, os.WriteFile(path+".new", []byte(content), 0o600))
	must(t, os.Rename(path+".new", path))
}

// Read returns a file's content.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
