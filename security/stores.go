package security

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/files"
	"kafka-adapter/security/internal/store"
)

// origin is a file, or the text of a property, that holds certificates or keys.
type origin struct {
	role         string
	path, inline string
}

func (o origin) String() string { return strings.TrimSpace(o.role + " " + o.path) }

// origins belong together, and share a password.
type origins []origin

func given(all ...origin) origins {
	return slices.DeleteFunc(all, func(o origin) bool { return o.path == "" && o.inline == "" })
}

func (all origins) String() string {
	names := make([]string, len(all))
	for i, o := range all {
		names[i] = o.String()
	}
	return strings.Join(names, " with ")
}

func (all origins) read() ([][]byte, error) {
	contents := make([][]byte, len(all))
	for i, o := range all {
		var err error
		switch {
		case o.path == "":
			contents[i] = []byte(o.inline)
		case strings.Contains(o.path, "-----BEGIN"): // an error would show it
			return nil, fault.Refuse(fmt.Sprintf("the location of the %s holds PEM text instead of a path", o.role),
				"use ssl.truststore.certificates, ssl.keystore.certificate.chain or ssl.keystore.key for inline PEM")
		default:
			contents[i], err = files.ReadCertificates(o.path)
			if err != nil && looksEncoded(o.path) {
				return nil, fault.Refuse(fmt.Sprintf("the location of the %s holds Base64 text instead of a path", o.role),
					"decode it into a file, and give that file's path")
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", o.role, err)
			}
		}
	}
	return contents, nil
}

// looksEncoded reports whether a path holds the Base64 of a PEM, DER, PKCS #12 or JKS file, as a Kubernetes secret spells it.
// A folder may have been put in front of it.
func looksEncoded(path string) bool {
	found, _ := regexp.MatchString(`(^|[/\\])(LS0tLS1CRUdJT|MI[GHI]|u3\+7Q)[A-Za-z0-9+/\\\s]{60}`, path)
	return found
}

func (all origins) parse(contents [][]byte, password Secret, passwordName string) (*store.Contents, error) {
	var parsed store.Contents
	for i, o := range all {
		err := parsed.Add(contents[i], string(password))
		switch {
		case errors.Is(err, store.ErrStorePassword) && password == "":
			return nil, fault.Refuse(fmt.Sprintf("%s needs a password", o), "give it with "+passwordName)
		case errors.Is(err, store.ErrStorePassword):
			return nil, fault.Hint(fault.New(fault.Usage, "%s: %w", o, err), "check %s", passwordName)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", o, err)
		}
	}
	return &parsed, nil
}

func (s Settings) followRoots() (*files.Followed[[]*x509.Certificate], error) {
	all := given(origin{role: "trust store", path: s.TrustStore},
		origin{role: "ssl.truststore.certificates", inline: s.TrustCertificates})
	if len(all) == 0 {
		return nil, nil
	}
	return files.Follow(all.read, func(contents [][]byte) ([]*x509.Certificate, error) {
		parsed, err := all.parse(contents, s.TrustStorePassword, "-TSP (ssl.truststore.password)")
		if err != nil {
			return nil, err
		}
		if len(parsed.Certificates) == 0 {
			return nil, fault.Refuse(fmt.Sprintf("%s holds no usable certificate", all), "it must hold the authority that signed the brokers' certificates")
		}
		return parsed.Certificates, nil
	})
}

func (s Settings) followIdentities() (*files.Followed[[]tls.Certificate], error) {
	all := given(origin{role: "key store", path: s.KeyStore},
		origin{role: "certificate", path: s.CertificateFile},
		origin{role: "ssl.keystore.certificate.chain", inline: s.CertificateChain},
		origin{role: "key", path: s.KeyFile},
		origin{role: "ssl.keystore.key", inline: string(s.Key)})
	if len(all) == 0 {
		return nil, nil
	}
	return files.Follow(all.read, func(contents [][]byte) ([]tls.Certificate, error) {
		parsed, err := all.parse(contents, s.KeyStorePassword, "-KSP (ssl.keystore.password)")
		if err != nil {
			return nil, err
		}
		identities, err := parsed.Identities(string(cmp.Or(s.KeyPassword, s.KeyStorePassword)))
		if err != nil {
			return nil, s.explainKey(fmt.Errorf("%s: %w", all, err), all)
		}
		return identities, nil
	})
}

func (s Settings) explainKey(err error, all origins) error {
	switch {
	case errors.Is(err, store.ErrNoKey):
		return fault.Hint(err, "-KSL takes the store with your key and certificate, and -TSL the one with the authority")
	case !errors.Is(err, store.ErrKeyPassword):
		return err
	case s.KeyPassword != "":
		return fault.Hint(err, "check -KP (ssl.key.password)")
	case s.KeyStorePassword != "":
		return fault.Refuse(fmt.Sprintf("%s: the key has a password other than the store's", all), "give it with -KP (ssl.key.password)")
	default:
		return fault.Refuse(fmt.Sprintf("%s: the key needs a password", all), "give it with -KSP (ssl.keystore.password) or -KP (ssl.key.password)")
	}
}
