package security

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
)

// The SASL mechanisms.
const (
	mechanismPlain    = "PLAIN"
	mechanismSCRAM256 = "SCRAM-SHA-256"
	mechanismSCRAM512 = "SCRAM-SHA-512"
	mechanismKerberos = "GSSAPI"
	mechanismOAuth    = "OAUTHBEARER"
	mechanismAWS      = "AWS_MSK_IAM"
)

var mechanisms = []string{mechanismPlain, mechanismSCRAM256, mechanismSCRAM512, mechanismKerberos, mechanismOAuth, mechanismAWS}

// UsesTLS reports whether connections under p are encrypted.
func (p Protocol) UsesTLS() bool { return p == SSL || p == SASLSSL }

// UsesSASL reports whether connections under p begin with a login.
func (p Protocol) UsesSASL() bool { return p == SASLPlaintext || p == SASLSSL }

// Check reports settings that contradict each other or that the protocol would
// not use. It opens no file and no connection.
func (s Settings) Check() error { return cmp.Or(s.checkProtocol(), s.checkTLS(), s.checkSASL()) }

func (s Settings) checkProtocol() error {
	protocol := s.Protocol
	switch protocol {
	case "":
		protocol = Plaintext
	case Plaintext, SSL, SASLPlaintext, SASLSSL:
	default:
		return fault.Refuse(fmt.Sprintf("unknown security protocol %q", protocol), "use PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL")
	}
	forTLS, forSASL := s.firstTLSSetting(), s.firstSASLSetting()
	wanted := protocolWith(protocol.UsesTLS() || forTLS != "", protocol.UsesSASL() || forSASL != "")
	switch {
	case forTLS != "" && !protocol.UsesTLS():
		return fault.Refuse(fmt.Sprintf("%s is set, but the protocol %s does not use TLS", forTLS, protocol),
			"give -SP "+string(wanted)+", or remove the TLS settings")
	case forSASL != "" && !protocol.UsesSASL():
		hint := "give -SP " + string(wanted)
		if wanted == SASLPlaintext {
			hint = "give -SP SASL_SSL (or SASL_PLAINTEXT, which is not encrypted)"
		}
		return fault.Refuse(fmt.Sprintf("%s is set, but the protocol %s does not use SASL", forSASL, protocol),
			hint+", or remove the SASL settings")
	}
	return nil
}

func protocolWith(encrypted, login bool) Protocol {
	switch {
	case encrypted && login:
		return SASLSSL
	case login:
		return SASLPlaintext
	default:
		return SSL
	}
}

func (s Settings) checkTLS() error {
	hasCertificate := s.CertificateFile != "" || s.CertificateChain != ""
	hasKey := s.KeyFile != "" || s.Key != ""
	switch {
	case s.KeyStore != "" && (hasCertificate || hasKey):
		return fault.Refuse("both a key store (-KSL) and a separate certificate or key are set", "keep one of them")
	case s.CertificateFile != "" && s.CertificateChain != "":
		return fault.Refuse("the client certificate is set both as a file and inline", "keep one of them")
	case s.KeyFile != "" && s.Key != "":
		return fault.Refuse("the client key is set both as a file and inline", "keep one of them")
	case hasKey && !hasCertificate:
		return fault.Refuse("a client key is set without its certificate",
			"add ssl.certificate.location or ssl.keystore.certificate.chain")
	case s.CertificateChain != "" && !hasKey:
		return fault.Refuse("a client certificate is set without its key", "add ssl.key.location or ssl.keystore.key")
	case s.TrustStorePassword != "" && s.TrustStore == "" && s.TrustCertificates == "":
		return fault.Refuse("a trust store password (-TSP) is set without a trust store", "add -TSL FILE")
	case (s.KeyStorePassword != "" || s.KeyPassword != "") && s.KeyStore == "" && !hasCertificate:
		return fault.Refuse("a key or key store password (-KP, -KSP) is set without a key store", "add -KSL FILE")
	}
	_, err := s.tlsOptions()
	return err
}

func (s Settings) checkSASL() error {
	if s.Mechanism != "" && !slices.Contains(mechanisms, s.Mechanism) {
		return fault.Refuse(fmt.Sprintf("unknown SASL mechanism %q", s.Mechanism), "use "+strings.Join(mechanisms, ", "))
	}
	return nil
}

// setting pairs the name that a user knows with whether it has a value.
type setting struct {
	name string
	set  bool
}

func firstSet(settings ...setting) string {
	for _, s := range settings {
		if s.set {
			return s.name
		}
	}
	return ""
}

func (s Settings) firstTLSSetting() string {
	return firstSet(
		setting{"-TSL (ssl.truststore.location)", s.TrustStore != ""},
		setting{"-KSL (ssl.keystore.location)", s.KeyStore != ""},
		setting{"ssl.truststore.certificates", s.TrustCertificates != ""},
		setting{"ssl.certificate.location", s.CertificateFile != ""},
		setting{"ssl.key.location", s.KeyFile != ""},
		setting{"ssl.keystore.certificate.chain", s.CertificateChain != ""},
		setting{"ssl.keystore.key", s.Key != ""},
		setting{"-TSP (ssl.truststore.password)", s.TrustStorePassword != ""},
		setting{"-KSP (ssl.keystore.password)", s.KeyStorePassword != ""},
		setting{"-KP (ssl.key.password)", s.KeyPassword != ""},
		setting{"ssl.endpoint.identification.algorithm", s.SkipHostCheck},
		setting{"ssl.enabled.protocols", s.TLSVersions != ""},
		setting{"ssl.cipher.suites", s.CipherSuites != ""},
	)
}

func (s Settings) firstSASLSetting() string {
	return firstSet(
		setting{"-SM (sasl.mechanism)", s.Mechanism != ""},
		setting{"-LCFL", s.JAASFile != ""},
		setting{"sasl.jaas.config", s.JAAS != ""},
		setting{"-KCFL", s.KerberosConfig != ""},
		setting{"sasl.kerberos.service.name", s.KerberosService != ""},
		setting{s.firstPasswordSetting(), s.firstPasswordSetting() != ""},
		setting{s.firstKerberosSetting(), s.firstKerberosSetting() != ""},
		setting{s.firstOAuthSetting(), s.firstOAuthSetting() != ""},
	)
}

func (s Settings) firstPasswordSetting() string {
	return firstSet(setting{"sasl.username", s.Username != ""}, setting{"sasl.password", s.Password != ""})
}

func (s Settings) firstKerberosSetting() string {
	return firstSet(
		setting{"sasl.kerberos.keytab", s.KerberosKeytab != ""},
		setting{"sasl.kerberos.principal", s.KerberosPrincipal != ""},
	)
}

func (s Settings) firstOAuthSetting() string {
	return firstSet(
		setting{"sasl.oauthbearer.token.endpoint.url", s.TokenEndpoint != ""},
		setting{"sasl.oauthbearer.client.id", s.OAuthClientID != ""},
		setting{"sasl.oauthbearer.client.secret", s.OAuthClientSecret != ""},
		setting{"sasl.oauthbearer.scope", s.OAuthScope != ""},
		setting{"sasl.oauthbearer.extensions", s.OAuthExtensions != ""},
		setting{"sasl.oauthbearer.jwt.retriever.class", s.OAuthJWTBearer},
		setting{"sasl.oauthbearer.assertion.*", s.Assertion != Assertion{}},
	)
}
