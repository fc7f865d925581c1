package acceptance

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka-adapter/internal/test/kafkatest"
)

func TestADeniedTopicFailsWithOneLine(t *testing.T) {
	t.Parallel()
	b, fake := kafkatest.Fake(t)
	topic := b.Topic(t, 1)
	fake.Fault(kfake.Fault{Topic: topic, Err: kerr.TopicAuthorizationFailed, Count: -1})
	isDenied(t, b, topic)
}

func isDenied(t *testing.T, b *kafkatest.Broker, topic string) {
	t.Helper()
	start(t, b, "put", "lines", "-TP "+topic).send("order\n").fails(exitTargetDown, topic, "authoriz")
	start(t, b, "get", "lines", "-TP "+topic+everything).fails(exitSourceDown, topic, "authoriz")
}

func TestNoBrokerFailsWithOneLineThatNamesTheAddress(t *testing.T) {
	t.Parallel()
	closed, proxy := kafkatest.Proxied(t)
	proxy.Refuse()
	web := httptest.NewUnstartedServer(http.NotFoundHandler())
	web.Config.ErrorLog = log.New(io.Discard, "", 0)
	web.Start()
	defer web.Close()
	silent, proxy := kafkatest.Proxied(t)
	proxy.Silence()

	// All start before any is awaited, since each may use up the time allowed for connecting.
	var checks []func()
	for _, b := range []*kafkatest.Broker{closed, kafkatest.At(web.Listener.Addr().String()), silent} {
		reader, writer := start(t, b, "get", "lines", "-TP orders"), start(t, b, "put", "lines", "-TP orders").send("order\n")
		writer.stdin.Close()
		checks = append(checks, func() {
			reader.fails(exitSourceDown, b.Addr())
			writer.fails(exitTargetDown, b.Addr())
		})
	}
	for _, check := range checks {
		check()
	}
}

func TestAnOversizedMessageFailsWithOneLine(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	for name, c := range map[string]struct {
		settings []string
		size     int
	}{
		"for the topic":  {[]string{"max.message.bytes=2000"}, 5000},
		"for the broker": {nil, 3 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			topic := b.Topic(t, 1, c.settings...)
			reason := "large"
			if kafkatest.LikeEventHubs() && c.size > 1<<20 {
				reason = "max.request.size allows 1044480" // it is not even sent
			}
			start(t, b, "put", "raw", "-TP "+topic).send(strings.Repeat("x", c.size)).fails(exitBadOutput, reason)
			equal(t, "the log", stored(t, b, topic), nil)
		})
	}
}

func TestAWrongCommandFailsWithOneLine(t *testing.T) {
	t.Parallel()
	start(t, kafkatest.Shared(t), "get", "lines", "-TP orders -QTYY 1").fails(exitUsage, "-QTYY")
}

func TestAMissingTopicIsAnErrorOnGetAndIsCreatedOnPut(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	similar := b.Topic(t, 1)
	missing := similar + "s"
	start(t, b, "get", "lines", "-TP "+missing+everything).fails(exitSourceDown, missing)
	start(t, b, "get", "lines", "-TP "+missing+everything).fails(exitSourceDown, missing) // the first did not create it
	put(t, b, "-TP "+missing, "order")
	equal(t, "the log", values(stored(t, b, missing)), []string{"order"})
}

func TestACutOffFrameFailsAndSaysWhatWasStored(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	input := frames(1, message{Value: []byte("first")}, message{Value: []byte("second")}, message{Value: []byte("third")})
	input = input[:len(input)-2]

	topic := b.Topic(t, 1)
	start(t, b, "put", "raw", "-HDR 1 -TP "+topic).send(input).fails(exitBadInput, "frame 3", "stored")
	equal(t, "the log", values(stored(t, b, topic)), []string{"first", "second"})

	topic = b.Topic(t, 1)
	start(t, b, "put", "raw", "-HDR 1 -TP "+topic+" -TID "+b.Name(t)).send(input).fails(exitBadInput, "frame 3")
	b.Produce(t, kafkatest.Records(topic, "later")...) // visible only if no transaction was left open
	equal(t, "the log under -TID", values(stored(t, b, topic)), []string{"later"})
}
