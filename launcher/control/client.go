package control

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher"
)

const (
	callTimeout = 10 * time.Second
	maxAnswer   = 64 << 20
)

// ErrToken is what a Client's error wraps when the launcher wants a token, or another one.
var ErrToken = errors.New("the token is missing or wrong")

// Client calls a launcher's Server. Each call takes at most 10 s.
type Client struct {
	base  *url.URL
	token string
	http  *http.Client
}

// NewClient returns a client for the launcher at an address as in
// Settings.Listen, or at a URL if a reverse proxy stands before it.
func NewClient(address, token string) (*Client, error) {
	base, ok := baseURL(address)
	if !ok { // not quoted, since a URL may hold a password
		return nil, fault.Hint(fault.New(fault.Usage, "the launcher's address is not valid"),
			"write HOST:PORT, such as 127.0.0.1:5015, or an http or https URL without a user or a query")
	}
	// The token goes to this address alone: through no proxy, and after no redirect.
	client := &http.Client{
		Timeout:       callTimeout,
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Client{base: base, token: token, http: client}, checkToken(token)
}

func baseURL(address string) (*url.URL, bool) {
	if !strings.Contains(address, "://") {
		host, ok := hostAndPort(address)
		if strings.HasPrefix(host, ":") {
			host = "127.0.0.1" + host
		}
		return &url.URL{Scheme: "http", Host: host}, ok
	}
	base, err := url.Parse(strings.TrimSpace(address))
	return base, err == nil && (base.Scheme == "http" || base.Scheme == "https") && base.Host != "" && base.User == nil && base.RawQuery == ""
}

// Status returns the launcher's condition.
func (c *Client) Status(ctx context.Context) (*Report, error) {
	return c.call(ctx, http.MethodGet, "status", "")
}

// Pause pauses the named watch, or with "" every watch, and returns the
// condition after that. For a name that no watch has, the error wraps launcher.ErrUnknownWatch.
func (c *Client) Pause(ctx context.Context, watch string) (*Report, error) {
	return c.call(ctx, http.MethodPost, "pause", watch)
}

// Resume undoes Pause.
func (c *Client) Resume(ctx context.Context, watch string) (*Report, error) {
	return c.call(ctx, http.MethodPost, "resume", watch)
}

func (c *Client) call(ctx context.Context, method, route, watch string) (*Report, error) {
	target := c.base.JoinPath(route)
	if watch != "" {
		target.RawQuery = url.Values{"watch": {watch}}.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), nil)
	if err != nil {
		return nil, fault.Default(fault.Usage, err)
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fault.Hint(fault.New(fault.SourceDown, "no launcher answers at %s: %w", c.base.Host, errors.Unwrap(err)),
			"check that it is running, and that it was told to listen on this address")
	}
	defer response.Body.Close()
	return c.read(response, watch)
}

func (c *Client) read(response *http.Response, watch string) (*Report, error) {
	var body struct {
		Report
		refusal
	}
	err := json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&body)
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized:
		return nil, fault.New(fault.SourceDown, "the launcher at %s refuses: %w", c.base.Host, ErrToken)
	case code == http.StatusNotFound && body.Hint != "":
		return nil, fault.Hint(fault.New(fault.Usage, "%w: %q", launcher.ErrUnknownWatch, watch), "%s", body.Hint)
	case code != http.StatusOK && body.Error != "":
		return nil, fault.New(fault.SourceDown, "the launcher at %s refuses: %s", c.base.Host, body.Error)
	case code != http.StatusOK || err != nil || body.Version == 0 || body.Watches == nil:
		return nil, fault.Hint(fault.New(fault.SourceDown, "%s answers %s, but not as a launcher does", c.base.Host, response.Status),
			"give the address that the launcher listens on")
	case body.Version != reportVersion:
		return nil, fault.Hint(fault.New(fault.SourceDown, "the launcher at %s reports in version %d", c.base.Host, body.Version),
			"use the same release of kafka-adapter as it does")
	}
	return &body.Report, nil
}
