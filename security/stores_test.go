package security_test

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"kafka-adapter/internal/test/kafkatest/secured"
	"kafka-adapter/security"
)

func jks(t testing.TB, trusted *secured.Identity, keys ...*secured.Identity) []byte {
	store := keystore.New()
	certificate := func(id *secured.Identity) keystore.Certificate {
		return keystore.Certificate{Type: "X.509", Content: id.Certificate.Raw}
	}
	must(t, store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: certificate(trusted)}))
	for _, id := range keys {
		entry := keystore.PrivateKeyEntry{PrivateKey: id.KeyDER(), CertificateChain: []keystore.Certificate{certificate(id)}}
		must(t, store.SetPrivateKeyEntry(id.Certificate.Subject.CommonName, entry, []byte(secured.KeyPassword)))
	}
	var data bytes.Buffer
	must(t, store.Store(&data, []byte(secured.StorePassword)))
	return data.Bytes()
}

func p12(t testing.TB, encoder *pkcs12.Encoder, password string, id *secured.Identity, chain ...*x509.Certificate) []byte {
	data, err := encoder.Encode(id.Key, id.Certificate, chain, password)
	must(t, err)
	return data
}

// asBER rewrites DER as Bouncy Castle does: open-ended lengths, and long strings in pieces.
func asBER(t testing.TB, der []byte) (ber []byte) {
	for len(der) > 0 {
		var element asn1.RawValue
		var err error
		der, err = asn1.Unmarshal(der, &element)
		must(t, err)
		switch {
		case element.IsCompound:
			ber = slices.Concat(ber, []byte{element.FullBytes[0], 0x80}, asBER(t, element.Bytes), []byte{0, 0})
		case element.Tag == asn1.TagOctetString && len(element.Bytes) > 100:
			ber = append(ber, 0x24, 0x80)
			for piece := range slices.Chunk(element.Bytes, 100) {
				ber = slices.Concat(ber, []byte{asn1.TagOctetString, byte(len(piece))}, piece)
			}
			ber = append(ber, 0, 0)
		default:
			ber = append(ber, element.FullBytes...)
		}
	}
	return ber
}

func asUTF16(text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"))) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return data
}

func TestKeyStores(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	middle := root.Issue(t, "Middle", secured.Signing)
	client := middle.Issue(t, "orders")
	server := root.Issue(t, "b", secured.Loopback).Server(root)
	others := []*secured.Identity{secured.NewAuthority(t, "Other").Issue(t, "alien"), middle.Issue(t, "expired", secured.Expired), client}
	encrypted, err := pkcs8.MarshalPrivateKey(client.Key, []byte(secured.KeyPassword), nil)
	must(t, err)
	file := func(data []byte) string { return secured.File(t, "store", data) }
	const long = secured.StorePassword + "-päßwörd-€-longer-than-one-block-of-the-hash"

	for name, s := range map[string]security.Settings{
		"JKS with several keys":  {KeyStore: file(jks(t, middle, others...)), KeyStorePassword: secured.StorePassword, KeyPassword: secured.KeyPassword},
		"PKCS12":                 {KeyStore: file(p12(t, pkcs12.Modern2023, long, client, middle.Certificate)), KeyStorePassword: long},
		"PKCS12 with PBMAC1":     {KeyStore: file(p12(t, pkcs12.Modern2026, "p", client, middle.Certificate)), KeyStorePassword: "p"},
		"PKCS12 with RC2":        {KeyStore: file(p12(t, pkcs12.LegacyRC2, long, client, middle.Certificate)), KeyStorePassword: long},
		"PKCS12 in BER":          {KeyStore: file(asBER(t, p12(t, pkcs12.LegacyDES, "p", client, middle.Certificate))), KeyStorePassword: "p"},
		"PKCS12, open":           {KeyStore: file(p12(t, pkcs12.Passwordless, "", client, middle.Certificate))},
		"PKCS12, empty password": {KeyStore: file(p12(t, pkcs12.Modern2023, "", client, middle.Certificate))},
		"PEM in any order":       {KeyStore: file([]byte("Bag Attributes\n" + root.PEM() + middle.PEM() + client.KeyPEM() + client.PEM()))},
		"PEM in UTF-16":          {KeyStore: file(asUTF16(client.KeyPEM() + client.PEM() + middle.PEM()))},
		"PEM and a DER key":      {CertificateFile: file([]byte(client.PEM() + middle.PEM())), KeyFile: file(client.KeyDER())},
		"inline on one line": {
			CertificateChain: strings.ReplaceAll(client.PEM()+middle.PEM(), "\n", " "),
			Key:              security.Secret(strings.ReplaceAll(client.KeyPEM(), "\n", "")),
		},
		"inline and encrypted": {
			CertificateChain: strings.ReplaceAll(client.PEM()+middle.PEM(), "\n", `\n`),
			Key:              security.Secret(pemOf("ENCRYPTED PRIVATE KEY", encrypted)), KeyPassword: secured.KeyPassword,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s.Protocol, s.TrustCertificates = security.SSL, root.PEM()
			wantShake(t, load(t, s), server, "orders")
		})
	}
}

