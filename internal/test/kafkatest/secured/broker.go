package secured

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/apache"
)

// The listeners of the secured broker.
const (
	Plaintext     = "PLAINTEXT"
	TLS           = "TLS"
	MutualTLS     = "MUTUAL"
	SASLTLS       = "SASLTLS"   // every mechanism; takes the tokens of Token
	SASLPlaintext = "SASLCLEAR" // every mechanism; takes unsigned tokens
	Renewing      = "RENEWING"  // as SASLTLS, but a session lasts SessionLife
	SCRAMOnly     = "SCRAMONLY" // SASL_SSL with SCRAM-SHA-512 alone
)

// SessionLife is how often the Renewing listener demands a new login.
const SessionLife = 5 * time.Second

// signedTokensSince is the release that gave Kafka's token validator its present name.
const signedTokensSince = "3.4"

// User logs in with Password, by PLAIN or SCRAM.
const User = "orders"

// Broker is Apache Kafka with a listener for each way to connect. A topic is
// open to all until it has an ACL. The embedded judge may do anything.
type Broker struct {
	*kafkatest.Broker
	Stores *Folder
	KDC    *KDC
	node   *apache.Node
}

var broker shared[Broker]

// Shared returns the broker that a package's tests share. It skips the test unless KAFKA_TEST=real.
func Shared(t testing.TB) *Broker {
	t.Helper()
	return broker.get(t, start)
}

// Listener returns a listener's address.
func (b *Broker) Listener(name string) string { return b.node.Listener(name) }

func start(t testing.TB) *Broker {
	b := &Broker{Stores: Stores(t), KDC: startKDC(t)}
	Replace(t, b.Stores.Path("jwks.json"), keySet())
	node, err := apache.Start(apache.Config{
		Listeners: map[string]string{
			TLS: "SSL", MutualTLS: "SSL", SASLPlaintext: "SASL_PLAINTEXT",
			SASLTLS: "SASL_SSL", Renewing: "SASL_SSL", SCRAMOnly: "SASL_SSL",
		},
		Properties: b.properties(t),
		ACLs:       true,
		JVM: append(slices.Clone(apache.LightJVM), "-Djava.security.krb5.conf="+b.KDC.Path("krb5.conf"),
			"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+b.keySetURL()),
	})
	must(t, err)
	kafkatest.AtExit(node.Close)
	b.node, b.Broker = node, kafkatest.At(node.Addr())
	b.addSCRAMUser(t)
	return b
}

func (b *Broker) addSCRAMUser(t testing.TB) {
	admin := b.Admin(t)
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} { // a request may name a user only once
		kafkatest.Retry(t, "the SCRAM user", func() error {
			altered, err := admin.AlterUserSCRAMs(kafkatest.Context(t), nil,
				[]kadm.UpsertSCRAM{{User: User, Mechanism: mechanism, Iterations: 4096, Password: Password}})
			return errors.Join(err, altered.Error())
		})
	}
	// A broker applies its metadata in order, so it knows the user once it knows a later topic.
	b.Topic(t, 1)
}

// NeedSignedTokens skips the test unless the broker can verify the tokens of Token.
func NeedSignedTokens(t testing.TB) {
	t.Helper()
	kafkatest.NeedKafka(t, signedTokensSince, "a broker that verifies signed tokens (KIP-768)")
}

// HasSignedTokens reports whether the broker can verify the tokens of Token.
func HasSignedTokens(t testing.TB) bool { return kafkatest.HasKafka(t, signedTokensSince) }

func (b *Broker) keySetURL() string { return "file://" + b.Stores.Path("jwks.json") }

func (b *Broker) properties(t testing.TB) map[string]string {
	properties := map[string]string{
		"super.users": "User:ANONYMOUS",

		"ssl.keystore.location":   b.Stores.Path("broker.p12"),
		"ssl.keystore.type":       "PKCS12",
		"ssl.keystore.password":   StorePassword,
		"ssl.truststore.location": b.Stores.Path("trust.jks"),
		"ssl.truststore.password": TrustPassword,

		"sasl.kerberos.principal.to.local.rules": "RULE:[1:$1],DEFAULT",
		"sasl.kerberos.service.name":             "kafka",
		"sasl.oauthbearer.jwks.endpoint.url":     b.keySetURL(),
		"sasl.oauthbearer.expected.audience":     audience,
		"sasl.oauthbearer.expected.issuer":       issuer,

		scoped(MutualTLS, "ssl.client.auth"):                "required",
		scoped(Renewing, "connections.max.reauth.ms"):       fmt.Sprint(SessionLife.Milliseconds()),
		scoped(SCRAMOnly, "sasl.enabled.mechanisms"):        "SCRAM-SHA-512",
		scoped(SCRAMOnly, "scram-sha-512.sasl.jaas.config"): SCRAMModule + " required;",
	}
	keytab := b.KDC.Principal(t, "kafka/localhost", 24*time.Hour)
	modules := map[string]string{
		"plain":         fmt.Sprintf(`%s required user_%s=%q;`, PlainModule, User, Password),
		"scram-sha-256": SCRAMModule + " required;",
		"scram-sha-512": SCRAMModule + " required;",
		"gssapi":        fmt.Sprintf(`%s required useKeyTab=true storeKey=true keyTab=%q principal="kafka/localhost";`, KerberosModule, keytab),
		"oauthbearer":   OAuthModule + " required;",
	}
	for _, listener := range []string{SASLTLS, SASLPlaintext, Renewing} {
		properties[scoped(listener, "sasl.enabled.mechanisms")] = "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,GSSAPI,OAUTHBEARER"
		for mechanism, module := range modules {
			properties[scoped(listener, mechanism+".sasl.jaas.config")] = module
		}
		if listener != SASLPlaintext && HasSignedTokens(t) {
			properties[scoped(listener, "oauthbearer.sasl.server.callback.handler.class")] =
				"org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler"
		}
	}
	return properties
}

func scoped(listener, property string) string {
	return "listener.name." + strings.ToLower(listener) + "." + property
}

// Java's login modules.
const (
	PlainModule    = "org.apache.kafka.common.security.plain.PlainLoginModule"
	SCRAMModule    = "org.apache.kafka.common.security.scram.ScramLoginModule"
	OAuthModule    = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
	KerberosModule = "com.sun.security.auth.module.Krb5LoginModule"
)
