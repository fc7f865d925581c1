package security

import (
	"cmp"
	"fmt"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/jaas"
	"kafka-adapter/security/internal/oauth"
)

const (
	clientCredentialsGrant = "client_credentials"
	jwtBearerGrant         = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	jwtClientAssertion     = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
	ibmAPIKeyGrant         = "urn:ibm:params:oauth:grant-type:apikey"
)

// The JAAS options that begin with "oauth." are Strimzi's.

func (s Settings) oauthClientID(module jaas.Module) string {
	return cmp.Or(s.OAuthClientID, module.Option("clientId"), module.Option("oauth.client.id"))
}

// strimziToken returns a token that is given in an option, or in the file at its .location, or nil.
func (s Settings) strimziToken(module jaas.Module, option string) oauth.Value {
	if path := s.pathInJAAS(module.Option(option + ".location")); path != "" {
		return oauth.File(path).Value
	}
	if token := module.Option(option); token != "" {
		return oauth.Fixed(token)
	}
	return nil
}

// grant works out what to ask of the token endpoint, and returns who logs in by it.
func (s Settings) grant(module jaas.Module) (grant oauth.Grant, user string, err error) {
	grant = oauth.Grant{Form: map[string]oauth.Value{
		"scope":    oauth.Fixed(cmp.Or(s.OAuthScope, module.Option("scope"), module.Option("oauth.scope"))),
		"audience": oauth.Fixed(module.Option("oauth.audience")),
	}}
	assertion, err := s.Assertion.value()
	switch named := module.Option("grant_type"); {
	case err != nil:
		return grant, "", err
	case named == ibmAPIKeyGrant:
		if module.Option("apikey") == "" {
			return grant, "", fault.Refuse("IBM's API-key grant has no key", `set apikey="..." in the JAAS text`)
		}
		grant.Form["grant_type"], grant.Form["apikey"] = oauth.Fixed(named), oauth.Fixed(module.Option("apikey"))
		grant.Who, grant.Fix = "the API key", "check apikey in the JAAS text"
		return grant, "", nil
	case named != "" && named != clientCredentialsGrant:
		return grant, "", fault.Refuse("the grant_type in the JAAS text is not supported", "use "+ibmAPIKeyGrant+" or "+clientCredentialsGrant)
	case s.OAuthJWTBearer:
		if assertion == nil {
			return grant, "", errNoAssertion
		}
		grant.Form["grant_type"], grant.Form["assertion"] = oauth.Fixed(jwtBearerGrant), assertion
		grant.Who, grant.Fix = "the assertion", "check its key and its claims, the scope and this machine's clock"
		return grant, s.Assertion.Subject, nil
	}
	proven := s.identifyClient(&grant, module, assertion)
	user, err = s.chooseOwner(&grant, module, proven)
	return grant, user, err
}

// identifyClient reports whether the client has a secret or an assertion (RFC 7523) to prove who it is.
func (s Settings) identifyClient(grant *oauth.Grant, module jaas.Module, assertion oauth.Value) bool {
	grant.ClientID, grant.URLEncode, grant.SecretInBody = s.oauthClientID(module), !s.OAuthUnencoded, s.OAuthSecretInBody
	grant.Who = fmt.Sprintf("client %q", grant.ClientID)
	// Kafka's assertion wins over a secret, and Strimzi's gives way to one.
	secret := cmp.Or(string(s.OAuthClientSecret), module.Option("clientSecret"), module.Option("oauth.client.secret"))
	if assertion == nil && secret == "" {
		assertion = s.strimziToken(module, "oauth.client.assertion")
	}
	if assertion != nil {
		grant.Form["client_assertion"] = assertion
		grant.Form["client_assertion_type"] = oauth.Fixed(cmp.Or(module.Option("oauth.client.assertion.type"), jwtClientAssertion))
		grant.Fix = "check the client id, the assertion and the scope"
		return true
	}
	grant.ClientSecret = secret
	grant.Fix = "check the client id, the client secret and the scope; some endpoints need " +
		"sasl.oauthbearer.client.auth.method=client_secret_post or sasl.oauthbearer.header.urlencode=false"
	return grant.ClientID != "" && grant.ClientSecret != ""
}

// chooseOwner decides whose token the client asks for, in Strimzi's order: a refresh token's, a user's, or its own.
func (s Settings) chooseOwner(grant *oauth.Grant, module jaas.Module, proven bool) (user string, err error) {
	refresh := s.strimziToken(module, "oauth.refresh.token")
	user, password := module.Option("oauth.password.grant.username"), module.Option("oauth.password.grant.password")
	switch {
	case refresh != nil:
		grant.Form["grant_type"], grant.Form["refresh_token"] = oauth.Fixed("refresh_token"), refresh
		grant.Who, grant.Fix = "the refresh token of "+grant.Who, "get a new refresh token, or "+grant.Fix
		return "", nil
	case (user == "") != (password == ""):
		return "", fault.Refuse("the password grant is incomplete", "set both oauth.password.grant.username and oauth.password.grant.password")
	case user != "":
		grant.Form["grant_type"], grant.Form["username"], grant.Form["password"] = oauth.Fixed("password"), oauth.Fixed(user), oauth.Fixed(password)
		grant.Who, grant.Fix = fmt.Sprintf("user %q of %s", user, grant.Who), "check the user's password, then "+grant.Fix
		return user, nil
	case !proven:
		return "", fault.Refuse("the token endpoint needs a client id and a client secret",
			`set clientId="..." and clientSecret="..." in the JAAS text, or sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret`)
	}
	grant.Form["grant_type"] = oauth.Fixed(cmp.Or(module.Option("oauth.client.credentials.grant.type"), clientCredentialsGrant))
	return grant.ClientID, nil
}