func TestTrustStores(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	broker := root.Issue(t, "b", secured.Loopback)
	marked, err := pkcs12.Modern2023.EncodeTrustStore([]*x509.Certificate{root.Certificate}, secured.StorePassword)
	must(t, err)
	file := func(data []byte) string { return secured.File(t, "store", data) }
	for name, s := range map[string]security.Settings{
		"JKS":                  {TrustStore: file(jks(t, root)), TrustStorePassword: secured.StorePassword},
		"JKS without password": {TrustStore: file(jks(t, root, root.Issue(t, "locked")))},
		"PKCS12":               {TrustStore: file(marked), TrustStorePassword: secured.StorePassword},
		"a key store":          {TrustStore: file(p12(t, pkcs12.Modern2023, "p", root.Issue(t, "c"), root.Certificate)), TrustStorePassword: "p"},
		"PEM bundle":           {TrustStore: file([]byte(secured.NewAuthority(t, "Other").PEM() + root.PEM()))},
		"DER":                  {TrustStore: file(root.Certificate.Raw)},
		"the broker's own":     {TrustStore: file([]byte(broker.PEM()))},
		"a folder":             {TrustStore: filepath.Dir(file([]byte(root.PEM())))},
	} {
		t.Run(name, func(t *testing.T) {
			s.Protocol = security.SSL
			wantShake(t, load(t, s), broker.Server(nil), "TLS")
		})
	}
}

func TestBadStoresAreNamed(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	client := root.Issue(t, "orders")
	const right, wrong = secured.StorePassword, secured.Planted + "wrong"
	javaStore, archive := jks(t, root, client), p12(t, pkcs12.Modern2023, right, client)
	for _, c := range []struct {
		data       []byte
		store, key security.Secret
		want       string
	}{
		{javaStore, wrong, "", "store password is wrong"},
		{javaStore, right, wrong, "key password is wrong; check -KP"},
		{javaStore, right, "", "a password other than the store's; give it with -KP"},
		{javaStore, "", "", "the key needs a password"},
		{javaStore[:200], right, "", "damaged"},
		{jks(t, root), right, "", "holds no private key; -KSL takes"},
		{archive, wrong, "", "store password is wrong"},
		{archive, right, wrong, "key password is wrong"},
		{archive, "", "", "needs a password; give it with -KSP"},
		{archive[:200], right, "", "not a whole JKS, PKCS12 or PEM file"},
		{[]byte(client.KeyPEM() + root.PEM()), "", "", "no certificate matches"},
		{[]byte(client.PEM() + client.KeyPEM()[:90]), "", "", "no END line"},
		{[]byte{0xCE, 0xCE, 0xCE, 0xCE}, "", "", "JCEKS"},
		{nil, "", "", "empty"},
		{make([]byte, 4<<20+1), "", "", "limit of 4 MiB"},
	} {
		path := secured.File(t, "store", c.data)
		wantRefused(t, security.Settings{Protocol: security.SSL, KeyStore: path, KeyStorePassword: c.store, KeyPassword: c.key}, path, c.want)
	}
	wantRefused(t, security.Settings{Protocol: security.SSL, TrustStore: "missing.jks"}, "trust store", "missing.jks")
	wantRefused(t, security.Settings{Protocol: security.SSL, TrustCertificates: client.KeyPEM()}, "no usable certificate")
	wantRefused(t, security.Settings{Protocol: security.SSL, KeyStore: "-----BEGIN " + wrong}, "instead of a path")
}

func FuzzStores(f *testing.F) {
	root := secured.NewAuthority(f, "Root")
	open := p12(f, pkcs12.Passwordless, "", root)
	for _, seed := range [][]byte{jks(f, root, root), open, asBER(f, open), []byte(root.KeyPEM() + root.PEM())} {
		f.Add(seed)
	}
	path := secured.File(f, "store", "")
	f.Fuzz(func(t *testing.T, data []byte) {
		secured.Replace(t, path, data)
		credentials, err := security.Load(security.Settings{Protocol: security.SSL, KeyStore: path, KeyPassword: secured.KeyPassword})
		if err != nil {
			wantError(t, err, path)
		} else if len(credentials.TLS("localhost").Certificates) == 0 {
			t.Error("a key store loaded without a certificate")
		}
	})
}
