package check

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/protocol/metadata"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
)

// expiryNotice is how long before its end a certificate draws a warning.
const expiryNotice = 14 * 24 * time.Hour

// attempt is one try at a broker's address.
type attempt struct {
	addr     string
	progress wire.Progress
	conn     *wire.Conn
	err      error
}

// dialAll tries addresses side by side, so that silent ones cost one timeout in all.
func dialAll(ctx context.Context, config *wire.Config, addrs []string) []attempt {
	attempts := make([]attempt, len(addrs))
	var dials sync.WaitGroup
	for i, addr := range addrs {
		dials.Go(func() {
			a := &attempts[i]
			a.addr = addr
			a.conn, a.err = wire.DialNoting(ctx, config, addr, &a.progress)
		})
	}
	dials.Wait()
	return attempts
}

// checkSeeds goes through the steps with the first address of -SRV that takes
// a TCP connection. One login at a time, since several failures can lock an account.
func (c *checker) checkSeeds(ctx context.Context) *wire.Conn {
	seeds := c.cluster.Config().Seeds
	closed := c.probePorts(ctx, seeds)
	var open []string
	for i, seed := range seeds {
		if closed[i] == nil {
			open = append(open, seed)
		}
	}
	for i, seed := range seeds {
		if closed[i] != nil {
			c.noteClosed(seed, closed[i], len(open) > 0)
		}
	}
	for i, seed := range open {
		a := dialAll(ctx, c.config, []string{seed})[0]
		spare := i < len(open)-1 && !errors.Is(a.err, wire.ErrLogin)
		c.noteAttempt(ctx, a, spare)
		if a.err == nil || !spare {
			return a.conn
		}
	}
	return nil
}

// failure is a warning while another address may serve.
func failure(spare bool) Status {
	if spare {
		return Warning
	}
	return Failed
}

func (c *checker) noteClosed(addr string, err error, spare bool) {
	if _, unknown := errors.AsType[*net.DNSError](err); unknown {
		c.note(failure(spare), "address", addr, fault.Hint(err, "check the host name in -SRV, and this machine's DNS or VPN"))
		return
	}
	fix := "check the port in -SRV, and that the broker is running"
	if errors.Is(err, context.DeadlineExceeded) {
		fix = "check the address in -SRV, and that no firewall drops the connection"
	}
	c.note(failure(spare), "tcp", addr, fault.Hint(&wire.LinkError{Addr: addr, Err: err}, "%s", fix))
}

func (c *checker) noteAttempt(ctx context.Context, a attempt, spare bool) {
	progress := a.progress
	if progress.Remote == nil {
		c.noteClosed(a.addr, a.err, spare)
		return
	}
	c.pass("address", a.addr, "resolves to %s", progress.Remote.(*net.TCPAddr).IP)
	c.pass("tcp", a.addr, "connected")
	if !progress.Greeted {
		name, err := c.explainProtocol(ctx, a)
		c.note(failure(spare), name, a.addr, err)
		return
	}
	c.noteTLS(a.addr, progress)
	switch mechanism := c.config.Mechanism(); {
	case a.err != nil:
		c.note(failure(spare), "sasl", a.addr, a.err)
	case mechanism == "":
		c.pass("sasl", a.addr, "not used")
	default:
		detail := "logged in with " + mechanism
		if user := c.config.Credentials.User(); user != "" {
			detail += " as " + user
		}
		if progress.SessionLifetime > 0 {
			detail += fmt.Sprintf("; the session lasts %s and is renewed", progress.SessionLifetime.Round(time.Second))
		}
		c.pass("sasl", a.addr, "%s", detail)
	}
}

func (c *checker) noteTLS(addr string, progress wire.Progress) {
	if progress.TLS == nil {
		c.pass("tls", addr, "not used: the connection is not encrypted")
		return
	}
	broker := progress.TLS.PeerCertificates[0]
	c.pass("tls", addr, "%s, %s", tls.VersionName(progress.TLS.Version), tls.CipherSuiteName(progress.TLS.CipherSuite))
	c.noteCertificate(addr, "the broker's", broker)
	if progress.Presented != nil {
		c.noteCertificate(addr, "ours", progress.Presented)
	}
	if c.plan.connection.Security.SkipHostCheck {
		c.note(Warning, "certificate", addr, problem("the host name is not checked, so anyone with a certificate from that authority can pose as the broker",
			"remove the empty ssl.endpoint.identification.algorithm, if the certificate names the host"))
	}
}

func (c *checker) noteCertificate(addr, whose string, certificate *x509.Certificate) {
	detail := whose + ", " + wire.Validity(certificate)
	if time.Until(certificate.NotAfter) < expiryNotice {
		c.note(Warning, "certificate", addr, problem(detail, "have it renewed; a running watch takes up a replaced store"))
		return
	}
	c.pass("certificate", addr, "%s", detail)
}

// checkBrokers dials the addresses that the cluster advertises, which are the
// ones that messages go through. It reports whether all of them answer.
func (c *checker) checkBrokers(ctx context.Context, seed string, described *metadata.Response) bool {
	c.pass("cluster", "", "%s, with %s", described.ClusterID, suggest.Count(len(described.Brokers), "broker"))
	var addrs []string
	for _, broker := range described.Brokers {
		addrs = append(addrs, net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))))
	}
	slices.Sort(addrs)
	if i := slices.Index(addrs, seed); i >= 0 {
		c.pass("broker", seed, "reachable as advertised")
		addrs = slices.Delete(addrs, i, i+1)
	}
	reachable := true
	for _, a := range dialAll(ctx, c.config, addrs) {
		if a.err == nil {
			a.conn.Close()
			c.pass("broker", a.addr, "reachable as advertised")
			continue
		}
		reachable = false
		if a.progress.Remote == nil {
			a.err = fault.Hint(fmt.Errorf("the cluster advertises an address that cannot be reached: %w", a.err),
				"make that address reachable from here, or correct the broker's advertised.listeners")
		}
		c.fail("broker", a.addr, a.err)
	}
	return reachable
}

func list(items []string) string {
	return strings.Join(slices.Sorted(slices.Values(items)), ", ")
}
