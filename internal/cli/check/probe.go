package check

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// A listener that is spoken to in the wrong protocol just hangs up. The probes
// find out what it does speak. None of them sends a secret.

const probeTimeout = 3 * time.Second

// probePorts returns, for each address, why it takes no TCP connection, or nil.
func (c *checker) probePorts(ctx context.Context, addrs []string) []error {
	ctx, cancel := context.WithTimeout(ctx, c.config.ConnectTimeout)
	defer cancel()
	closed := make([]error, len(addrs))
	var probes sync.WaitGroup
	for i, addr := range addrs {
		probes.Go(func() {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
			closed[i] = err
			if err == nil {
				_ = conn.Close() // nothing was sent
			}
		})
	}
	probes.Wait()
	return closed
}

// explainProtocol names the step at which a connection failed before the broker's first answer.
func (c *checker) explainProtocol(ctx context.Context, a attempt) (step string, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if !c.plan.connection.Security.Protocol.UsesTLS() {
		if fault.HintOf(a.err) == wire.UseTLS || wire.HungUp(a.err) && speaksTLS(ctx, a.addr) {
			return "tls", problem(a.addr+" expects TLS", wire.UseTLS)
		}
		return "kafka", a.err
	}
	if a.progress.TLS != nil && !a.progress.CertificateAsked {
		c.noteTLS(a.addr, a.progress)
		return "kafka", a.err
	}
	if wire.HungUp(a.err) && !a.progress.CertificateAsked && c.speaksPlaintext(ctx, a.addr) {
		return "tls", problem(a.addr+" speaks Kafka without TLS", wire.UseNoTLS)
	}
	return "tls", a.err
}

func speaksTLS(ctx context.Context, addr string) bool {
	conn, err := new(tls.Dialer).DialContext(ctx, "tcp", addr)
	if err == nil {
		_ = conn.Close() // nothing was sent
	}
	return err == nil || errors.As(err, new(*tls.CertificateVerificationError))
}

func (c *checker) speaksPlaintext(ctx context.Context, addr string) bool {
	bare := *c.config
	bare.Credentials = nil
	conn, err := wire.Dial(ctx, &bare, addr)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// explainHangUp asks a listener that hung up on a client without SASL for its mechanisms.
func (c *checker) explainHangUp(ctx context.Context, addr string, cause error) error {
	if c.config.Mechanism() != "" || !wire.HungUp(cause) {
		return cause
	}
	conn, err := wire.Dial(ctx, c.config, addr)
	if err != nil {
		return cause
	}
	defer conn.Close()
	offer, err := wire.Ask[*saslhandshake.Response](ctx, conn, &saslhandshake.Request{Mechanism: "NONE"})
	if err != nil || kafka.Error(offer.ErrorCode) != kafka.UnsupportedSASLMechanism {
		return cause
	}
	return problem(fmt.Sprintf("%s demands a login; it has %s", addr, list(offer.Mechanisms)), wire.UseSASL)
}
