package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"
	"github.com/segmentio/kafka-go/sasl"
)

// ErrLogin marks a login that the broker refused. It is never tried on another
// broker, since repeated failures can lock an account.
var ErrLogin = errors.New("login refused")

// renewSession logs in again before the broker's session runs out. The broker
// expects nothing else during the exchange, so replies are awaited first.
func (c *Conn) renewSession(ctx context.Context) error {
	if c.reauthAt.IsZero() || time.Now().Before(c.reauthAt) {
		return nil
	}
	c.unanswered.Wait()
	err := c.authenticate(ctx)
	if err != nil {
		c.Close()
	}
	return err
}

func (c *Conn) authenticate(ctx context.Context) error {
	if c.config.Credentials == nil {
		return nil
	}
	mechanism, err := c.config.Credentials.SASL()
	if err != nil || mechanism == nil {
		return err
	}
	started := time.Now()
	offer, err := exchange[*saslhandshake.Response](ctx, c, &saslhandshake.Request{Mechanism: mechanism.Name()})
	if err != nil {
		return err
	}
	if err := Code(offer.ErrorCode); err != nil {
		return fmt.Errorf("%s: %w: %w; it has %s", c.addr, ErrLogin, err, strings.Join(offer.Mechanisms, ", "))
	}
	lifetime, err := c.converse(ctx, mechanism)
	c.reauthAt = time.Time{}
	if lifetime > 0 {
		c.reauthAt = started.Add(lifetime * 8 / 10)
	}
	return err
}

// converse runs the mechanism to its end and returns the session's lifetime.
func (c *Conn) converse(ctx context.Context, mechanism sasl.Mechanism) (time.Duration, error) {
	host, portText, _ := net.SplitHostPort(c.addr) // it was just dialled
	port, _ := strconv.Atoi(portText)
	ctx = sasl.WithMetadata(ctx, &sasl.Metadata{Host: host, Port: port})
	state, token, err := mechanism.Start(ctx)
	for err == nil {
		var reply *saslauthenticate.Response
		reply, err = exchange[*saslauthenticate.Response](ctx, c, &saslauthenticate.Request{AuthBytes: token})
		if err != nil {
			return 0, err
		}
		if err := DetailedCode(reply.ErrorCode, &reply.ErrorMessage); err != nil {
			return 0, fmt.Errorf("%s: %w: %w", c.addr, ErrLogin, err)
		}
		var done bool
		if done, token, err = state.Next(ctx, reply.AuthBytes); done && err == nil {
			return time.Duration(reply.SessionLifetimeMs) * time.Millisecond, nil
		}
	}
	return 0, fmt.Errorf("%s: %s: %w", c.addr, mechanism.Name(), err)
}
