package oauth

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/lease"
)

// Client says how a token endpoint is asked.
type Client struct {
	Grant                       Grant
	ConnectTimeout, ReadTimeout time.Duration
	// TLS is called for each request, so that it can follow a rotated trust store.
	TLS    func() *tls.Config
	Advice Advice
}

// Advice holds the fixes for an endpoint that cannot be used, in the terms of the settings that named it.
type Advice struct {
	Unreachable, Untrusted string
	Slow                   string // follows Unreachable after a time-out
}

// Endpoint gets tokens over HTTP.
type Endpoint struct {
	url    string
	name   string // the URL without the parts that may be secret
	client Client

	turn       chan struct{} // a lock that a context can give up on
	token      lease.Lease[string]
	refused    atomic.Bool // a broker refused the token
	denial     error       // the endpoint's last refusal, which stands until denialEnds
	denialEnds time.Time
}

const (
	// unknownLifetime is assumed of a token that does not tell its own.
	unknownLifetime = 2 * time.Minute
	// denialLifetime keeps connections that log in side by side from each sending a wrong secret.
	denialLifetime = 2 * time.Second
	maxReply       = 1 << 20
)

// NewEndpoint makes no request yet.
func NewEndpoint(address *url.URL, client Client) *Endpoint {
	name := address.Scheme + "://" + address.Host + address.Path
	return &Endpoint{url: address.String(), name: name, client: client, turn: make(chan struct{}, 1)}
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

// reply is a token endpoint's answer (RFC 6749, sections 5.1 and 5.2).
type reply struct {
	AccessToken string      `json:"access_token"`
	IDToken     string      `json:"id_token"`
	ExpiresIn   json.Number `json:"expires_in"` // Google's has a fraction, and some are quoted
	Error       string      `json:"error"`
	status      int
}

func (e *Endpoint) fetch(ctx context.Context) (string, time.Time, error) {
	if time.Now().Before(e.denialEnds) {
		return "", time.Time{}, e.denial
	}
	token, err := e.post(ctx)
	if err != nil {
		return "", time.Time{}, err
	}
	// Kafka's client takes an OpenID token if there is no other. Google's JWT-bearer grant gives one.
	token.AccessToken = cmp.Or(strings.TrimSpace(token.AccessToken), strings.TrimSpace(token.IDToken))
	if token.status/100 != 2 || token.AccessToken == "" {
		return "", time.Time{}, e.explainReply(token)
	}
	if !tokenSyntax.MatchString(token.AccessToken) {
		return "", time.Time{}, fmt.Errorf("the token endpoint %s sent a malformed token", e.name)
	}
	var expiry time.Time
	if seconds, err := token.ExpiresIn.Float64(); err == nil && seconds > 0 {
		const longest = 1 << 31 // more would overflow a Duration
		expiry = time.Now().Add(time.Duration(min(seconds, longest) * float64(time.Second)))
	}
	if claimed, ok := expiryOf(token.AccessToken); ok && (expiry.IsZero() || claimed.Before(expiry)) {
		expiry = claimed
	}
	if expiry.IsZero() {
		expiry = time.Now().Add(unknownLifetime)
	}
	return token.AccessToken, expiry, nil
}

func (e *Endpoint) post(ctx context.Context) (answer reply, err error) {
	timeout := e.client.ConnectTimeout + e.client.ReadTimeout
	if deadline, ok := ctx.Deadline(); ok {
		// Half of the time left, so that a login with the old token can follow a silent endpoint.
		timeout = min(timeout, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	header, form, err := e.client.Grant.encode()
	if err != nil {
		return answer, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, form)
	if err != nil {
		return answer, e.explain(err)
	}
	request.Header = header
	client := &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: e.client.TLS(), DisableKeepAlives: true,
			DialContext:         (&net.Dialer{Timeout: e.client.ConnectTimeout}).DialContext,
			TLSHandshakeTimeout: e.client.ConnectTimeout, ResponseHeaderTimeout: e.client.ReadTimeout,
		},
		// A redirect could carry the secret to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return answer, e.explain(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return answer, e.explain(err)
	}
	_ = json.Unmarshal(body, &answer) // any other body holds no token, and the status says why
	answer.status = response.StatusCode
	return answer, nil
}

// explain leaves out the URL, whose query may be secret.
func (e *Endpoint) explain(err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.Hint(fmt.Errorf("the token endpoint %s is not trusted: %s", e.name, untrusted.Err.Error()),
			"%s", e.client.Advice.Untrusted)
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = transport.Err
	}
	fix := e.client.Advice.Unreachable
	if errors.Is(err, context.DeadlineExceeded) {
		fix += e.client.Advice.Slow
	}
	return fault.Hint(lease.Outage(fmt.Errorf("cannot reach the token endpoint %s: %w", e.name, err)), "%s", fix)
}

var errorCode = regexp.MustCompile(`^(invalid|unauthorized|unsupported|access|server|temporarily)_[a-z_]{1,20}$`)

// explainReply leaves out the reply's body, in which some servers repeat the request and its secret.
func (e *Endpoint) explainReply(r reply) error {
	answer := fmt.Sprintf("HTTP %d", r.status)
	if errorCode.MatchString(r.Error) {
		answer += ", " + r.Error
	}
	switch status := r.status; {
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		return lease.Outage(fmt.Errorf("the token endpoint %s is failing (%s)", e.name, answer))
	case status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden || r.Error != "":
		e.denial = fault.Hint(fmt.Errorf("the token endpoint %s refused %s (%s)", e.name, e.client.Grant.Who, answer), "%s", e.client.Grant.Fix)
		e.denialEnds = time.Now().Add(denialLifetime)
		return e.denial
	default:
		return fault.Hint(fmt.Errorf("the token endpoint %s sent no access token (%s)", e.name, answer), "%s", e.client.Advice.Unreachable)
	}
}
