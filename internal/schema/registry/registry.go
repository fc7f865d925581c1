// Package registry talks to a schema registry that has Confluent's API, and says
// of each failure what should follow it. Start with New.
package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
	"kafka-adapter/security"
)

// Timeout is how long a registry may take to answer.
const Timeout = 10 * time.Second

// ErrNotFound is the registry's own word that it lacks a subject, a version or a schema.
var ErrNotFound = errors.New("the registry does not have it")

// Client is safe for concurrent use.
type Client struct {
	nodes     []node
	transport *security.HTTPTransport
}

type node struct {
	name string // its URL without secrets
	api  *sr.Client
}

// New reads the settings' files. It does not connect.
func New(s commands.Registry) (*Client, error) {
	s.HTTP.Login.Names = security.HTTPNames{
		UserInfo: "basic.auth.user.info", TokenEndpoint: "bearer.auth.issuer.endpoint.url",
		Client: "bearer.auth.client.id and bearer.auth.client.secret", TrustStore: trustStore,
	}
	transport, err := security.LoadHTTP(s.HTTP)
	if err != nil {
		return nil, fmt.Errorf("the settings of the schema registry: %w", err)
	}
	setHeaders(transport, s)
	c := &Client{transport: transport}
	web := &http.Client{Transport: transport, Timeout: Timeout}
	for address := range strings.SplitSeq(string(s.URLs), ",") {
		u, err := url.Parse(address)
		if err != nil {
			return nil, fault.Refuse("-REGISTRY is not a URL", "write it as http://host:8081")
		}
		n := node{name: u.Scheme + "://" + u.Host + u.EscapedPath()}
		options := []sr.ClientOpt{sr.URLs(n.name), sr.HTTPClient(web), sr.UserAgent("kafka-adapter")}
		if u.User != nil { // the transport replaces this if it has a login of its own
			password, _ := u.User.Password()
			options = append(options, sr.BasicAuth(u.User.Username(), password))
		}
		n.api, err = sr.NewClient(options...)
		if err != nil {
			return nil, fault.Default(fault.Usage, err)
		}
		c.nodes = append(c.nodes, n)
	}
	return c, nil
}

const trustStore = "schema.registry.ssl.truststore.location"

func setHeaders(transport *security.HTTPTransport, s commands.Registry) {
	pool := cmp.Or(s.IdentityPool, transport.Extension("identityPoolId"))
	for name, value := range map[string]string{"Target-Sr-Cluster": s.Cluster, "Confluent-Identity-Pool-Id": pool} {
		if value != "" {
			transport.Header.Set(name, value)
		}
	}
	for line := range strings.Lines(string(s.Headers)) {
		name, value, _ := strings.Cut(line, ":")
		transport.Header.Set(name, strings.TrimSpace(value))
	}
}

// Close drops the connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// String returns the first URL, without secrets.
func (c *Client) String() string { return c.nodes[0].name }

// NamesContext reports whether the URL chooses a context, as http://host/contexts/.eu does.
func (c *Client) NamesContext() bool { return strings.Contains(c.nodes[0].name, "/contexts/") }

// Call puts a question to each URL in turn, until one answers it. The
// error is an outage, or it needs a person; what says what was asked.
func Call[T any](ctx context.Context, c *Client, what string, ask func(*sr.Client) (T, error)) (answer T, err error) {
	for _, n := range c.nodes {
		if answer, err = ask(n.api); err == nil || ctx.Err() != nil {
			return answer, cmp.Or(ctx.Err(), err)
		}
		if err = fmt.Errorf("%s in the registry %s: %w", what, n.name, classify(err)); fault.Classify(err) != fault.Wait {
			break
		}
	}
	return answer, err
}

// AllowLag asks until the registry has what is asked for, or until the deadline. A follower
// forwards a registration to its leader, but answers from its own copy, which lags.
func AllowLag[T any](ctx context.Context, deadline time.Time, ask func() (T, error)) (T, error) {
	for {
		answer, err := ask()
		if !errors.Is(err, ErrNotFound) || time.Now().After(deadline) {
			return answer, err
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}

// Subjects lists the subjects.
func (c *Client) Subjects(ctx context.Context) ([]string, error) {
	return Call(ctx, c, "the subjects", func(api *sr.Client) ([]string, error) { return api.Subjects(ctx) })
}

func passing(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

func classify(err error) error {
	person := func(fix, format string, args ...any) error {
		return fault.Hint(fault.Mark(fault.NeedsPerson, fmt.Errorf(format, args...)), "%s", fix)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return person("name its authority in "+trustStore, "%w", err)
	}
	reply, answered := errors.AsType[*sr.ResponseError](err)
	if !answered {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		if fault.Classify(err) == fault.NeedsPerson { // the login failed before the registry was asked
			return err
		}
		return fault.Hint(fault.Mark(fault.Wait, fmt.Errorf("no answer: %s", err.Error())), "%s", fault.HintOf(err))
	}
	switch status := reply.StatusCode; {
	case passing(status):
		return fault.Mark(fault.Wait, fmt.Errorf("it answers %d %s", status, http.StatusText(status)))
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return person("check basic.auth.user.info or bearer.auth.*, and the user's rights", "it refuses us: %d %s", status, http.StatusText(status))
	case status == http.StatusProxyAuthRequired:
		return person("a proxy that demands a login is not supported", "the proxy refuses us: %d %s", status, http.StatusText(status))
	case status == http.StatusNotFound && reply.ErrorCode/100 == status:
		return fault.Mark(fault.NeedsPerson, fmt.Errorf("%w (%.300s)", ErrNotFound, reply.Message))
	case status == http.StatusNotFound: // a wrong URL must not pass for an unknown id, which blames a message
		return person("check the URL's path", "it answers 404, and not as a registry does")
	}
	return person("", "it refuses: %.1000s", cmp.Or(reply.Message, http.StatusText(reply.StatusCode)))
}
