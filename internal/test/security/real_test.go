package security

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/apache"
	"kafka-adapter/internal/test/kafkatest/secured"
)

// These tests run against Apache Kafka, with the stores of keytool and openssl.

// rig is the secured broker, with the commands for its listeners.
type rig struct{ *secured.Broker }

func newRig(t *testing.T) rig {
	kafkatest.NeedReal(t)
	kafkatest.Binary(t) // before any ticket or token is running out
	return rig{secured.Shared(t)}
}

func (r rig) trust(name string) string {
	if name == "ca.pem" {
		return " -TSL " + r.Stores.Path(name)
	}
	return " -TSL " + r.Stores.Path(name) + " -TSP " + secured.TrustPassword
}

func (r rig) keys(name string) string {
	return " -KSL " + r.Stores.Path(name) + " -KSP " + secured.StorePassword
}

func (r rig) at(listener, protocol string) string {
	return "-SRV " + r.Listener(listener) + " -SP " + protocol
}

func (r rig) saslTLS(listener string) string {
	return r.at(listener, "SASL_SSL") + r.trust("trust.jks")
}

func (r rig) kerberos(t *testing.T, options string, args ...any) string {
	return " -KCFL " + r.KDC.Path("krb5.conf") + jaasFile(t, secured.KerberosModule, options, args...)
}

func (r rig) keytabLogin(t *testing.T, name string, life time.Duration) string {
	return r.kerberos(t, `useKeyTab=true storeKey=true keyTab=%q principal="%s@%s" serviceName=kafka`,
		r.KDC.Principal(t, name, life), name, secured.Realm)
}

func (r rig) cacheLogin(t *testing.T, name string, life time.Duration) string {
	return r.kerberos(t, `useTicketCache=true renewTGT=true ticketCache=%q`, r.KDC.Kinit(t, name, r.KDC.Principal(t, name, life)))
}

func endpointLogin(t *testing.T, server *secured.TokenServer, secret string) string {
	return " -AP sasl.oauthbearer.token.endpoint.url=" + server.URL + jaasFile(t, secured.OAuthModule, `clientId="orders" clientSecret=%q`, secret)
}

func tokenFileLogin(t *testing.T, token string) string {
	return " -SM OAUTHBEARER -AP 'sasl.oauthbearer.token.endpoint.url=file://" + secured.File(t, "token", token) + "'"
}

func TestEveryProtocolAndMechanism(t *testing.T) {
	r := newRig(t)
	mutual, encrypted, unencrypted := r.at(secured.MutualTLS, "SSL"), r.saslTLS(secured.SASLTLS), r.at(secured.SASLPlaintext, "SASL_PLAINTEXT")
	keytab := r.keytabLogin(t, r.Name(t), time.Hour)
	oneLine := func(name string) string {
		return strings.ReplaceAll(secured.Read(t, r.Stores.Path(name)), "\n", " \\\n  ")
	}
	connections := map[string]string{
		"PLAINTEXT":             r.at(secured.Plaintext, "PLAINTEXT"),
		"TLS":                   r.at(secured.TLS, "SSL") + r.trust("trust.jks"),
		"TLS 1.2":               r.at(secured.TLS, "SSL") + r.trust("ca.pem") + " -AP ssl.enabled.protocols=TLSv1.2",
		"mutual JKS":            mutual + r.trust("trust.jks") + r.keys("client.jks") + " -KP " + secured.KeyPassword,
		"mutual keytool PKCS12": mutual + r.trust("trust-keytool.p12") + r.keys("client-keytool.p12"),
		"mutual openssl PKCS12": mutual + r.trust("trust-openssl.p12") + r.keys("client-openssl.p12"),
		"mutual legacy PKCS12":  mutual + r.trust("ca.pem") + r.keys("client-legacy.p12"),
		"mutual PEM": mutual + properties(t, "ssl.ca.location="+r.Stores.Path("ca.pem"), "ssl.key.password="+secured.KeyPassword,
			"ssl.certificate.location="+r.Stores.Path("client.crt"), "ssl.key.location="+r.Stores.Path("client-encrypted.key")),
		"mutual inline PEM": mutual + properties(t, "ssl.truststore.certificates="+oneLine("ca.pem"),
			"ssl.keystore.certificate.chain="+oneLine("client.crt"), "ssl.keystore.key="+oneLine("client.key")),
		"SASL_SSL keytab":               encrypted + keytab,
		"SASL_PLAINTEXT keytab":         unencrypted + keytab,
		"SASL_SSL other realm":          encrypted + r.kerberos(t, "useKeyTab=true keyTab=%q", r.KDC.Foreigner(t, r.Name(t))),
		"SASL_SSL ticket cache":         encrypted + r.cacheLogin(t, r.Name(t), time.Hour),
		"SASL_SSL token endpoint":       encrypted + endpointLogin(t, secured.StartTokenServer(t, time.Hour, nil), secured.ClientSecret),
		"SASL_SSL token file":           encrypted + tokenFileLogin(t, secured.Token("orders", time.Hour)),
		"SASL_PLAINTEXT unsigned token": unencrypted + jaasFile(t, secured.OAuthModule, `unsecuredLoginStringClaim_sub="orders"`),
	}
	for _, mechanism := range passwordMechanisms {
		connections["SASL_SSL "+mechanism] = encrypted + passwordLogin(t, mechanism, secured.Password)
		connections["SASL_PLAINTEXT "+mechanism] = unencrypted + passwordLogin(t, mechanism, secured.Password)
	}
	for name, connection := range connections {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if strings.HasPrefix(name, "SASL_SSL token") {
				secured.NeedSignedTokens(t)
			}
			wantPutGetWatch(t, r.Broker.Broker, connection)
		})
	}
}

