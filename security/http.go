package security

import (
	"cmp"
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"net/url"
	"sync"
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
	// EnvironmentProxy has HTTPS_PROXY, HTTP_PROXY and NO_PROXY count where the settings name no proxy.
	EnvironmentProxy bool
	// Pace, unless it is nil, is called before a request is repeated with a new token. A request
	// with a body is then never repeated otherwise, so that the caller knows of each attempt.
	Pace func(context.Context) error

	credentials *Credentials
	direct      *http.Transport
	proxy       *url.URL
	login       httpLogin
	renewal     sync.Mutex
}

// maxIdleConnections lets each of many workers keep its connection.
const maxIdleConnections = 1024

// LoadHTTP checks the settings and reads their files. It opens no connection.
func LoadHTTP(s HTTPSettings) (*HTTPTransport, error) {
	s.TLS.Protocol = SSL
	credentials, err := Load(s.TLS)
	if err != nil {
		return nil, err
	}
	t := &HTTPTransport{Header: http.Header{}, credentials: credentials}
	t.direct = &http.Transport{IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: maxIdleConnections, DialTLSContext: t.dialTLS}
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
	second, err := t.reauthorized(request, first.Header.Get("Authorization"))
	if err == nil && second.Header.Get("Authorization") == first.Header.Get("Authorization") {
		return response, nil
	}
	response.Body.Close()
	if err == nil && t.Pace != nil {
		err = t.Pace(request.Context())
	}
	if err == nil && request.Body != nil && request.Body != http.NoBody {
		second.Body, err = request.GetBody()
	}
	if err != nil {
		return nil, err
	}
	return t.send(second)
}

// reauthorized gets a new token unless another request has done so. A new one for each could revoke the one before.
func (t *HTTPTransport) reauthorized(request *http.Request, refused string) (*http.Request, error) {
	t.renewal.Lock()
	defer t.renewal.Unlock()
	again, err := t.authorized(request)
	if err != nil || again.Header.Get("Authorization") != refused {
		return again, err
	}
	t.login.forget()
	return t.authorized(request)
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
	if t.Pace != nil {
		request.GetBody = nil // with it, net/http would repeat a request that has an Idempotency-Key
	}
	return request, nil
}

// proxyFor returns nil for a direct connection.
func (t *HTTPTransport) proxyFor(request *http.Request) (*url.URL, error) {
	if t.proxy != nil || !t.EnvironmentProxy {
		return t.proxy, nil
	}
	proxy, err := http.ProxyFromEnvironment(request)
	if err != nil { // its text may hold the proxy's password
		return nil, fault.Refuse("HTTPS_PROXY or HTTP_PROXY cannot be used", "write it as http://HOST:PORT")
	}
	return proxy, nil
}

func (t *HTTPTransport) send(request *http.Request) (*http.Response, error) {
	proxy, err := t.proxyFor(request)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return t.direct.RoundTrip(request)
	}
	// Through a proxy, net/http takes only a fixed TLS configuration. A transport for each request follows the stores.
	tunnel := &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: t.credentials.TLS(request.URL.Hostname()), DisableKeepAlives: true}
	return tunnel.RoundTrip(request)
}

// Probe gets a token if the login needs one, and opens and closes a connection to the server of an address.
// It sends that server no request. Behind a proxy it opens no connection.
func (t *HTTPTransport) Probe(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, address, nil)
	if err != nil {
		return fault.Refuse("the address is not a URL", "")
	}
	if _, err := t.authorized(request); err != nil {
		return err
	}
	if proxy, err := t.proxyFor(request); err != nil || proxy != nil {
		return err
	}
	dial := (&net.Dialer{}).DialContext
	if request.URL.Scheme == "https" {
		dial = t.dialTLS
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(request.URL.Hostname(), cmp.Or(request.URL.Port(), request.URL.Scheme)))
	if err != nil {
		return err
	}
	_ = conn.Close() // it has connected, which is all that counts
	return nil
}

// Extension returns an OAuth extension of the brokers' login, if that login is inherited.
func (t *HTTPTransport) Extension(name string) string { return t.login.extensions[name] }

// CloseIdleConnections drops the connections that no request is using.
func (t *HTTPTransport) CloseIdleConnections() { t.direct.CloseIdleConnections() }
