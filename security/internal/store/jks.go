package store

import (
	"bytes"
	"crypto"
	"errors"
	"fmt"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"golang.org/x/text/encoding/charmap"

	"kafka-adapter/internal/fault"
)

func (c *Contents) addJKS(data []byte, password string) error {
	secret, err := jksPassword(password)
	if err != nil {
		return err
	}
	jks := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	// The digest is checked last, so the entries are there even when it does not match.
	switch err := jks.Load(bytes.NewReader(data), secret); {
	case err == nil:
	case !isDigestMismatch(err):
		return fmt.Errorf("the JKS store is damaged: %w", err)
	case password != "":
		return ErrStorePassword
	}
	for _, alias := range jks.Aliases() {
		if entry, err := jks.GetTrustedCertificateEntry(alias); err == nil {
			c.addCertificate(entry.Certificate.Content)
		}
		if chain, err := jks.GetPrivateKeyEntryCertificateChain(alias); err == nil {
			for _, link := range chain {
				c.addCertificate(link.Content)
			}
			c.keys = append(c.keys, jksKey(jks, alias))
		}
	}
	return nil
}

func jksKey(jks keystore.KeyStore, alias string) lockedKey {
	return func(password string) (crypto.PrivateKey, error) {
		secret, err := jksPassword(password)
		if err != nil {
			return nil, err
		}
		entry, err := jks.GetPrivateKeyEntry(alias, secret)
		switch {
		case err == nil:
			return parseKey(entry.PrivateKey)
		case isDigestMismatch(err):
			return nil, ErrKeyPassword
		default:
			return nil, fmt.Errorf("key %q: %w", alias, err)
		}
	}
}

// isDigestMismatch goes by the text, for want of a sentinel in the library.
func isDigestMismatch(err error) bool { return strings.HasSuffix(err.Error(), "invalid digest") }

// jksPassword returns Latin-1, because the library widens each byte to one of Java's UTF-16 units.
func jksPassword(password string) ([]byte, error) {
	secret, err := charmap.ISO8859_1.NewEncoder().Bytes([]byte(password))
	if err != nil {
		return nil, fault.Hint(errors.New("a JKS password with characters outside Latin-1 is not supported"),
			"change it with keytool -storepasswd and -keypasswd")
	}
	return secret, nil
}
