// Package faultproxy stands between Kafka clients and plaintext brokers, and
// breaks what a test tells it to. It replaces every broker address in a reply
// with one of its own, so clients stay behind it and the brokers need no
// setting: any number of proxies can share one cluster.
package faultproxy

import (
	"errors"
	"net"
	"strings"
	"sync"

	"kafka-adapter/internal/test/kafkatest/ports"
)

// Proxy is safe for concurrent use.
type Proxy struct {
	bootstrap string
	running   sync.WaitGroup

	mu       sync.Mutex
	routes   map[string]*route // by the broker's address
	links    map[*link]struct{}
	faults   []*Fault
	refusing bool
	closed   bool
}

// route is the proxy's stand-in for one broker.
type route struct {
	broker   string
	addr     string
	listener net.Listener
}

// Start returns a proxy for the brokers, whose addresses are separated by commas.
func Start(brokers string) (*Proxy, error) {
	p := &Proxy{routes: map[string]*route{}, links: map[*link]struct{}{}}
	var addrs []string
	for broker := range strings.SplitSeq(brokers, ",") {
		addr, err := p.standIn(broker)
		if err != nil {
			p.Close()
			return nil, err
		}
		addrs = append(addrs, addr)
	}
	p.bootstrap = strings.Join(addrs, ",")
	return p, nil
}

// Addr returns the addresses that clients use in place of those given to Start.
func (p *Proxy) Addr() string { return p.bootstrap }

// Cut closes every open connection. New ones are still accepted.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cutLocked()
}

// Refuse cuts every connection and closes the ports, as if the brokers were down, until Accept.
func (p *Proxy) Refuse() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusing = true
	for _, r := range p.routes {
		r.listener.Close()
	}
	p.cutLocked()
}

// Accept opens the same ports again after Refuse.
func (p *Proxy) Accept() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.refusing || p.closed {
		return nil
	}
	p.refusing = false
	for _, r := range p.routes {
		listener, listenErr := net.Listen("tcp", r.addr)
		err = errors.Join(err, listenErr)
		if listenErr == nil {
			p.serveLocked(r, listener)
		}
	}
	return err
}

// Silence holds all traffic in both directions, on new connections too, as a
// network that has stopped would. Removing the fault delivers what was held.
func (p *Proxy) Silence() *Fault {
	return p.Inject(Rule{Times: Always, Request: Hold, Reply: Hold, inFlight: true})
}

// Close stops the proxy and waits for its goroutines.
func (p *Proxy) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.Refuse()
	p.running.Wait()
}

func (p *Proxy) cutLocked() {
	for l := range p.links {
		l.cut()
	}
}

// standIn returns the proxy's address for a broker, and opens it on first use.
func (p *Proxy) standIn(broker string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r, ok := p.routes[broker]; ok {
		return r.addr, nil
	}
	if p.refusing {
		return "", net.ErrClosed
	}
	listener, err := ports.Listen()
	if err != nil {
		return "", err
	}
	r := &route{broker: broker, addr: listener.Addr().String()}
	p.routes[broker] = r
	p.serveLocked(r, listener)
	return r.addr, nil
}

func (p *Proxy) serveLocked(r *route, listener net.Listener) {
	r.listener = listener
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.running.Go(func() { p.connect(client, r.broker) })
		}
	})
}

func (p *Proxy) connect(client net.Conn, addr string) {
	defer client.Close()
	broker, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer broker.Close()
	l := newLink(p, client, broker)

	p.mu.Lock()
	refusing := p.refusing
	p.links[l] = struct{}{}
	p.mu.Unlock()
	if !refusing {
		l.run()
	}
	p.mu.Lock()
	delete(p.links, l)
	p.mu.Unlock()
}
