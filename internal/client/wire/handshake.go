package wire

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"time"
)

// Progress tells how far a connection got, and what it learned on the way.
type Progress struct {
	Remote net.Addr             // nil until TCP is up
	TLS    *tls.ConnectionState // nil until the broker's certificate has passed
	// CertificateAsked is whether the broker asked for a client certificate; Presented is the one it got, if any.
	CertificateAsked bool
	Presented        *x509.Certificate
	Greeted          bool          // the broker has answered a Kafka request
	SessionLifetime  time.Duration // how long the login lasts (KIP-368); 0 for ever

	keyStore []tls.Certificate
}

// handshake does all that comes before the login.
func (c *Conn) handshake(ctx context.Context, progress *Progress) error {
	if err := c.sizeBuffers(); err != nil {
		return c.fail(ctx, err)
	}
	if err := c.startTLS(ctx, progress); err != nil {
		return err
	}
	c.reader = bufio.NewReader(c.stream)
	if err := c.learnVersions(ctx); err != nil {
		return c.explainGreeting(err, progress)
	}
	progress.Greeted = true
	return nil
}

func (c *Conn) sizeBuffers() error {
	tcp := c.tcp.(*net.TCPConn)
	if size := c.config.SendBuffer; size > 0 {
		if err := tcp.SetWriteBuffer(size); err != nil {
			return err
		}
	}
	if size := c.config.ReceiveBuffer; size > 0 {
		return tcp.SetReadBuffer(size)
	}
	return nil
}

func (c *Conn) startTLS(ctx context.Context, progress *Progress) error {
	if c.config.Credentials == nil {
		return nil
	}
	host, _, _ := net.SplitHostPort(c.addr) // it was just dialled
	config := c.config.Credentials.TLS(host)
	if config == nil {
		return nil
	}
	progress.keyStore, config.GetClientCertificate = config.Certificates, progress.chooseCertificate
	secured := tls.Client(c.tcp, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		return c.explainTLS(ctx, err, progress)
	}
	c.stream, progress.TLS = secured, new(secured.ConnectionState())
	return nil
}

// chooseCertificate chooses as crypto/tls would, and remembers the outcome:
// a broker that dislikes it says little, or just hangs up.
func (p *Progress) chooseCertificate(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	p.CertificateAsked = true
	for _, candidate := range p.keyStore {
		if request.SupportsCertificate(&candidate) == nil {
			p.Presented = candidate.Leaf
			return &candidate, nil
		}
	}
	return new(tls.Certificate), nil
}
