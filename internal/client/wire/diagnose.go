package wire

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
)

// The fixes for a listener whose protocol is not the one in -SP.
const (
	UseTLS   = "give -SP SSL or SASL_SSL, or use the plaintext listener's port"
	UseNoTLS = "use the TLS listener's port, or give -SP PLAINTEXT or SASL_PLAINTEXT"
	UseSASL  = "give -SP SASL_SSL or SASL_PLAINTEXT, with a login in -LCFL or sasl.jaas.config"
)

// explainGreeting explains a failure of the first request on a connection.
// Under TLS 1.3, this is also where a refused client certificate shows.
func (c *Conn) explainGreeting(err error, progress *Progress) error {
	garbled, isGarbled := errors.AsType[*garbledError](err)
	switch {
	case isGarbled && strings.HasPrefix(garbled.start, "\x15\x03"): // a TLS alert
		return fault.Hint(fmt.Errorf("%s expects TLS", c.addr), UseTLS)
	case isGarbled:
		return fault.Hint(fmt.Errorf("%s is not a Kafka broker: it answered %q", c.addr, garbled.start), "check the port in -SRV")
	case progress.CertificateAsked && (isAlert(err) || isUnreadable(err) || HungUp(err)):
		return c.explainClientCertificate(err, progress)
	case progress.TLS == nil && HungUp(err):
		return fault.Hint(err, "if this listener expects TLS, "+UseTLS)
	}
	return fault.Hint(err, "check that this is a Kafka port, and that -SP matches its listener")
}

// explainTLS explains a failed TLS handshake.
func (c *Conn) explainTLS(ctx context.Context, err error, progress *Progress) error {
	if failed, ok := errors.AsType[*tls.CertificateVerificationError](err); ok && len(failed.UnverifiedCertificates) > 0 {
		return c.explainBrokerCertificate(failed.Err, failed.UnverifiedCertificates)
	}
	if record, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fault.Hint(fmt.Errorf("%s does not speak TLS: it answered %q", c.addr, record.RecordHeader), UseNoTLS)
	}
	switch link := c.fail(ctx, err); {
	case progress.CertificateAsked && (isAlert(err) || HungUp(link)):
		return c.explainClientCertificate(link, progress)
	case isAlert(err):
		return fault.Hint(fmt.Errorf("%s refused the TLS handshake: %w", c.addr, errors.Unwrap(err)),
			"the broker must offer TLS 1.2 or 1.3 with an ECDHE suite; check ssl.enabled.protocols and ssl.cipher.suites on both sides")
	case HungUp(link) || ctx.Err() != nil:
		return fault.Hint(fmt.Errorf("%w during the TLS handshake", link), "if this listener does not use TLS, "+UseNoTLS)
	}
	return fmt.Errorf("%s: %w", c.addr, err)
}

// isAlert reports whether the other side gave a TLS alert, for which crypto/tls exports no type.
func isAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}

// isUnreadable reports whether we could not decrypt what the other side sent.
// That is how Kafka 2.8's refusal of a client certificate arrives under TLS 1.3.
func isUnreadable(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "local error" && strings.Contains(op.Err.Error(), "bad record MAC")
}

