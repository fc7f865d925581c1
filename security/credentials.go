// Package security turns the files that Java's Kafka clients use (JKS, PKCS12
// and PEM stores, JAAS and Kerberos files) into a TLS configuration and a SASL
// mechanism. Fill in [Settings] and call [Load].
package security

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"

	"github.com/segmentio/kafka-go/sasl"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/files"
)

// Credentials secures connections. It follows its files when they are replaced,
// renews tokens and tickets, and is safe for concurrent use.
type Credentials struct {
	settings   Settings
	options    *tls.Config                          // versions and cipher suites
	roots      *files.Followed[[]*x509.Certificate] // nil: the system's
	identities *files.Followed[[]tls.Certificate]   // nil: no client certificate
	login      *files.Followed[*login]              // nil without SASL
}

// Load checks the settings and reads their files. It opens no connection.
// Its errors name the file at fault, and never a secret.
func Load(s Settings) (*Credentials, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	c := &Credentials{settings: s}
	var err error
	if c.options, err = s.tlsOptions(); err != nil {
		return nil, err
	}
	if c.roots, err = s.followRoots(); err == nil {
		c.identities, err = s.followIdentities()
	}
	if err == nil && s.Protocol.UsesSASL() {
		c.login, err = s.followLogin(c.roots)
	}
	if err != nil {
		return nil, fault.Default(fault.Usage, err)
	}
	return c, nil
}

// TLS returns the configuration for one new connection to host, or nil if the protocol has no TLS.
func (c *Credentials) TLS(host string) *tls.Config {
	if !c.settings.Protocol.UsesTLS() {
		return nil
	}
	config := c.options.Clone()
	config.ServerName = host
	if c.identities != nil {
		config.Certificates = c.identities.Current()
	}
	if c.roots != nil {
		config.RootCAs = poolWith(x509.NewCertPool(), c.roots.Current())
	}
	verifyLikeJava(config, !c.settings.SkipHostCheck)
	return config
}

// SASL returns the mechanism for one login, or nil if the protocol has no SASL.
// Start needs the broker's [sasl.Metadata] in its context. An error from Start
// whose Temporary method returns true may pass: a KDC or token endpoint is down,
// or a token file or ticket cache is stale.
func (c *Credentials) SASL() sasl.Mechanism {
	if c.login == nil {
		return nil
	}
	return c.login.Current().mechanism
}

// User returns the user name, principal or client id that logs in, or "" if only a token knows.
func (c *Credentials) User() string {
	if c.login == nil {
		return ""
	}
	return c.login.Current().user
}

// Outdated returns why a file that changed could not be used, or nil. Until it
// is mended, connections are made with what it held before.
func (c *Credentials) Outdated() error {
	return cmp.Or(c.roots.Trouble(), c.identities.Trouble(), c.login.Trouble())
}

// Close stops the renewal of Kerberos tickets.
func (c *Credentials) Close() {
	if c.login != nil {
		c.login.Current().close()
	}
}
