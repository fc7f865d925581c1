package security

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/oauth"
)

// HTTPLogin is a login to an HTTP service. The first of these that is set counts:
// TokenOf, TokenEndpoint, Token, PasswordOf and UserInfo. The zero value is no login.
type HTTPLogin struct {
	UserInfo Secret // user:password
	Token    Secret

	// These are for OAuth's client-credentials grant. With TokenOf, each one that is set replaces the brokers'.
	TokenEndpoint string
	ClientID      string
	ClientSecret  Secret
	Scope         string

	// These take the login from the brokers' settings: a PLAIN or SCRAM password, or any OAUTHBEARER grant.
	PasswordOf, TokenOf Settings

	// Names completes the advice in errors.
	Names HTTPNames
}

// HTTPNames are the settings of a login as its user writes them.
type HTTPNames struct{ UserInfo, TokenEndpoint, Client, TrustStore string }

// httpLogin is a login that is ready for use.
type httpLogin struct {
	// At most one of these is set. They are functions because a JAAS file may be replaced.
	userInfo   func() string
	tokens     func() oauth.Source
	extensions map[string]string
}

// authorization returns the value of the Authorization header, or "" for none.
func (l httpLogin) authorization(ctx context.Context) (string, error) {
	switch {
	case l.userInfo != nil:
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(l.userInfo())), nil
	case l.tokens != nil:
		token, err := l.tokens().Token(ctx)
		return "Bearer " + token, err
	}
	return "", nil
}

func (l httpLogin) forget() {
	if l.tokens != nil {
		l.tokens().Forget()
	}
}

// load takes the TLS settings for a token endpoint from those of the service.
func (l HTTPLogin) load(service *Credentials) (httpLogin, error) {
	always := func(source oauth.Source) httpLogin { return httpLogin{tokens: func() oauth.Source { return source }} }
	switch {
	case l.TokenOf.firstSASLSetting() != "":
		return l.inheritToken()
	case l.TokenEndpoint != "":
		source, err := l.tokenSource(service)
		return always(source), err
	case l.Token != "":
		return always(oauth.Static(l.Token)), nil
	case l.PasswordOf != Settings{}:
		return l.inheritPassword()
	case l.UserInfo == "":
		return httpLogin{}, nil
	case !strings.Contains(string(l.UserInfo), ":"):
		return httpLogin{}, fault.Refuse(l.Names.UserInfo+" has no colon", "write it as user:password")
	}
	return httpLogin{userInfo: func() string { return string(l.UserInfo) }}, nil
}

func (l HTTPLogin) tokenSource(service *Credentials) (oauth.Source, error) {
	if path := localPath(l.TokenEndpoint); path != l.TokenEndpoint {
		return oauth.Value(oauth.File(path).Value), nil
	}
	address, ok := endpointURL(l.TokenEndpoint)
	if !ok {
		return nil, fault.Refuse(l.Names.TokenEndpoint+" is not an https, http or file URL", "write it as https://HOST/PATH")
	}
	if l.ClientID == "" {
		return nil, fault.Refuse(l.Names.TokenEndpoint+" needs a client", "set "+l.Names.Client)
	}
	return oauth.NewEndpoint(address, oauth.Client{
		Grant: oauth.Grant{
			Form:     map[string]oauth.Value{"grant_type": oauth.Fixed(clientCredentialsGrant), "scope": oauth.Fixed(l.Scope)},
			ClientID: l.ClientID, ClientSecret: string(l.ClientSecret), URLEncode: true,
			Who: fmt.Sprintf("client %q", l.ClientID), Fix: "check " + l.Names.Client,
		},
		ConnectTimeout: defaultEndpointTimeout, ReadTimeout: defaultEndpointTimeout,
		TLS:    func() *tls.Config { return service.TLS(address.Hostname()) },
		Advice: oauth.Advice{Unreachable: "check " + l.Names.TokenEndpoint, Untrusted: "name its authority in " + l.Names.TrustStore},
	}), nil
}

func (l HTTPLogin) inheritToken() (httpLogin, error) {
	s := l.TokenOf
	s.TokenEndpoint = cmp.Or(l.TokenEndpoint, s.TokenEndpoint)
	s.OAuthClientID = cmp.Or(l.ClientID, s.OAuthClientID)
	s.OAuthScope = cmp.Or(l.Scope, s.OAuthScope)
	if l.ClientSecret != "" {
		s.OAuthClientSecret, s.OAuthJWTBearer, s.Assertion = l.ClientSecret, false, Assertion{}
	}
	current, err := inherit(s, "an OAuth token", func(m sasl.Mechanism) (*oauth.Mechanism, bool) {
		mechanism, ok := m.(*oauth.Mechanism)
		return mechanism, ok
	})
	if err != nil {
		return httpLogin{}, err
	}
	return httpLogin{tokens: func() oauth.Source { return current().Source }, extensions: current().Extensions}, nil
}

func (l HTTPLogin) inheritPassword() (httpLogin, error) {
	current, err := inherit(l.PasswordOf, "a password", func(m sasl.Mechanism) (string, bool) {
		switch m := m.(type) {
		case plain.Mechanism:
			return m.Username + ":" + m.Password, true
		case scramMechanism:
			return m.userInfo, true
		}
		return "", false
	})
	return httpLogin{userInfo: current}, err
}

// inherit loads the brokers' login, and returns a function that gives the part of it that pick takes.
// If the JAAS file is later changed to a mechanism without that part, the first value goes on serving.
func inherit[T any](s Settings, what string, pick func(sasl.Mechanism) (T, bool)) (func() T, error) {
	s.Protocol = SASLSSL // which accepts every setting; no broker is dialled
	brokers, err := Load(s)
	if err != nil {
		return nil, fmt.Errorf("the login that is inherited from the brokers: %w", err)
	}
	first, ok := pick(brokers.SASL())
	if !ok {
		defer brokers.Close()
		return nil, fault.Refuse(fmt.Sprintf("%s cannot be inherited from the brokers, whose login is %s", what, brokers.SASL().Name()),
			"give the service a login of its own")
	}
	return func() T {
		if value, ok := pick(brokers.SASL()); ok {
			return value
		}
		return first
	}, nil
}
