package commands

import (
	"slices"
	"strings"

	"kafka-adapter/security"
)

var securityCommands = []*setting{
	{
		name: "-SP", long: "-SECURITYPROTOCOL", property: "security.protocol",
		value: "PLAINTEXT|SSL|SASL_PLAINTEXT|SASL_SSL", initial: "PLAINTEXT",
		summary: "Whether connections use TLS, a SASL login, or both.",
		apply: keyword(func(d *draft) *security.Protocol { return &d.security.Protocol },
			security.Plaintext, security.SSL, security.SASLPlaintext, security.SASLSSL),
	},
	{
		name: "-SM", long: "-SASLMECHANISM", property: "sasl.mechanism", aliases: []string{"sasl.mechanisms"},
		value: "mechanism", absent: "that of the login module",
		summary: "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, GSSAPI, OAUTHBEARER or AWS_MSK_IAM.",
		apply: keyword(func(d *draft) *string { return &d.security.Mechanism },
			"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "GSSAPI", "OAUTHBEARER", "AWS_MSK_IAM"),
	},
	{
		name: "-LCFL", long: "-LOGINCONFIGFILELOCATION", property: "java.security.auth.login.config", value: "path", path: true,
		summary: "A JAAS file with a KafkaClient section.",
		apply:   text(func(d *draft) *string { return &d.security.JAASFile }),
	},
	{
		name: "-KCFL", long: "-KERBEROSCONFIGFILELOCATION", property: "java.security.krb5.conf", value: "path", path: true,
		summary: "The krb5.conf for GSSAPI.",
		apply:   text(func(d *draft) *string { return &d.security.KerberosConfig }),
	},
	{
		name: "-TSL", long: "-TRUSTSTORELOCATION", property: "ssl.truststore.location", aliases: []string{"ssl.ca.location"},
		value: "path", path: true, absent: "the system's roots",
		summary: "The authorities to trust: JKS, PKCS12 or PEM.",
		apply:   text(func(d *draft) *string { return &d.security.TrustStore }),
	},
	{
		name: "-TSP", long: "-TRUSTSTOREPASSWORD", property: "ssl.truststore.password", value: "password", secret: true, mayBeEmpty: true,
		summary: "The password of -TSL.",
		apply:   text(func(d *draft) *security.Secret { return &d.security.TrustStorePassword }),
	},
	{
		name: "-KSL", long: "-KEYSTORELOCATION", property: "ssl.keystore.location", value: "path", path: true,
		summary: "The client's certificate and key: JKS, PKCS12 or PEM.",
		apply:   text(func(d *draft) *string { return &d.security.KeyStore }),
	},
	{
		name: "-KSP", long: "-KEYSTOREPASSWORD", property: "ssl.keystore.password", value: "password", secret: true, mayBeEmpty: true,
		summary: "The password of -KSL.",
		apply:   text(func(d *draft) *security.Secret { return &d.security.KeyStorePassword }),
	},
	{
		name: "-KP", long: "-KEYPASSWORD", property: "ssl.key.password", value: "password", secret: true, mayBeEmpty: true, absent: "as -KSP",
		summary: "The password of the private key.",
		apply:   text(func(d *draft) *security.Secret { return &d.security.KeyPassword }),
	},
}

const hostCheckKey = "ssl.endpoint.identification.algorithm"

var securityProperties = slices.Concat(tlsAndSASLProperties, oauthProperties)

var tlsAndSASLProperties = []*setting{
	{
		property: "ssl.truststore.certificates", aliases: []string{"ssl.ca.pem"}, secret: true,
		summary: "The authorities to trust, as PEM text.",
		apply:   text(func(d *draft) *string { return &d.security.TrustCertificates }),
	},
	{
		property: "ssl.keystore.certificate.chain", aliases: []string{"ssl.certificate.pem"}, secret: true,
		summary: "The client's certificate chain, as PEM text.",
		apply:   text(func(d *draft) *string { return &d.security.CertificateChain }),
	},
	{
		property: "ssl.keystore.key", aliases: []string{"ssl.key.pem"}, secret: true,
		summary: "The client's private key, as PEM text.",
		apply:   text(func(d *draft) *security.Secret { return &d.security.Key }),
	},
	{
		property: "ssl.certificate.location", path: true, summary: "A PEM file with the client's certificate chain.",
		apply: text(func(d *draft) *string { return &d.security.CertificateFile }),
	},
	{
		property: "ssl.key.location", path: true, summary: "A PEM file with the client's private key.",
		apply: text(func(d *draft) *string { return &d.security.KeyFile }),
	},
	{
		property: "ssl.truststore.type", summary: "JKS, PKCS12 or PEM. The file's content decides.",
		apply: only("JKS", "PKCS12", "PEM"),
	},
	{
		property: "ssl.keystore.type", summary: "JKS, PKCS12 or PEM. The file's content decides.",
		apply: only("JKS", "PKCS12", "PEM"),
	},
	{
		property: hostCheckKey, initial: "https", mayBeEmpty: true,
		summary: "Empty or none skips the host name check. The certificate chain is still checked.",
		apply: choice(func(d *draft) *bool { return &d.security.SkipHostCheck }, "https, none or nothing",
			map[string]bool{"https": false, "none": true, "": true}),
	},
	{
		property: "enable.ssl.certificate.verification", summary: "Must be true: the chain is always checked.",
		apply: only("true"),
	},
	{
		property: "ssl.enabled.protocols", summary: "The TLS versions to offer.",
		apply: text(func(d *draft) *string { return &d.security.TLSVersions }),
	},
	{
		property: "ssl.protocol", summary: "TLS, TLSv1.2 or TLSv1.3. To limit the versions, use ssl.enabled.protocols.",
		apply: only("TLS", "TLSv1.2", "TLSv1.3"),
	},
	{
		property: "ssl.cipher.suites", summary: "The cipher suites to offer.",
		apply: text(func(d *draft) *string { return &d.security.CipherSuites }),
	},
	{
		property: "ssl.keymanager.algorithm", summary: "Only the standard X.509 ones.",
		apply: only("SunX509", "NewSunX509", "IbmX509", "PKIX"),
	},
	{
		property: "ssl.trustmanager.algorithm", summary: "Only the standard X.509 ones.",
		apply: only("PKIX", "SunX509", "IbmX509", "IbmPKIX"),
	},

	{
		property: "sasl.jaas.config", secret: true, summary: "A JAAS login module. It wins over -LCFL.",
		apply: text(func(d *draft) *security.Secret { return &d.security.JAAS }),
	},
	{
		property: "sasl.username", summary: "The user for PLAIN and SCRAM, without JAAS.",
		apply: text(func(d *draft) *string { return &d.security.Username }),
	},
	{
		property: "sasl.password", secret: true, summary: "That user's password.",
		apply: text(func(d *draft) *security.Secret { return &d.security.Password }),
	},
	{
		property: "sasl.kerberos.service.name", summary: "The first part of the brokers' principal.",
		apply: text(func(d *draft) *string { return &d.security.KerberosService }),
	},
	{
		property: "sasl.kerberos.keytab", path: true, summary: "The keytab for GSSAPI, without JAAS.",
		apply: text(func(d *draft) *string { return &d.security.KerberosKeytab }),
	},
	{
		property: "sasl.kerberos.principal", summary: "The principal in that keytab.",
		apply: text(func(d *draft) *string { return &d.security.KerberosPrincipal }),
	},
	{
		property: "sasl.oauthbearer.token.endpoint.url", summary: "Where tokens come from: an https, http or file URL.",
		apply: text(func(d *draft) *string { return &d.security.TokenEndpoint }),
	},
	{
		property: "sasl.oauthbearer.client.credentials.client.id", aliases: []string{"sasl.oauthbearer.client.id"},
		summary: "The OAuth client, without JAAS.",
		apply:   text(func(d *draft) *string { return &d.security.OAuthClientID }),
	},
	{
		property: "sasl.oauthbearer.client.credentials.client.secret", aliases: []string{"sasl.oauthbearer.client.secret"}, secret: true,
		summary: "That client's secret.",
		apply:   text(func(d *draft) *security.Secret { return &d.security.OAuthClientSecret }),
	},
	{
		property: "sasl.oauthbearer.scope", summary: "The scope to ask for.",
		apply: text(func(d *draft) *string { return &d.security.OAuthScope }),
	},
	{
		property: "sasl.oauthbearer.extensions", summary: "SASL extensions: name=value, comma separated.",
		apply: text(func(d *draft) *string { return &d.security.OAuthExtensions }),
	},
	{
		property: "sasl.oauthbearer.method", summary: "Must be oidc.",
		apply: only("oidc"),
	},
	{
		property: "sasl.login.callback.handler.class", summary: "Only Kafka's own OAuth handler, Strimzi's or IBM's.",
		apply: checkLoginHandler,
	},
	{
		property: "sasl.client.callback.handler.class", summary: "Only AWS's handler for AWS_MSK_IAM.",
		apply: only("software.amazon.msk.auth.iam.IAMClientCallbackHandler"),
	},
}

// isSecurityKey reports whether a lower-case property key bears on security.
func isSecurityKey(key string) bool {
	prefixes := []string{"ssl.", "sasl.", "security.", "enable.ssl.", "enable.sasl."}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
