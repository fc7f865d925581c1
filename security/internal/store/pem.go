package store

import (
	"crypto"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// encoding/pem needs line breaks, and PEM that is inline in a properties file has lost them.
var (
	pemStart   = pattern(`-----BEGIN [A-Z0-9 ]+-----`)
	pemBlock   = pattern(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)
	pemHeaders = pattern(`^Proc-Type:4,ENCRYPTEDDEK-Info:(DES[A-Z0-9-]+,[[:xdigit:]]{16}|AES[A-Z0-9-]+,[[:xdigit:]]{32})`)
)

// pattern compiles on first use, which keeps the program's start quick.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

func (c *Contents) addPEM(text string) error {
	blocks := pemBlock().FindAllStringSubmatch(text, -1)
	if len(blocks) != len(pemStart().FindAllStringIndex(text, -1)) {
		return errors.New("a PEM block has no END line")
	}
	for i, match := range blocks {
		block, err := decodeBlock(match[1], match[2])
		if err == nil {
			err = c.addBlock(block)
		}
		if err != nil {
			return fmt.Errorf("PEM block %d (%s): %w", i+1, match[1], err)
		}
	}
	return nil
}

func decodeBlock(label, body string) (*pem.Block, error) {
	body = strings.NewReplacer(`\n`, "", `\r`, "").Replace(body) // as pasted from JSON or a variable
	body = strings.Join(strings.Fields(body), "")
	block := &pem.Block{Type: label}
	if headers := pemHeaders().FindStringSubmatch(body); headers != nil {
		block.Headers = map[string]string{"DEK-Info": headers[1]}
		body = body[len(headers[0]):]
	}
	var err error
	block.Bytes, err = base64.StdEncoding.DecodeString(body)
	return block, err
}

func (c *Contents) addBlock(block *pem.Block) error {
	switch {
	case strings.HasSuffix(block.Type, "CERTIFICATE"):
		var first asn1.RawValue // OpenSSL's TRUSTED CERTIFICATE has more after it
		if _, err := asn1.Unmarshal(block.Bytes, &first); err != nil {
			return errors.New("the certificate is cut short or damaged")
		}
		c.addCertificate(first.FullBytes)
	case block.Type == "ENCRYPTED PRIVATE KEY":
		c.keys = append(c.keys, encryptedKey(block.Bytes))
	case strings.HasSuffix(block.Type, "PRIVATE KEY"):
		c.keys = append(c.keys, traditionalKey(block))
	}
	return nil
}

// traditionalKey reads a key that is in the clear, or encrypted in OpenSSL's old way.
func traditionalKey(block *pem.Block) lockedKey {
	return func(password string) (crypto.PrivateKey, error) {
		if block.Headers == nil {
			return parseKey(block.Bytes)
		}
		//nolint:staticcheck // Deprecated for being weak, but people hold such keys, and we only read them.
		der, err := x509.DecryptPEMBlock(block, []byte(password))
		if err != nil {
			return nil, ErrKeyPassword
		}
		key, err := parseKey(der)
		if err != nil {
			return nil, ErrKeyPassword // the padding of a wrong password is right now and then
		}
		return key, nil
	}
}
