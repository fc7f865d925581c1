package security

import "time"

// Secret is text that must not be shown. It prints and logs as a mask;
// convert it to a string to use it.
type Secret string

const mask = "[hidden]"

// String returns a mask.
func (Secret) String() string { return mask }

// GoString returns a mask.
func (Secret) GoString() string { return mask }

// MarshalText returns a mask, for JSON, YAML and structured logs.
func (Secret) MarshalText() ([]byte, error) { return []byte(mask), nil }

// Protocol is Kafka's security.protocol.
type Protocol string

// The protocols. The zero value means Plaintext.
const (
	Plaintext     Protocol = "PLAINTEXT"
	SSL           Protocol = "SSL"
	SASLPlaintext Protocol = "SASL_PLAINTEXT"
	SASLSSL       Protocol = "SASL_SSL"
)

// Settings names the files and secrets of a connection, in the terms of the
// Java client. It is comparable, so that equal settings can share connections.
type Settings struct {
	Protocol Protocol

	TrustStore         string // ssl.truststore.location, ssl.ca.location
	TrustStorePassword Secret // ssl.truststore.password
	TrustCertificates  string // ssl.truststore.certificates, ssl.ca.pem: inline PEM
	KeyStore           string // ssl.keystore.location
	KeyStorePassword   Secret // ssl.keystore.password
	KeyPassword        Secret // ssl.key.password; KeyStorePassword when empty
	CertificateFile    string // ssl.certificate.location
	KeyFile            string // ssl.key.location
	CertificateChain   string // ssl.keystore.certificate.chain, ssl.certificate.pem: inline PEM
	Key                Secret // ssl.keystore.key, ssl.key.pem: inline PEM
	SkipHostCheck      bool   // ssl.endpoint.identification.algorithm is empty (or none)
	TLSVersions        string // ssl.enabled.protocols, comma separated
	CipherSuites       string // ssl.cipher.suites, comma separated

	Mechanism string // sasl.mechanism, upper case; that of the login module when empty
	JAASFile  string // -LCFL
	JAAS      Secret // sasl.jaas.config; wins over JAASFile, as in Java
	Username  string // sasl.username
	Password  Secret // sasl.password

	KerberosConfig    string // -KCFL
	KerberosService   string // sasl.kerberos.service.name
	KerberosKeytab    string // sasl.kerberos.keytab
	KerberosPrincipal string // sasl.kerberos.principal

	TokenEndpoint     string // sasl.oauthbearer.token.endpoint.url: http, https or file
	OAuthClientID     string // sasl.oauthbearer.client.id, sasl.oauthbearer.client.credentials.client.id
	OAuthClientSecret Secret // sasl.oauthbearer.client.secret, sasl.oauthbearer.client.credentials.client.secret
	OAuthScope        string // sasl.oauthbearer.scope
	OAuthExtensions   string // sasl.oauthbearer.extensions: name=value, comma separated

	OAuthUnencoded      bool          // sasl.oauthbearer.header.urlencode is false
	OAuthSecretInBody   bool          // sasl.oauthbearer.client.auth.method is client_secret_post
	OAuthJWTBearer      bool          // sasl.oauthbearer.jwt.retriever.class is JwtBearerJwtRetriever
	Assertion           Assertion     // the grant under OAuthJWTBearer, and otherwise what replaces the client's secret
	TokenConnectTimeout time.Duration // sasl.login.connect.timeout.ms; 10 s when 0
	TokenReadTimeout    time.Duration // sasl.login.read.timeout.ms; 10 s when 0
}
