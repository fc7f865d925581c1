package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"
	"github.com/segmentio/kafka-go/sasl"

	"kafka-adapter/internal/fault"
)

// ErrLogin marks a login that was refused. It is never tried on another
// broker, since repeated failures can lock an account.
var ErrLogin = fault.Sentinel(fault.NeedsPerson, "login refused")

// Mechanism returns the name of the SASL mechanism, or "" without SASL.
func (c *Config) Mechanism() string {
	if c.Credentials == nil {
		return ""
	}
	if mechanism := c.Credentials.SASL(); mechanism != nil {
		return mechanism.Name()
	}
	return ""
}

// renewSession logs in again before the broker's session runs out (KIP-368). The
// broker expects nothing else during the exchange, so replies are awaited first.
func (c *Conn) renewSession(ctx context.Context) error {
	if c.reauthAt.IsZero() || time.Now().Before(c.reauthAt) {
		return nil
	}
	c.unanswered.Wait()
	_, err := c.authenticate(ctx, c.config.ConnectTimeout)
	if err == nil {
		return nil
	}
	c.Close()
	if IsLink(err) {
		return err
	}
	// A broker also refuses a change of user, or two logins within a second.
	// A new connection has neither fault, and its verdict is final.
	return c.asLinkError(err)
}

// asLinkError makes an error worth another try, and keeps its text and its hint.
func (c *Conn) asLinkError(err error) error {
	link := &LinkError{Addr: c.addr, Err: errors.New(strings.TrimPrefix(err.Error(), c.addr+": "))}
	if hint := fault.HintOf(err); hint != "" {
		return fault.Hint(link, "%s", hint)
	}
	return link
}

// authenticate returns the session's lifetime, or 0 if it has no end. The
// timeout is for the broker: an issuer of tokens has timeouts of its own.
func (c *Conn) authenticate(ctx context.Context, timeout time.Duration) (time.Duration, error) {
	if c.config.Credentials == nil {
		return 0, nil
	}
	mechanism := c.config.Credentials.SASL()
	if mechanism == nil {
		return 0, nil
	}
	if slow, ok := mechanism.(interface{ Prepare(context.Context) error }); ok {
		if err := slow.Prepare(ctx); err != nil {
			return 0, c.explainMechanism(ctx, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	started := time.Now()
	if err := c.saslHandshake(ctx, mechanism.Name()); err != nil {
		return 0, err
	}
	lifetime, err := c.saslAuthenticate(ctx, mechanism)
	if err != nil {
		return 0, err
	}
	c.reauthAt = time.Time{}
	if lifetime > 0 {
		c.reauthAt = started.Add(lifetime / 10 * 8)
	}
	c.config.Trace.Info("logged in", "broker", c.addr, "mechanism", mechanism.Name(), "session", lifetime)
	return lifetime, nil
}

func (c *Conn) saslHandshake(ctx context.Context, mechanism string) error {
	offer, err := exchange[*saslhandshake.Response](ctx, c, &saslhandshake.Request{Mechanism: mechanism})
	if err != nil {
		return err
	}
	switch kafka.Error(offer.ErrorCode) {
	case 0:
		return nil
	case kafka.UnsupportedSASLMechanism:
		slices.Sort(offer.Mechanisms)
		return fault.Hint(c.loginError("the broker lacks %s; it has %s", mechanism, strings.Join(offer.Mechanisms, ", ")),
			"choose one of those with -SM (sasl.mechanism)")
	case kafka.IllegalSASLState:
		return fault.Hint(c.loginError("this listener does not use SASL"), "use the SASL listener's port, or give -SP SSL or PLAINTEXT")
	default:
		return c.loginError("%w", Code(offer.ErrorCode))
	}
}

func (c *Conn) loginError(format string, args ...any) error {
	return fmt.Errorf("%s: %w: %w", c.addr, ErrLogin, fmt.Errorf(format, args...))
}

// saslAuthenticate runs the mechanism to its end and returns the session's lifetime.
func (c *Conn) saslAuthenticate(ctx context.Context, mechanism sasl.Mechanism) (time.Duration, error) {
	host, portText, _ := net.SplitHostPort(c.addr) // it was just dialled
	port, _ := strconv.Atoi(portText)
	ctx = sasl.WithMetadata(ctx, &sasl.Metadata{Host: host, Port: port})
	state, token, err := mechanism.Start(ctx)
	for err == nil {
		var reply *saslauthenticate.Response
		reply, err = exchange[*saslauthenticate.Response](ctx, c, &saslauthenticate.Request{AuthBytes: token})
		if HungUp(err) { // how some brokers refuse, and how any goes down
			return 0, fault.Hint(fmt.Errorf("%w during the login", err), "if this lasts, %s", loginFix(mechanism.Name()))
		}
		if err != nil {
			return 0, err
		}
		if reply.ErrorCode != 0 {
			return 0, c.explainLogin(mechanism.Name(), reply)
		}
		var done bool
		if done, token, err = state.Next(ctx, reply.AuthBytes); done && err == nil {
			// Capped, because a token that never expires would overflow a Duration.
			const longest = 365 * 24 * time.Hour
			return time.Duration(min(reply.SessionLifetimeMs, longest.Milliseconds())) * time.Millisecond, nil
		}
	}
	return 0, c.explainMechanism(ctx, err)
}

// explainMechanism sorts a failure on our side: an issuer of tokens or tickets that is down may come back.
func (c *Conn) explainMechanism(ctx context.Context, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return c.fail(ctx, err)
	case fault.Classify(err) == fault.Wait:
		return c.asLinkError(err)
	default:
		return c.loginError("%w", err)
	}
}

func (c *Conn) explainLogin(mechanism string, reply *saslauthenticate.Response) error {
	who := mechanism
	if user := c.config.Credentials.User(); user != "" {
		who += fmt.Sprintf(" as %q", user)
	}
	reason := cmp.Or(reply.ErrorMessage, Code(reply.ErrorCode).Error())
	return fault.Hint(c.loginError("%s: %s", who, reason), "%s", loginFix(mechanism))
}

func loginFix(mechanism string) string {
	switch mechanism {
	case "GSSAPI":
		return "check that both clocks are right, and that the broker's keytab has the service's current key"
	case "OAUTHBEARER":
		return "check the token's issuer, audience, scope and extensions against what the cluster expects"
	case "AWS_MSK_IAM":
		return "check that the IAM policy allows kafka-cluster:Connect on this cluster, and this machine's clock"
	case "PLAIN":
		return "check the user name and the password"
	default:
		return "check the user name and the password, and -SM: SCRAM-SHA-256 and SCRAM-SHA-512 have separate passwords"
	}
}
