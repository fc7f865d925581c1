// Package store reads certificates and keys from JKS, PKCS12, PEM and DER,
// telling the format by content.
package store

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

// Errors that the caller can name a setting for.
var (
	ErrStorePassword = errors.New("the store password is wrong, or the file is damaged")
	ErrKeyPassword   = errors.New("the key password is wrong")
	ErrNoKey         = errors.New("it holds no private key")
)

// Contents is what a store holds. Keys stay locked until they are needed, so
// that a file with keys can serve as a trust store without their password.
type Contents struct {
	Certificates []*x509.Certificate
	keys         []lockedKey
}

type lockedKey func(password string) (crypto.PrivateKey, error)

var (
	jksMagic   = []byte{0xFE, 0xED, 0xFE, 0xED}
	jceksMagic = []byte{0xCE, 0xCE, 0xCE, 0xCE}
)

// Add reads a store into c. Without a password, as in Java, its integrity is not checked.
func (c *Contents) Add(data []byte, password string) error {
	switch {
	case len(data) == 0:
		return errors.New("it is empty")
	case bytes.HasPrefix(data, jksMagic):
		return c.addJKS(data, password)
	case bytes.HasPrefix(data, jceksMagic):
		return fault.Hint(errors.New("JCEKS stores are not supported"),
			"convert it with keytool -importkeystore -srcstoretype JCEKS -deststoretype PKCS12")
	}
	if archive, err := parsePFX(data); err == nil {
		return c.addPKCS12(archive, password)
	}
	if text := textfile.Decode(data); pemStart().MatchString(text) {
		return c.addPEM(text)
	}
	if certificates, err := x509.ParseCertificates(data); err == nil {
		c.Certificates = append(c.Certificates, certificates...)
		return nil
	}
	if key, err := parseKey(data); err == nil {
		c.addOpenKey(key)
		return nil
	}
	return fault.Hint(errors.New("it is not a whole JKS, PKCS12 or PEM file"),
		"check that it was copied completely, in binary mode, and is not still base64-encoded")
}

// addCertificate passes over what Go cannot parse: a copy of Java's cacerts
// may hold an ancient root, which must not spoil the others.
func (c *Contents) addCertificate(der []byte) {
	if certificate, err := x509.ParseCertificate(der); err == nil {
		c.Certificates = append(c.Certificates, certificate)
	}
}

func (c *Contents) addOpenKey(key crypto.PrivateKey) {
	c.keys = append(c.keys, func(string) (crypto.PrivateKey, error) { return key, nil })
}

// FirstKey returns the first private key, which needs no certificate.
func (c *Contents) FirstKey(password string) (crypto.PrivateKey, error) {
	if len(c.keys) == 0 {
		return nil, ErrNoKey
	}
	return c.keys[0](password)
}

// Identities returns each key that the password opens, with its certificate
// chain. Those that expire last come first.
func (c *Contents) Identities(password string) ([]tls.Certificate, error) {
	var identities []tls.Certificate
	failure := ErrNoKey
	for _, unlock := range c.keys {
		key, err := unlock(password)
		if err != nil {
			failure = err
			continue
		}
		leaf := c.certificateOf(key)
		if leaf == nil {
			failure = fault.Hint(errors.New("no certificate matches the private key"),
				"use the certificate that was issued for this key")
			continue
		}
		identities = append(identities, tls.Certificate{PrivateKey: key, Leaf: leaf, Certificate: c.chainOf(leaf)})
	}
	if len(identities) == 0 {
		return nil, failure
	}
	slices.SortStableFunc(identities, func(a, b tls.Certificate) int { return b.Leaf.NotAfter.Compare(a.Leaf.NotAfter) })
	return identities, nil
}

func (c *Contents) certificateOf(key crypto.PrivateKey) *x509.Certificate {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil
	}
	public, ok := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	if !ok {
		return nil
	}
	return c.latest(func(candidate *x509.Certificate) bool { return public.Equal(candidate.PublicKey) })
}

// chainOf follows the issuers, since files list certificates in any order.
func (c *Contents) chainOf(leaf *x509.Certificate) [][]byte {
	var chain [][]byte
	for link := leaf; link != nil; {
		chain = append(chain, link.Raw)
		child := link
		link = c.latest(func(candidate *x509.Certificate) bool {
			seen := slices.ContainsFunc(chain, func(der []byte) bool { return bytes.Equal(der, candidate.Raw) })
			return !seen && issued(candidate, child)
		})
	}
	return chain
}

func issued(parent, child *x509.Certificate) bool {
	if bytes.Equal(child.RawIssuer, child.RawSubject) || !bytes.Equal(parent.RawSubject, child.RawIssuer) {
		return false
	}
	return len(parent.SubjectKeyId) == 0 || len(child.AuthorityKeyId) == 0 ||
		bytes.Equal(parent.SubjectKeyId, child.AuthorityKeyId)
}

func (c *Contents) latest(match func(*x509.Certificate) bool) *x509.Certificate {
	var best *x509.Certificate
	for _, candidate := range c.Certificates {
		if match(candidate) && (best == nil || candidate.NotAfter.After(best.NotAfter)) {
			best = candidate
		}
	}
	return best
}
