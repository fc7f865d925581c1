package oauth

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/lease"
)

// Client says who we are to a token endpoint.
type Client struct {
	ID, Secret, Scope string
	// TLS is called for each request, so that it can follow a rotated trust store.
	TLS func() *tls.Config
}

// Endpoint gets tokens by the client credentials grant.
type Endpoint struct {
	name   string // the URL without the parts that may be secret
	config clientcredentials.Config
	tls    func() *tls.Config

	turn    chan struct{} // a lock that a context can give up on
	token   lease.Lease[string]
	refused atomic.Bool
}

const (
	requestTimeout = 30 * time.Second
	// unknownLifetime is assumed of a token that does not tell its own.
	unknownLifetime = 2 * time.Minute
)

// NewEndpoint makes no request yet.
func NewEndpoint(address *url.URL, client Client) *Endpoint {
	return &Endpoint{
		name: address.Scheme + "://" + address.Host + address.Path,
		config: clientcredentials.Config{
			ClientID: client.ID, ClientSecret: client.Secret,
			TokenURL: address.String(), Scopes: strings.Fields(client.Scope),
		},
		tls:  client.TLS,
		turn: make(chan struct{}, 1),
	}
}

// Token implements Source.
func (e *Endpoint) Token(ctx context.Context) (string, error) {
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return "", e.explain(ctx.Err())
	}
	if e.refused.Swap(false) {
		e.token = lease.Lease[string]{}
	}
	return e.token.Get(func() (string, time.Time, error) { return e.fetch(ctx) })
}

// Forget implements Source.
func (e *Endpoint) Forget() { e.refused.Store(true) }

func (e *Endpoint) fetch(ctx context.Context) (string, time.Time, error) {
	// Half of the time left, so that a login with the old token can follow a silent endpoint.
	timeout := requestTimeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client := &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: e.tls(), DisableKeepAlives: true},
		// A redirect could carry the secret to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	token, err := e.config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return "", time.Time{}, e.explain(err)
	}
	if !tokenSyntax.MatchString(token.AccessToken) {
		return "", time.Time{}, fmt.Errorf("the token endpoint %s sent a malformed token", e.name)
	}
	expiry := token.Expiry
	if claimed, ok := expiryOf(token.AccessToken); ok && (expiry.IsZero() || claimed.Before(expiry)) {
		expiry = claimed
	}
	if expiry.IsZero() {
		expiry = time.Now().Add(unknownLifetime)
	}
	return token.AccessToken, expiry, nil
}

var errorCode = regexp.MustCompile(`^(invalid|unauthorized|unsupported|access|server|temporarily)_[a-z_]{1,20}$`)

// explain leaves out the reply's body, in which some servers repeat the request and its secret.
func (e *Endpoint) explain(err error) error {
	var reply *oauth2.RetrieveError
	var transport *url.Error
	var untrusted *tls.CertificateVerificationError
	switch {
	case errors.As(err, &reply):
		return e.explainReply(reply)
	case errors.As(err, &untrusted):
		return fault.Hint(fmt.Errorf("the token endpoint %s is not trusted: %s", e.name, untrusted.Err.Error()),
			"add its authority to the trust store (-TSL), or name a store with ssl.truststore.location in the JAAS options")
	case errors.As(err, &transport):
		err = transport.Err
	case !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled):
		return fault.Hint(fmt.Errorf("the token endpoint %s sent no access token", e.name), checkURL)
	}
	return fault.Hint(lease.Outage(fmt.Errorf("cannot reach the token endpoint %s: %w", e.name, err)), checkURL)
}

const checkURL = "check sasl.oauthbearer.token.endpoint.url"

func (e *Endpoint) explainReply(reply *oauth2.RetrieveError) error {
	status := reply.Response.StatusCode
	answer := fmt.Sprintf("HTTP %d", status)
	if errorCode.MatchString(reply.ErrorCode) {
		answer += ", " + reply.ErrorCode
	}
	switch {
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		return lease.Outage(fmt.Errorf("the token endpoint %s is failing (%s)", e.name, answer))
	case status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden || reply.ErrorCode != "":
		return fault.Hint(fmt.Errorf("the token endpoint %s refused client %q (%s)", e.name, e.config.ClientID, answer),
			"check the client id, the client secret and the scope")
	default:
		return fault.Hint(fmt.Errorf("the token endpoint %s sent no access token (%s)", e.name, answer), checkURL)
	}
}
