package faultproxy

import (
	"io"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxPipelined bounds the requests on a connection that await replies.
const maxPipelined = 1024

// link is a client's connection and the one that the proxy opened for it.
type link struct {
	proxy          *Proxy
	client, broker net.Conn
	pending        chan *exchange // in the order in which replies are due
	replies        chan []byte
	broken         chan struct{}
	cut            func()
}

// exchange is a request that awaits its reply.
type exchange struct {
	request     kmsg.Request
	correlation uint32
	faults      []*Fault
	answer      kmsg.Response // set when a rule replies in the broker's place
}

func newLink(p *Proxy, client, broker net.Conn) *link {
	l := &link{
		proxy: p, client: client, broker: broker,
		pending: make(chan *exchange, maxPipelined),
		replies: make(chan []byte),
		broken:  make(chan struct{}),
	}
	l.cut = sync.OnceFunc(func() {
		close(l.broken)
		client.Close()
		broker.Close()
	})
	return l
}

func (l *link) run() {
	var running sync.WaitGroup
	running.Go(l.forwardRequests)
	running.Go(l.readReplies)
	l.forwardReplies()
	l.cut()
	running.Wait()
}

func (l *link) forwardRequests() {
	defer close(l.pending)
	for {
		frame, err := readFrame(l.client)
		if err != nil {
			return
		}
		e, err := parseRequest(frame)
		if err != nil {
			l.cut()
			return
		}
		if !l.forwardRequest(e, frame) {
			_, _ = io.Copy(io.Discard, l.client) // silent until the client gives up or the link is cut
			return
		}
	}
}

func (l *link) forwardRequest(e *exchange, frame []byte) (goOn bool) {
	e.faults = l.proxy.match(e.request)
	for _, f := range e.faults {
		if !f.rule.awaitsReply() {
			f.count()
		}
		if !l.apply(f, f.rule.Request) {
			return false
		}
		if f.rule.Answer != nil && e.answer == nil {
			e.answer = f.rule.Answer(e.request)
		}
	}
	if expectsReply(e.request) {
		select {
		case l.pending <- e:
		case <-l.broken:
			return false
		}
	}
	if e.answer != nil {
		return true
	}
	_, err := l.broker.Write(frame)
	return err == nil
}

func (l *link) readReplies() {
	defer close(l.replies)
	for {
		frame, err := readFrame(l.broker)
		if err != nil {
			return
		}
		select {
		case l.replies <- frame:
		case <-l.broken:
			return
		}
	}
}

// forwardReplies returns when the broker has closed, or the client has and nothing is pending.
func (l *link) forwardReplies() {
	var early []byte // a reply that was seen before its exchange
	silent := false
	for {
		e, open := l.nextExchange(&early)
		if !open {
			return
		}
		frame := early
		if e.answer != nil {
			frame = encodeReply(e.correlation, e.answer)
		} else {
			early = nil
			if frame == nil {
				if frame, open = <-l.replies; !open {
					return
				}
			}
		}
		silent = silent || !l.forwardReply(e, frame)
	}
}

// nextExchange also watches the broker, so that its closing an idle connection reaches the client.
func (l *link) nextExchange(early *[]byte) (e *exchange, open bool) {
	if *early == nil {
		select {
		case e, open = <-l.pending:
			return e, open
		case *early, open = <-l.replies:
			if !open {
				return nil, false
			}
		}
	}
	e, open = <-l.pending
	return e, open
}

func (l *link) forwardReply(e *exchange, frame []byte) (goOn bool) {
	if e.answer == nil {
		var err error
		if frame, err = l.proxy.rewrite(e, frame); err != nil {
			l.cut()
			return false
		}
	}
	for _, f := range l.proxy.withInFlight(e.faults) {
		if f.rule.awaitsReply() {
			f.count()
		}
		if !l.apply(f, f.rule.Reply) {
			return false
		}
	}
	// A failure must not cut the link: a request may be held, to be delivered late.
	_, _ = l.client.Write(frame)
	return true
}

// apply carries out an action, and reports whether the frame is still to be delivered.
func (l *link) apply(f *Fault, action Action) bool {
	var delay <-chan time.Time
	switch action {
	case Pass:
		return true
	case Drop:
		l.cut()
		return false
	case Swallow:
		return false
	case Delay:
		delay = time.After(f.rule.Delay)
	}
	select {
	case <-l.broken:
		return false
	case <-delay:
	case <-f.removed:
	}
	return true
}
