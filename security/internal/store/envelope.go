package store

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"math/big"
	"sync"
	"unicode/utf16"

	"software.sslmate.com/src/go-pkcs12"
)

// An envelope is a store in memory, of the one shape that the pkcs12 library
// reads: the part to decrypt, plus a filler for the key or certificate it lacks.

var fillerKey = sync.OnceValue(func() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)) })

var fillerCertificate = sync.OnceValue(func() part {
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, fillerKey().Public(), fillerKey()))
	return newPart(oidCertBag, must(asn1.Marshal(octets{oidX509, der})))
})

// decryptKeyBag decrypts a PKCS#8 EncryptedPrivateKeyInfo.
func decryptKeyBag(der []byte, password string) (crypto.PrivateKey, error) {
	key, _, err := openEnvelope(password, plainPart(fillerCertificate(), newPart(oidShroudedBag, der)))
	return key, err
}

// decryptPart returns the certificates of an encrypted part, and its key if it has one.
func decryptPart(encrypted encryptedData, password string) ([]*x509.Certificate, crypto.PrivateKey, error) {
	der, err := asn1.Marshal(encrypted)
	if err != nil {
		return nil, nil, err
	}
	sealed := newPart(oidEncryptedData, der)
	keyBag := newPart(oidKeyBag, must(x509.MarshalPKCS8PrivateKey(fillerKey())))
	_, certificates, err := openEnvelope(password, plainPart(fillerCertificate(), keyBag), sealed)
	if err == nil {
		return certificates, nil, nil
	}
	if key, certificates, again := openEnvelope(password, plainPart(fillerCertificate()), sealed); again == nil {
		return certificates, key, nil
	}
	return nil, nil, err
}

// openEnvelope returns the key, and the certificates after the first, which is the filler.
func openEnvelope(password string, parts ...part) (crypto.PrivateKey, []*x509.Certificate, error) {
	content := must(asn1.Marshal(parts))
	envelope := pfx{Version: 3, Safe: octets{oidData, content}, MAC: envelopeMAC(content, password)}
	key, _, certificates, err := pkcs12.DecodeChain(must(asn1.Marshal(envelope)), password)
	return key, certificates, err
}

// envelopeMAC protects nothing: the library just insists on one. With one
// iteration and no salt, RFC 7292's key derivation is a single hash.
func envelopeMAC(content []byte, password string) asn1.RawValue {
	const macPurpose = 3
	var secret []byte
	for _, unit := range utf16.Encode([]rune(password + "\x00")) {
		secret = binary.BigEndian.AppendUint16(secret, unit)
	}
	blocks := (len(secret) + sha256.BlockSize - 1) / sha256.BlockSize
	input := bytes.Repeat([]byte{macPurpose}, sha256.BlockSize)
	input = append(input, bytes.Repeat(secret, sha256.BlockSize)[:blocks*sha256.BlockSize]...)
	key := sha256.Sum256(input)
	mac := hmac.New(sha256.New, key[:])
	mac.Write(content)

	var data struct {
		Digest struct {
			Algorithm pkix.AlgorithmIdentifier
			Value     []byte
		}
		Salt []byte
	}
	data.Digest.Algorithm.Algorithm = asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 2, 1} // SHA-256
	data.Digest.Value = mac.Sum(nil)
	return asn1.RawValue{FullBytes: must(asn1.Marshal(data))}
}

func newPart(kind asn1.ObjectIdentifier, der []byte) part {
	return part{kind, asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: der}}
}

func plainPart(bags ...part) part {
	return newPart(oidData, must(asn1.Marshal(must(asn1.Marshal(bags)))))
}

// must is for encoding our own fixed structures, which no input can make fail.
func must(der []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return der
}
