package wire

import (
	"context"
	"net"
	"time"
)

// addressHeadStart is how long one address of a name has before the next is tried beside it.
const addressHeadStart = 500 * time.Millisecond

// Dial connects to a broker and logs in, all within the connect timeout, apart from the wait for an OAuth token.
func Dial(ctx context.Context, config *Config, addr string) (*Conn, error) {
	return DialNoting(ctx, config, addr, new(Progress))
}

// DialNoting is Dial, and fills in progress as it goes.
func DialNoting(ctx context.Context, config *Config, addr string, progress *Progress) (*Conn, error) {
	deadline := time.Now().Add(config.ConnectTimeout)
	connecting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	endpoints, err := resolve(connecting, addr)
	if err != nil {
		return nil, linkError(connecting, addr, err)
	}
	got := greetAny(connecting, config, addr, endpoints)
	c, err := got.conn, got.err
	*progress = got.progress
	if c == nil {
		return nil, err
	}
	if err == nil {
		progress.SessionLifetime, err = c.authenticate(ctx, time.Until(deadline))
	}
	if err := c.noteOutdated(err); err != nil {
		c.Close()
		return nil, err
	}
	config.Trace.Info("connected", "broker", addr)
	return c, nil
}

// resolve returns every ip:port that a host:port stands for.
func resolve(ctx context.Context, addr string) ([]string, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil || host == "" { // no host means this machine
		return []string{addr}, err
	}
	endpoints, err := net.DefaultResolver.LookupHost(ctx, host)
	for i, ip := range endpoints {
		endpoints[i] = net.JoinHostPort(ip, port)
	}
	return endpoints, err
}

// greeting is how far one address of a name got before the login.
type greeting struct {
	conn     *Conn // nil if TCP failed; closed if anything else did
	progress Progress
	err      error
}

// greetAny returns the first endpoint that answers as a broker, or else the
// failure that says most. A TCP connection is not enough (KIP-302): a proxy
// with no broker behind it accepts one too, and so does a frozen broker. The
// login is left to the caller, so that a wrong password is sent only once.
func greetAny(ctx context.Context, config *Config, addr string, endpoints []string) greeting {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	greetings := make(chan greeting)
	var best greeting
	for pending := 0; pending > 0 || len(endpoints) > 0; {
		if len(endpoints) > 0 {
			go func(endpoint string) { greetings <- greet(ctx, config, addr, endpoint) }(endpoints[0])
			endpoints = endpoints[1:]
			pending++
		}
		select {
		case <-time.After(addressHeadStart):
		case got := <-greetings:
			pending--
			switch {
			case got.rank() > best.rank():
				best = got
			case got.conn != nil:
				got.conn.Close()
			}
			if best.progress.Greeted {
				cancel()
				endpoints = nil
			}
		}
	}
	return best
}

// rank orders greetings by how far they got.
func (g *greeting) rank() int {
	switch {
	case g.progress.Greeted:
		return 3
	case g.conn != nil:
		return 2
	case g.err != nil:
		return 1
	}
	return 0
}

func greet(ctx context.Context, config *Config, addr, endpoint string) (got greeting) {
	tcp, err := (&net.Dialer{}).DialContext(ctx, "tcp", endpoint)
	if err != nil {
		return greeting{err: linkError(ctx, addr, err)}
	}
	got.progress.Remote = tcp.RemoteAddr()
	got.conn = &Conn{addr: addr, config: config, tcp: tcp, stream: tcp}
	if got.err = got.conn.handshake(ctx, &got.progress); got.err != nil {
		got.conn.Close()
	}
	return got
}
