package sqldb

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"strings"

	"kafka-adapter/internal/fault"
)

type tlsMode int

const (
	tlsDefault tlsMode = iota
	tlsOff
	tlsPreferred
	tlsRequired
	tlsVerifyAuthority
	tlsVerifyHost
)

// tlsModes has PostgreSQL's words and MySQL's.
var tlsModes = map[string]tlsMode{
	"disable": tlsOff, "disabled": tlsOff, "false": tlsOff,
	"allow": tlsPreferred, "prefer": tlsPreferred, "preferred": tlsPreferred,
	"require": tlsRequired, "required": tlsRequired,
	"verifyca":   tlsVerifyAuthority,
	"verifyfull": tlsVerifyHost, "verifyidentity": tlsVerifyHost, "true": tlsVerifyHost,
}

func (s *Server) chosenMode() tlsMode {
	local := strings.EqualFold(s.Host, "localhost") || net.ParseIP(s.Host).IsLoopback()
	switch {
	case s.mode == tlsDefault && s.Socket != "":
		return tlsOff
	case s.mode == tlsDefault && local && s.authority == "":
		return tlsPreferred
	case s.mode == tlsDefault:
		return tlsVerifyHost
	case s.authority != "":
		return max(s.mode, tlsVerifyAuthority)
	}
	return s.mode
}

// TLS reads the certificates. It returns nil for a connection in plain text, and
// optional if a server without TLS will do.
func (s *Server) TLS() (config *tls.Config, optional bool, err error) {
	if s.mode == tlsOff {
		return nil, false, nil
	}
	config = &tls.Config{ServerName: s.Host, InsecureSkipVerify: s.mode < tlsVerifyHost}
	if s.authority != "" {
		pem, err := os.ReadFile(s.authority)
		if err != nil {
			return nil, false, fault.New(fault.Usage, "sslrootcert: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, false, fault.New(fault.Usage, "sslrootcert: %s holds no certificate in PEM", s.authority)
		}
	}
	if s.cert != "" {
		pair, err := tls.LoadX509KeyPair(s.cert, s.certKey)
		if err != nil {
			return nil, false, fault.New(fault.Usage, "sslcert and sslkey: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if s.mode == tlsVerifyAuthority {
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyAuthority(state, config.RootCAs) }
	}
	return config, s.mode == tlsPreferred, nil
}

// verifyAuthority checks who signed the server's certificate, but not whom it names.
func verifyAuthority(state tls.ConnectionState, roots *x509.CertPool) error {
	chain := state.PeerCertificates
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