func TestJavaAndWeShareClientProperties(t *testing.T) {
	r := newRig(t)
	tokens, principal := secured.StartTokenServer(t, time.Hour, nil), r.Name(t)
	common := fmt.Sprintf("# from the cluster's owners\nssl.truststore.location : %s\nssl.truststore.password %s\n", r.Stores.Path("trust.jks"), secured.TrustPassword)
	login := func(mechanism, module, options string, args ...any) string {
		return fmt.Sprintf("security.protocol=SASL_SSL\nsasl.mechanism=%s\nsasl.jaas.config=%s required \\\n    %s;\n", mechanism, module, fmt.Sprintf(options, args...))
	}
	for name, text := range map[string]string{
		"mutual TLS": fmt.Sprintf("security.protocol=SSL\nssl.keystore.location=%s\nssl.keystore.password=%s\nssl.key.password=%s\n",
			r.Stores.Path("client.jks"), secured.StorePassword, secured.KeyPassword),
		// Both layers of escapes, that of the properties and that of JAAS.
		"SCRAM": login("SCRAM-SHA-512", secured.SCRAMModule, `username='\u006Frders' /* us */ password="\\160%s"`, secured.Password[1:]),
		"GSSAPI": login("GSSAPI", secured.KerberosModule, `useKeyTab=true keyTab=%q principal=%q`, r.KDC.Principal(t, principal, time.Hour), principal) +
			"sasl.kerberos.service.name=kafka\n",
		"OAUTHBEARER": login("OAUTHBEARER", secured.OAuthModule, `clientId="orders" clientSecret=%q scope="kafka"`, secured.ClientSecret) +
			"sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler\n" +
			"sasl.oauthbearer.token.endpoint.url=" + tokens.URL,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "OAUTHBEARER" {
				secured.NeedSignedTokens(t)
			}
			server, kerberos := r.Listener(secured.SASLTLS), " -KCFL "+r.KDC.Path("krb5.conf")
			if name == "mutual TLS" {
				server, kerberos = r.Listener(secured.MutualTLS), ""
			}
			topic, file := r.Topic(t, 1), secured.File(t, "client.properties", common+text)
			options := append(slices.Clone(apache.LightJVM), "-Djava.security.krb5.conf="+r.KDC.Path("krb5.conf"),
				"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+tokens.URL)
			producer, err := apache.ConsoleProducer()
			must(t, err)
			java, err := apache.Java(kafkatest.Context(t), options, producer,
				"--bootstrap-server", server, "--topic", topic, "--producer.config", file)
			must(t, err)
			java.Stdin = strings.NewReader("from Java\n")
			kafkatest.Output(t, java)

			commands := "-SRV " + server + " -TP " + topic + " -APF '" + file + "'" + kerberos
			put(t, commands, "from us\n").wait(t, 0)
			get(t, commands).wait(t, 0, "from Java\nfrom us\n")
		})
	}
}

func TestWrongStorePasswordsNameTheFile(t *testing.T) {
	r := newRig(t)
	commands := r.at(secured.MutualTLS, "SSL") + " -TP orders"
	for _, name := range []string{"client.jks", "client-keytool.p12", "client-legacy.p12"} {
		path := r.Stores.Path(name)
		get(t, commands+" -KSL "+path+" -KSP "+wrong).wait(t, badUsage, path, "store password is wrong")
		put(t, commands+r.keys(name)+" -KP "+wrong, "one\n").wait(t, badUsage, path, "key password is wrong")
	}
	get(t, commands+" -TSL "+r.Stores.Path("trust.jks")+" -TSP "+wrong).wait(t, badUsage, "trust.jks", "-TSP")
}

