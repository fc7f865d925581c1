package store

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"

	"software.sslmate.com/src/go-pkcs12"

	"kafka-adapter/internal/fault"
)

// The pkcs12 library reads a store only if it has one key under the store's
// password, or nothing but certificates that keytool marked as trusted. People
// hold other shapes too. So this file walks the structure (RFC 7292), and
// envelope.go has the library decrypt each part.

var (
	oidData          = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}
	oidEncryptedData = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 6}
	oidKeyBag        = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 1}
	oidShroudedBag   = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 2}
	oidCertBag       = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 3}
	oidX509          = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 22, 1}
)

type pfx struct {
	Version int
	Safe    octets
	MAC     asn1.RawValue `asn1:"optional"`
}

// octets is a ContentInfo of plain data, and also a CertBag.
type octets struct {
	Type asn1.ObjectIdentifier
	Data []byte `asn1:"tag:0,explicit"`
}

// part is any ContentInfo, and also a SafeBag without its attributes.
type part struct {
	Type  asn1.ObjectIdentifier
	Value asn1.RawValue `asn1:"tag:0,explicit"`
}

type encryptedData struct {
	Version int
	Content struct {
		Type      asn1.ObjectIdentifier
		Algorithm pkix.AlgorithmIdentifier
		Data      asn1.RawValue
	}
}

func parsePFX(data []byte) (pfx, error) {
	var archive pfx
	err := unmarshalBER(data, &archive)
	return archive, err
}

func (c *Contents) addPKCS12(archive pfx, password string) error {
	if password != "" && archive.MAC.FullBytes != nil {
		if err := checkMAC(archive, password); err != nil {
			return err
		}
	}
	var parts []part
	if err := unmarshalBER(archive.Safe.Data, &parts); err != nil {
		return damaged(err)
	}
	for _, p := range parts {
		var err error
		switch {
		case p.Type.Equal(oidData):
			err = c.addBags(p.Value.Bytes)
		case p.Type.Equal(oidEncryptedData):
			err = c.addEncrypted(p.Value.Bytes, password)
		default:
			err = errors.New("the PKCS12 store is not protected by a password but by a key, which is not supported")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkMAC relies on the library checking the MAC before it objects to the store's shape.
func checkMAC(archive pfx, password string) error {
	der, err := asn1.Marshal(archive)
	if err != nil {
		return damaged(err)
	}
	if _, err := pkcs12.DecodeTrustStore(der, password); errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return ErrStorePassword
	}
	return nil
}

func (c *Contents) addBags(der []byte) error {
	var content []byte
	var bags []part
	if err := unmarshalBER(der, &content); err != nil {
		return damaged(err)
	}
	if err := unmarshalBER(content, &bags); err != nil {
		return damaged(err)
	}
	for _, bag := range bags {
		switch {
		case bag.Type.Equal(oidCertBag):
			var certificate octets
			if err := unmarshalBER(bag.Value.Bytes, &certificate); err != nil {
				return damaged(err)
			}
			c.addCertificate(certificate.Data)
		case bag.Type.Equal(oidShroudedBag):
			c.keys = append(c.keys, encryptedKey(bag.Value.Bytes))
		case bag.Type.Equal(oidKeyBag):
			key, err := parseKey(bag.Value.Bytes)
			if err != nil {
				return err
			}
			c.addOpenKey(key)
		}
	}
	return nil
}

func (c *Contents) addEncrypted(der []byte, password string) error {
	var encrypted encryptedData
	if err := unmarshalBER(der, &encrypted); err != nil {
		return damaged(err)
	}
	if data := &encrypted.Content.Data; data.IsCompound {
		joined, err := joinOctets(data.Bytes)
		if err != nil {
			return damaged(err)
		}
		*data = asn1.RawValue{Class: asn1.ClassContextSpecific, Bytes: joined}
	}
	certificates, key, err := decryptPart(encrypted, password)
	switch {
	case err == nil:
	case isUnsupported(err):
		return fault.Hint(err, "export the store again with a current keytool or OpenSSL")
	case password == "" || errors.Is(err, pkcs12.ErrDecryption):
		return ErrStorePassword
	default:
		return damaged(err)
	}
	c.Certificates = append(c.Certificates, certificates...)
	if key != nil {
		c.addOpenKey(key)
	}
	return nil
}

func damaged(err error) error { return fmt.Errorf("the PKCS12 store is damaged: %w", err) }
