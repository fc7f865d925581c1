package security

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	"kafka-adapter/internal/fault"
)

// HTTPSettings says how to reach an HTTP service, such as a schema registry, and how to log in to it. It is comparable.
type HTTPSettings struct {
	TLS   Settings // only its stores and TLS options count
	Proxy string   // the host:port of an HTTP proxy, or "" to connect directly
	Login HTTPLogin
}

// HTTPTransport is an [http.RoundTripper] that logs in. Like [Credentials], it follows
// its files and renews its tokens, and it is safe for concurrent use.
type HTTPTransport struct {
	// Header is added to each request. Set it before the first.
	Header http.Header

	credentials *Credentials
	direct      *http.Transport
	proxy       *url.URL
	login       httpLogin
}

// LoadHTTP checks the settings and reads their files. It opens no connection.
func LoadHTTP(s HTTPSettings) (*HTTPTransport, error) {
	s.TLS.Protocol = SSL
	credentials, err := Load(s.TLS)
	if err != nil {
		return nil, err
	}
	t := &HTTPTransport{Header: http.Header{}, credentials: credentials}
	t.direct = &http.Transport{IdleConnTimeout: time.Minute, DialTLSContext: t.dialTLS}
	if s.Proxy != "" {
		t.proxy = &url.URL{Scheme: "http", Host: s.Proxy}
	}
	t.login, err = s.Login.load(credentials)
	if err != nil {
		return nil, fault.Default(fault.Usage, err)
	}
	return t, nil
}

func (t *HTTPTransport) dialTLS(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address) // net/http has added the port
	return (&tls.Dialer{Config: t.credentials.TLS(host)}).DialContext(ctx, network, address)
}

// RoundTrip implements [http.RoundTripper]. If the service refuses a token that
// can be replaced, such as one that was revoked, it is asked once more with a new one.
func (t *HTTPTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if leftOrigin(request) {
		return t.send(request)
	}
	first, err := t.authorized(request)
	if err != nil {
		return nil, err
	}
	response, err := t.send(first)
	if err != nil || response.StatusCode != http.StatusUnauthorized || request.Body != nil && request.GetBody == nil {
		return response, err
	}
	t.login.forget()
	second, err := t.authorized(request)
	if err == nil && second.Header.Get("Authorization") == first.Header.Get("Authorization") {
		return response, nil
	}
	response.Body.Close()
	if err == nil && request.Body != nil {
		second.Body, err = request.GetBody()
	}
	if err != nil {
		return nil, err
	}
	return t.send(second)
}

// leftOrigin reports whether redirects have led a request to another server, which must not get the login.
func leftOrigin(request *http.Request) bool {
	first := request
	for first.Response != nil {
		first = first.Response.Request
	}
	upgraded := first.URL.Scheme == "http" && request.URL.Scheme == "https" && first.URL.Hostname() == request.URL.Hostname()
	return !upgraded && (first.URL.Scheme != request.URL.Scheme || first.URL.Host != request.URL.Host)
}

func (t *HTTPTransport) authorized(request *http.Request) (*http.Request, error) {
	authorization, err := t.login.authorization(request.Context())
	if err != nil {
		return nil, fault.UnlessOutage(err)
	}
	request = request.Clone(request.Context())
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	maps.Copy(request.Header, t.Header)
	return request, nil
}

func (t *HTTPTransport) send(request *http.Request) (*http.Response, error) {
	if t.proxy == nil {
		return t.direct.RoundTrip(request)
	}
	// Through a proxy, net/http takes only a fixed TLS configuration. A transport for each request follows the stores.
	tunnel := &http.Transport{Proxy: http.ProxyURL(t.proxy), TLSClientConfig: t.credentials.TLS(request.URL.Hostname()), DisableKeepAlives: true}
	return tunnel.RoundTrip(request)
}

// Extension returns an OAuth extension of the brokers' login, if that login is inherited.
func (t *HTTPTransport) Extension(name string) string { return t.login.extensions[name] }

// CloseIdleConnections drops the connections that no request is using.
func (t *HTTPTransport) CloseIdleConnections() { t.direct.CloseIdleConnections() }
