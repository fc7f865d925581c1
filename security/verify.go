package security

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
)

// verifyLikeJava replaces Go's check of the broker's certificate, which cannot
// leave out the host name alone, and never looks at the common name.
func verifyLikeJava(config *tls.Config, checkHost bool) {
	roots, host, checkSuite := config.RootCAs, config.ServerName, config.VerifyConnection
	config.InsecureSkipVerify = true //nolint:gosec // VerifyConnection always verifies the chain.
	config.VerifyConnection = func(state tls.ConnectionState) error {
		chain := state.PeerCertificates
		err := verifyChain(chain, roots)
		if err == nil && checkHost {
			err = verifyHost(chain[0], host)
		}
		if err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
		}
		if checkSuite != nil {
			return checkSuite(state)
		}
		return nil
	}
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	if len(chain) == 0 {
		return errors.New("the broker sent no certificate")
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: poolWith(x509.NewCertPool(), chain[1:])})
	return err
}

// verifyHost falls back on the common name of a certificate without DNS names,
// which is what keytool makes by default.
func verifyHost(leaf *x509.Certificate, host string) error {
	if len(leaf.DNSNames) == 0 && leaf.Subject.CommonName != "" && net.ParseIP(host) == nil {
		named := *leaf
		named.DNSNames = []string{leaf.Subject.CommonName}
		return named.VerifyHostname(host)
	}
	return leaf.VerifyHostname(host)
}

func poolWith(pool *x509.CertPool, certificates []*x509.Certificate) *x509.CertPool {
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
