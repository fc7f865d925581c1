package commands_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
	"kafka-adapter/security"
)

const providers = `config.providers=env, file,dir,vault
config.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider
config.providers.dir.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
config.providers.vault.class=com.example.VaultProvider
`

func withProviders(t *testing.T, lines string) commands.Options {
	t.Setenv("PROVIDED_POD", "pod-7")
	return inFolder(t, "p", providers+lines, "login.properties", "\ufeffuser=no\r\nUser = orders\r\n", "secrets/password", "s3cr3t-${env:X}\n")
}

func TestConfigProviders(t *testing.T) {
	o := withProviders(t, "transactional.id=billing-${env:PROVIDED_POD}\nsecurity.protocol=SASL_SSL\n"+
		"sasl.username=${file:login.properties:User}\nsasl.password=${dir:secrets:password}\n"+
		"group.id=${vault:kafka:group}\nkey.serializer=${vault:registry:login}\n")
	p := producer(t, base+"-APF p", o)
	equal(t, "-TID", p.Delivery.TransactionalID, "billing-pod-7")
	equal(t, "login", p.Connection.Security, security.Settings{Protocol: security.SASLSSL, Username: "orders", Password: "s3cr3t-${env:X}"})
	equal(t, "warnings", len(p.Warnings), 0)

	_, err := commands.ParseConsumer(base+"-APF p", o)
	refused(t, "a value that a GET uses", err, fault.Usage, "${vault:kafka:group} in group.id at line 10 of p: the provider is not one of Kafka's own")

	undeclared := consumer(t, base+"-AP client.id=${env:PROVIDED_POD}", none)
	if undeclared.Connection.ClientID != "${env:PROVIDED_POD}" || !strings.Contains(fmt.Sprint(undeclared.Warnings), "does not list env") {
		t.Errorf("an undeclared provider gave %q and %q", undeclared.Connection.ClientID, undeclared.Warnings)
	}
}

func TestAProvidersPathEndsAtItsFirstColon(t *testing.T) {
	o := inFolder(t, "p", providers+"client.id=${file:ids.properties:eu:orders}", "ids.properties", `eu\:orders=billing`)
	equal(t, "client.id", consumer(t, base+"-APF p", o).Connection.ClientID, "billing")
}

func TestConfigProvidersThatCannotAnswer(t *testing.T) {
	for lines, want := range map[string]string{
		"client.id=${env:PROVIDED_NOT}":                                                              "is not set",
		"client.id=${file:login.properties:other}":                                                   "no such key",
		"client.id=${dir:secrets:../login.properties}":                                               "the name of a file in it",
		"fetch.min.bytes=${dir:secrets:password}":                                                    `fetch.min.bytes "${dir:secrets:password}" at line 6`,
		"client.id=${env:PROVIDED_POD}\nconfig.providers.env.param.allowlist.pattern=PROVIDED":       "allowlist.pattern does not match",
		"client.id=${file:login.properties:User}\nconfig.providers.file.param.allowed.paths=secrets": "outside the provider's allowed.paths",
	} {
		_, err := commands.ParseConsumer(base+"-APF p", withProviders(t, lines))
		refused(t, lines, err, fault.Usage, want)
	}
}

func TestResetByDuration(t *testing.T) {
	for period, want := range map[string]time.Duration{"PT1H": time.Hour, "P2DT3M": 48*time.Hour + 3*time.Minute, "pt1.5s": 1500 * time.Millisecond, "PT0S": 0} {
		c := consumer(t, base+"-LSN 0 -AP auto.offset.reset=by_duration:"+period, none)
		equal(t, period, []any{c.Reset, c.ResetAge}, []any{commands.ResetByDuration, want})
	}
	for _, period := range []string{"", "P", "PT", "1h", "P1M", "PT-1H"} {
		_, err := commands.ParseConsumer(base+"-AOR by_duration:"+period, none)
		refused(t, period, err, fault.Usage, "as in P7D")
	}
}

func TestLoginFilesOfVendors(t *testing.T) {
	const common = "security.protocol=SASL_SSL\nsasl.oauthbearer.token.endpoint.url=https://localhost/t\n"
	ibm := consumer(t, base+"-APF p", inFolder(t, "p", common+"sasl.oauthbearer.jwks.endpoint.url=https://localhost/keys\n"+
		"sasl.login.callback.handler.class=com.ibm.eventstreams.oauth.client.IAMOAuthBearerLoginCallbackHandler\n"))
	equal(t, "warnings", len(ibm.Warnings), 0)

	msk := consumer(t, base+"-APF p", inFolder(t, "p", "security.protocol=SASL_SSL\nsasl.mechanism=AWS_MSK_IAM\n"+
		"sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler\n"))
	equal(t, "AWS's mechanism", msk.Connection.Security.Mechanism, "AWS_MSK_IAM")

	bearer := consumer(t, base+"-APF p", inFolder(t, "p", common+"sasl.login.read.timeout.ms=20000\nsasl.oauthbearer.header.urlencode=false\n"+
		"sasl.oauthbearer.jwt.retriever.class=org.apache.kafka.common.security.oauthbearer.JwtBearerJwtRetriever\n"+
		"sasl.oauthbearer.assertion.algorithm=ES256\nsasl.oauthbearer.assertion.claim.sub=orders\nsasl.oauthbearer.assertion.claim.nbf.seconds=0\n"))
	equal(t, "KIP-1139", bearer.Connection.Security, security.Settings{
		Protocol: security.SASLSSL, TokenEndpoint: "https://localhost/t", TokenReadTimeout: 20 * time.Second, OAuthUnencoded: true,
		OAuthJWTBearer: true, Assertion: security.Assertion{Algorithm: "ES256", Subject: "orders", BackdateSeconds: -1},
	})
}