func TestMixUpsWithApacheKafkaAreExplained(t *testing.T) {
	r := newRig(t)
	encrypted, plain := r.saslTLS(secured.SASLTLS), passwordLogin(t, "PLAIN", secured.Password)
	stale, unknown := r.Name(t), r.Name(t)
	staleLogin, unknownLogin := r.keytabLogin(t, stale, time.Hour), r.keytabLogin(t, unknown, time.Hour)
	r.KDC.Admin(t, "cpw -randkey "+stale)
	r.KDC.Admin(t, "delprinc "+unknown)
	otherService := r.kerberos(t, "useKeyTab=true keyTab=%q serviceName=kafak", r.KDC.Principal(t, r.Name(t), time.Hour))

	for _, c := range []struct{ connection, step, want string }{
		{r.at(secured.TLS, "PLAINTEXT"), "tls", "expects TLS"},
		{r.at(secured.Plaintext, "SSL"), "tls", "or give -SP PLAINTEXT"},
		{r.at(secured.TLS, "SSL"), "tls", `unknown authority, "CN=Test-Authority"`},
		{r.at(secured.MutualTLS, "SSL") + r.trust("ca.pem"), "tls", "asked for a client certificate, and none is set"},
		{r.at(secured.SASLTLS, "SSL") + r.trust("ca.pem"), "cluster", "demands a login"},
		{r.saslTLS(secured.TLS) + plain, "sasl", "does not use SASL"},
		{r.saslTLS(secured.SCRAMOnly) + plain, "sasl", "lacks PLAIN; it has SCRAM-SHA-512"},
		{encrypted + passwordLogin(t, "PLAIN", wrong), "sasl", `login refused: PLAIN as "orders"`},
		{encrypted + passwordLogin(t, "SCRAM-SHA-256", wrong), "sasl", "check the user name and the password"},
		{encrypted + tokenFileLogin(t, secured.Token("orders", time.Hour)+"forged"), "sasl", "check the token's issuer"},
		{encrypted + endpointLogin(t, secured.StartTokenServer(t, time.Hour, nil), wrong), "sasl", `refused client "orders"`},
		{encrypted + staleLogin, "sasl", "get a fresh keytab"},
		{encrypted + unknownLogin, "sasl", "the KDC does not know " + unknown},
		{encrypted + otherService, "sasl", "does not know the service kafak/localhost"},
	} {
		t.Run(c.want, func(t *testing.T) { wantExplained(t, c.connection, c.step, c.want) })
	}
	check(t, r.at(secured.Plaintext, "SSL")).wait(t, sourceDown, "speaks Kafka without TLS")
	check(t, r.at(secured.SCRAMOnly, "SSL")+r.trust("ca.pem")).wait(t, sourceDown, "demands a login; it has SCRAM-SHA-512")
}

// allowOnly grants the user one operation, which closes the resource to all others.
func (r rig) allowOnly(t *testing.T, resource *kadm.ACLBuilder, user string, operation kadm.ACLOperation) {
	admin := r.Admin(t)
	resource.ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:" + user).AllowHosts("*").Operations(operation)
	_, err := admin.CreateACLs(kafkatest.Context(t), resource)
	must(t, err)
	kafkatest.Eventually(t, "the ACL", func() bool {
		found, err := admin.DescribeACLs(kafkatest.Context(t), resource)
		return err == nil && len(found) > 0 && len(found[0].Described) > 0
	})
}

func TestMissingRightsAreExplained(t *testing.T) {
	r := newRig(t)
	open, hidden, readable, writable, group, id := r.Topic(t, 1), r.Topic(t, 1), r.Topic(t, 1), r.Topic(t, 1), r.Name(t), r.Name(t)
	r.Produce(t, kafkatest.Records(writable, "kept from us")...)
	r.allowOnly(t, kadm.NewACLs().Topics(hidden), "billing", kadm.OpAll)
	r.allowOnly(t, kadm.NewACLs().Topics(readable), secured.User, kadm.OpRead)
	r.allowOnly(t, kadm.NewACLs().Topics(writable), secured.User, kadm.OpWrite)
	r.allowOnly(t, kadm.NewACLs().Groups(group), secured.User, kadm.OpDescribe)
	r.allowOnly(t, kadm.NewACLs().TransactionalIDs(id), "billing", kadm.OpAll)
	topic := r.saslTLS(secured.SASLTLS) + passwordLogin(t, "SCRAM-SHA-512", secured.Password) + " -TP "

	const fix = "to grant this user"
	for _, c := range []struct{ commands, names string }{{hidden, hidden}, {writable, writable}, {open + " -GID " + group, group}} {
		get(t, topic+c.commands).wait(t, sourceDown, c.names, fix, "Read")
		check(t, "--get", topic+c.commands).wait(t, sourceDown, c.names, fix, "Read")
	}
	for _, c := range []struct{ commands, names string }{{hidden, hidden}, {readable, readable}, {open + " -TID " + id, id}} {
		put(t, topic+c.commands, "one\n").wait(t, targetDown, c.names, fix, "Write")
		check(t, "--put", topic+c.commands).wait(t, targetDown, c.names, fix, "Write")
	}
	check(t, topic+readable).wait(t, 0, "may read, but not write")
	check(t, topic+open+" -GID "+r.Name(t)+" -ETP "+readable).wait(t, sourceDown, "may not write to "+readable)
	for _, name := range []string{open, hidden, readable} {
		wantValues(t, r.Broker.Broker, name)
	}
}
