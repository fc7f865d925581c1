package commands

import (
	"errors"
	"strings"
	"time"

	"kafka-adapter/security"
)

const jwtBearerGrant = "urn:ietf:params:oauth:grant-type:jwt-bearer"

// oauthProperties say how a token is asked for. Most are those of KIP-1139.
var oauthProperties = []*setting{
	{
		property: "sasl.login.connect.timeout.ms", absent: "10000", summary: "How long connecting to the token endpoint may take.",
		apply: millis(1, func(d *draft) *time.Duration { return &d.security.TokenConnectTimeout }),
	},
	{
		property: "sasl.login.read.timeout.ms", absent: "10000", summary: "How long the token endpoint may take to answer.",
		apply: millis(1, func(d *draft) *time.Duration { return &d.security.TokenReadTimeout }),
	},
	{
		property: "sasl.oauthbearer.header.urlencode", absent: "true", summary: "Whether the client id and secret are URL-encoded in the Authorization header.",
		apply: setURLEncoding,
	},
	{
		property: "sasl.oauthbearer.client.auth.method", absent: "client_secret_basic", summary: "client_secret_post sends the client id and secret in the request's body.",
		apply: choice(func(d *draft) *bool { return &d.security.OAuthSecretInBody }, "client_secret_basic or client_secret_post",
			map[string]bool{"client_secret_basic": false, "client_secret_post": true}),
	},
	{
		property: "sasl.oauthbearer.jwt.retriever.class", aliases: []string{"sasl.oauthbearer.grant.type"},
		summary: "One of Kafka's own retrievers, or a grant's name. JwtBearerJwtRetriever chooses the JWT-bearer grant.",
		apply:   setGrant,
	},
	{
		property: "sasl.oauthbearer.jwt.validator.class", summary: "Only Kafka's own validators for a client. The broker verifies the token.",
		apply: only("org.apache.kafka.common.security.oauthbearer.DefaultJwtValidator", "org.apache.kafka.common.security.oauthbearer.ClientJwtValidator"),
	},
	{
		property: "sasl.oauthbearer.assertion.file", path: true, summary: "A signed assertion that another program keeps fresh.",
		apply: text(func(d *draft) *string { return &d.security.Assertion.File }),
	},
	{
		property: "sasl.oauthbearer.assertion.private.key.file", path: true, summary: "The PEM key that signs assertions.",
		apply: text(func(d *draft) *string { return &d.security.Assertion.KeyFile }),
	},
	{
		property: "sasl.oauthbearer.assertion.private.key.passphrase", secret: true, summary: "The password of that key.",
		apply: text(func(d *draft) *security.Secret { return &d.security.Assertion.KeyPassword }),
	},
	{
		property: "sasl.oauthbearer.assertion.algorithm", absent: "RS256", summary: "RS256 or ES256.",
		apply: keyword(func(d *draft) *string { return &d.security.Assertion.Algorithm }, "RS256", "ES256"),
	},
	{
		property: "sasl.oauthbearer.assertion.template.file", aliases: []string{"sasl.oauthbearer.assertion.jwt.template.file"}, path: true,
		summary: "A JSON file whose header and payload objects are added to each assertion.",
		apply:   text(func(d *draft) *string { return &d.security.Assertion.TemplateFile }),
	},
	{
		property: "sasl.oauthbearer.assertion.claim.iss", summary: "The assertion's issuer.",
		apply: text(func(d *draft) *string { return &d.security.Assertion.Issuer }),
	},
	{
		property: "sasl.oauthbearer.assertion.claim.sub", summary: "The assertion's subject.",
		apply: text(func(d *draft) *string { return &d.security.Assertion.Subject }),
	},
	{
		property: "sasl.oauthbearer.assertion.claim.aud", summary: "The assertion's audience.",
		apply: text(func(d *draft) *string { return &d.security.Assertion.Audience }),
	},
	{
		property: "sasl.oauthbearer.assertion.claim.exp.seconds", absent: "300", summary: "How long an assertion is valid.",
		apply: number(1, 86400, func(d *draft) *int { return &d.security.Assertion.ValidSeconds }),
	},
	{
		property: "sasl.oauthbearer.assertion.claim.nbf.seconds", absent: "60", summary: "How long before it was made an assertion is valid.",
		apply: setBackdating,
	},
	{
		property: "sasl.oauthbearer.assertion.claim.jti.include", absent: "false", summary: "Whether each assertion has an id of its own.",
		apply: boolean(func(d *draft) *bool { return &d.security.Assertion.WithID }),
	},
}

func setURLEncoding(d *draft, value string) error {
	var encode bool
	err := boolean(func(*draft) *bool { return &encode })(d, value)
	d.security.OAuthUnencoded = !encode
	return err
}

func setGrant(d *draft, value string) error {
	switch javaClass(value) {
	case "defaultjwtretriever", "clientcredentialsjwtretriever", "filejwtretriever", "client_credentials":
		d.security.OAuthJWTBearer = false
	case "jwtbearerjwtretriever", jwtBearerGrant:
		d.security.OAuthJWTBearer = true
	default:
		return errors.New("expected one of Kafka's own retrievers, client_credentials or " + jwtBearerGrant)
	}
	return nil
}

func setBackdating(d *draft, value string) error {
	seconds, err := parseNumber(value, 0, 3600)
	if seconds == 0 {
		seconds = -1 // the field's 0 stands for the default
	}
	d.security.Assertion.BackdateSeconds = int(seconds)
	return err
}

func checkLoginHandler(_ *draft, class string) error {
	switch strings.TrimSpace(class) {
	case "io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler",
		"com.ibm.eventstreams.oauth.client.IAMOAuthBearerLoginCallbackHandler",
		"com.ibm.cloud.eventstreams.oauth.client.IAMOAuthBearerLoginCallbackHandler":
		return nil
	case "com.google.cloud.hosted.kafka.auth.GcpLoginCallbackHandler":
		return errors.New("no Java class can be loaded; run Google's local token server, and name it in sasl.oauthbearer.token.endpoint.url")
	}
	if javaClass(class) != "oauthbearerlogincallbackhandler" {
		return errors.New("only Kafka's own OAuth handler, Strimzi's and IBM's are supported, since no Java class can be loaded")
	}
	return nil
}