// HungUp reports whether the other side closed or reset a connection that was up.
func HungUp(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return (op.Op == "read" || op.Op == "write") && !op.Timeout() && !errors.Is(op, net.ErrClosed)
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// ExplainFirstContact adds the likely cause when a cluster's very first request
// fails: a SASL listener greets a client that does not log in, and then hangs up.
func (c *Config) ExplainFirstContact(err error) error {
	if fault.HintOf(err) != "" || !HungUp(err) || c.Mechanism() != "" {
		return err
	}
	return fault.Hint(err, "if this listener demands a login, "+UseSASL)
}

func (c *Conn) explainBrokerCertificate(err error, chain []*x509.Certificate) error {
	refuse := func(hint, format string, args ...any) error {
		return fault.Hint(fmt.Errorf("the certificate of %s %s", c.addr, fmt.Sprintf(format, args...)), "%s", hint)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return refuse("have it renewed, or set this machine's clock", "is not valid now: %s", Validity(invalid.Cert))
	}
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		return refuse("use a name that it holds, in -SRV and in the broker's advertised.listeners; "+
			"an empty ssl.endpoint.identification.algorithm skips this check",
			"is for %s, not for %s", namesOf(chain[0]), wrong.Host)
	}
	if strings.Contains(err.Error(), "insecure algorithm") { // it is only a hint within another error
		return refuse("have it issued again with SHA-256", "is signed with %s, which is no longer safe", chain[0].SignatureAlgorithm)
	}
	if errors.As(err, new(x509.UnknownAuthorityError)) || errors.As(err, new(x509.SystemRootsError)) {
		return refuse("give a trust store that holds this authority with -TSL (ssl.truststore.location)",
			"is signed by an unknown authority, %q", chain[len(chain)-1].Issuer)
	}
	return refuse("ask the cluster's owners about it", "is not acceptable: %v", err)
}

func namesOf(certificate *x509.Certificate) string {
	names := slices.Clone(certificate.DNSNames)
	if len(names) == 0 {
		names = append(names, "CN="+certificate.Subject.CommonName)
	}
	for _, address := range certificate.IPAddresses {
		names = append(names, address.String())
	}
	return strings.Join(names, ", ")
}

// Validity names a certificate, and says when it ends or why it is not valid now.
func Validity(certificate *x509.Certificate) string {
	verb, at := "expires", certificate.NotAfter
	if now := time.Now(); now.After(at) {
		verb = "expired"
	} else if now.Before(certificate.NotBefore) {
		verb, at = "starts", certificate.NotBefore
	}
	return fmt.Sprintf("%s %s on %s", certificate.Subject, verb, at.UTC().Format("2006-01-02 at 15:04 UTC"))
}

// explainClientCertificate explains a connection that ended after the broker asked
// for a certificate. Only an alert is sure to be a refusal; a hang-up stays worth another try.
func (c *Conn) explainClientCertificate(err error, progress *Progress) error {
	problem, hint := progress.certificateProblem()
	if op, ok := errors.AsType[*net.OpError](err); ok && isAlert(op) {
		return fault.Hint(fmt.Errorf("%s refused the connection (%w): %s", c.addr, op.Err, problem), "%s", hint)
	}
	return fault.Hint(fmt.Errorf("%w: %s", err, problem), "%s", hint)
}

func (p *Progress) certificateProblem() (problem, hint string) {
	sent, now := p.Presented, time.Now()
	switch {
	case len(p.keyStore) == 0:
		return "it asked for a client certificate, and none is set", "give a key store with -KSL and -KSP (ssl.keystore.location)"
	case sent == nil:
		return fmt.Sprintf("it asked for a client certificate, but does not list the authority of ours, %q", p.keyStore[0].Leaf.Issuer),
			"use a certificate from an authority that the broker trusts, and keep its whole chain in the key store (-KSL)"
	case now.After(sent.NotAfter) || now.Before(sent.NotBefore):
		return "the client certificate " + Validity(sent), "put a valid one in the key store (-KSL)"
	default:
		return fmt.Sprintf("it was given the client certificate %s", sent.Subject),
			"if this lasts, check that the broker trusts its authority, and that it may be used by a client (clientAuth)"
	}
}

// noteOutdated tells of a rotated file that could not be used, which may be why a connection failed.
func (c *Conn) noteOutdated(err error) error {
	if c.config.Credentials == nil {
		return err
	}
	outdated := c.config.Credentials.Outdated()
	if outdated == nil {
		return err
	}
	c.config.Trace.Warn("a changed file cannot be used, so its earlier content is", "error", outdated)
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (a changed file could not be used: %s)", err, outdated.Error())
}
