package wire

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
)

// Dial connects to a broker and logs in, all within the connect timeout.
func Dial(ctx context.Context, config *Config, addr string) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout)
	defer cancel()
	tcp, err := (&net.Dialer{}).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, linkError(ctx, addr, err)
	}
	c := &Conn{addr: addr, config: config, tcp: tcp, stream: tcp}
	if err := c.handshake(ctx); err != nil {
		c.Close()
		return nil, err
	}
	config.Trace.Info("connected", "broker", addr)
	return c, nil
}

func (c *Conn) handshake(ctx context.Context) error {
	if err := c.sizeBuffers(); err != nil {
		return c.fail(ctx, err)
	}
	if err := c.startTLS(ctx); err != nil {
		return err
	}
	c.reader = bufio.NewReader(c.stream)
	if err := c.learnVersions(ctx); err != nil {
		return c.explainGreeting(err)
	}
	return c.authenticate(ctx)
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

func (c *Conn) startTLS(ctx context.Context) error {
	if c.config.Credentials == nil {
		return nil
	}
	host, _, _ := net.SplitHostPort(c.addr) // it was just dialled
	config, err := c.config.Credentials.TLS(host)
	if err != nil || config == nil {
		return err
	}
	secured := tls.Client(c.tcp, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		return c.explainTLS(ctx, err)
	}
	c.stream = secured
	return nil
}
