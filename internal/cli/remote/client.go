// Package remote calls a running launcher, for status, pause, skip and the like.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher/control"
)

const (
	callTimeout = 10 * time.Second
	maxAnswer   = 64 << 20
)

// Client calls a launcher's control.Server. Each call takes at most 10 s.
type Client struct {
	base  *url.URL
	token string
	http  *http.Client
}

// NewClient returns a client for the launcher at an address as in its listen,
// or at a URL if a reverse proxy stands before it. With no token file, the token
// is the environment's, or else the one that this user's launcher at that address has made.
func NewClient(address, tokenFile string) (*Client, error) {
	token, err := readToken(tokenFile)
	if err != nil {
		return nil, err
	}
	base, ok := baseURL(address)
	if !ok { // not quoted, since a URL may hold a password
		return nil, fault.Refuse("the launcher's address is not valid",
			"write HOST:PORT, such as 127.0.0.1:5015, or an http or https URL without a user or a query")
	}
	if token == "" {
		if own, address := controlapi.FindToken(base.Host); own != "" {
			token, base.Host = own, address
		}
	}
	// The token goes to this address alone: through no proxy, and after no redirect.
	client := &http.Client{
		Timeout:       callTimeout,
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Client{base: base, token: token, http: client}, controlapi.CheckToken(token)
}

func baseURL(address string) (*url.URL, bool) {
	if !strings.Contains(address, "://") {
		host, ok := controlapi.HostAndPort(address)
		if strings.HasPrefix(host, ":") {
			host = "127.0.0.1" + host
		}
		return &url.URL{Scheme: "http", Host: host}, ok
	}
	base, err := url.Parse(strings.TrimSpace(address))
	return base, err == nil && (base.Scheme == "http" || base.Scheme == "https") && base.Host != "" && base.User == nil && base.RawQuery == ""
}

// Status returns the launcher's condition.
func (c *Client) Status(ctx context.Context) (*control.Report, error) {
	return c.call(ctx, http.MethodGet, "status", "")
}

// Link returns the address of the status page, with the token that signs in there.
func (c *Client) Link(ctx context.Context) (string, error) {
	report, err := c.Status(ctx)
	if err != nil {
		return "", err
	}
	if report.Limited {
		return "", c.tokenRefused()
	}
	return strings.TrimSuffix(c.base.String(), "/") + "/#" + url.Values{"token": {c.token}}.Encode(), nil
}

func (c *Client) tokenRefused() error {
	return fault.Hint(fault.New(fault.SourceDown, "the launcher at %s refuses: the token is missing or wrong", c.base.Host),
		"put its token in %s, or name a file that holds it with --token-file; if it was given none, call it without either as the user that runs it", tokenVariable)
}

// Change is what a launcher can be asked to do with a watch.
type Change string

// The changes, as their routes name them.
const (
	Pause  Change = "pause"
	Resume Change = "resume"
	// RunNow runs a watch with a schedule out of turn.
	RunNow Change = "run-now"
)

// Apply changes the named watch, or with nil every watch, and returns the names of those that it changed.
func (c *Client) Apply(ctx context.Context, change Change, watch *string) ([]string, error) {
	var chosen string
	if watch != nil {
		// A shell variable that was never set must not come to mean every watch.
		chosen = *watch
		if chosen == "" {
			return nil, fault.Refuse("the watch's name is empty", "leave it out to mean every watch")
		}
	}
	report, err := c.call(ctx, http.MethodPost, string(change), chosen)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, w := range report.Watches {
		if chosen == "" || chosen == w.Name {
			names = append(names, w.Name)
		}
	}
	return names, nil
}

// Act asks about a blocked message, or for a reload.
func (c *Client) Act(ctx context.Context, method, route string, query url.Values) (controlapi.Outcome, error) {
	body, err := c.exchange(ctx, method, route, query)
	if err != nil {
		return controlapi.Outcome{}, err
	}
	return body.Outcome, nil
}

func (c *Client) call(ctx context.Context, method, route, watch string) (*control.Report, error) {
	query := url.Values{}
	if watch != "" {
		query.Set("watch", watch)
	}
	body, err := c.exchange(ctx, method, route, query)
	if err != nil {
		return nil, err
	}
	return &body.Report, nil
}

// reply is any of a launcher's answers.
type reply struct {
	control.Report
	controlapi.Outcome
	controlapi.Refusal
}

func (c *Client) exchange(ctx context.Context, method, route string, query url.Values) (*reply, error) {
	target := c.base.JoinPath(route)
	target.RawQuery = query.Encode()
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
	return c.read(response)
}

func (c *Client) read(response *http.Response) (*reply, error) {
	var body reply
	err := json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&body)
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized:
		return nil, c.tokenRefused()
	case (code == http.StatusNotFound || code == http.StatusBadRequest) && body.Hint != "":
		return nil, fault.Refuse(body.Error, body.Hint)
	case code != http.StatusOK && body.Error != "":
		return nil, fault.Hint(fault.New(fault.SourceDown, "the launcher at %s refuses: %s", c.base.Host, body.Error), "%s", body.Hint)
	case code == http.StatusOK && err == nil && body.Result != "":
	case code != http.StatusOK || err != nil || body.Version == 0 || body.Watches == nil:
		return nil, fault.Hint(fault.New(fault.SourceDown, "%s answers %s, but not as a launcher does", c.base.Host, response.Status),
			"give the address that the launcher listens on")
	case body.Version != controlapi.Version:
		return nil, fault.Hint(fault.New(fault.SourceDown, "the launcher at %s reports in version %d", c.base.Host, body.Version),
			"use the same release of kafka-adapter as it does")
	}
	return &body, nil
}
