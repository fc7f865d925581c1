package acceptance

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kafka-adapter/internal/test/kafkatest"
)

// flow is a PUT and a group's GET that stream through one topic while a test breaks things.
type flow struct {
	t              *testing.T
	broker         *kafkatest.Broker
	topic, group   string
	writer, reader *process
	sent           atomic.Int64
	stopSending    func()
}

func startFlow(t *testing.T, b *kafkatest.Broker, topic string) *flow {
	t.Helper()
	// Quick to give up on a connection, and slow to give up on a broker, whose restart a busy machine drags out.
	const timeouts = " -AP request.timeout.ms=3000 default.api.timeout.ms=600000"
	f := &flow{t: t, broker: b, topic: topic, group: b.Name(t)}
	f.writer = start(t, b, "put", "lines", "-TP "+topic+timeouts+" delivery.timeout.ms=600000")
	f.reader = start(t, b, "get", "json", "-TP "+topic+" -GID "+f.group+" -AOR earliest -QTY S"+timeouts)

	stop, stopped := make(chan struct{}), make(chan struct{})
	f.stopSending = sync.OnceFunc(func() { close(stop); <-stopped })
	t.Cleanup(func() { f.writer.kill(); f.stopSending() })
	go func() {
		defer close(stopped)
		for tick := time.Tick(10 * time.Millisecond); !isClosed(stop); <-tick {
			f.writer.send(lines(numbered(int(f.sent.Load()), 5)))
			f.sent.Add(5)
		}
	}()
	f.awaitProgress()
	return f
}

// awaitProgress waits until messages that were sent after this call have been read.
func (f *flow) awaitProgress() {
	f.t.Helper()
	goal := int(f.sent.Load()) + 50
	f.reader.await("the flow", func() bool {
		if isClosed(f.writer.exited) {
			f.t.Fatalf("PUT ended with %v", f.writer.cmd.ProcessState)
		}
		return f.reader.stdout.Lines() >= goal
	})
}

// finish checks that nothing was lost, doubled or reordered, in the log or by the GET.
func (f *flow) finish() {
	t := f.t
	t.Helper()
	f.awaitProgress()
	f.stopSending()
	f.writer.succeeds()
	want := numbered(0, int(f.sent.Load()))
	onceInOrder(t, "the log", stored(t, f.broker, f.topic), want)
	f.reader.awaitLines(len(want))
	onceInOrder(t, "GET", parseJSON(t, f.reader.interrupt()), want)
	equal(t, "the group's offsets", f.broker.Committed(t, f.group, f.topic), f.broker.Ends(t, f.topic))
}
