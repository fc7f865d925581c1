package acceptance

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// throttleProduce asks for a pause after every produce request, and keeps to it as a broker would.
func throttleProduce(pause time.Duration) faultproxy.Rule {
	return faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Times: faultproxy.Always, Edit: func(_ kmsg.Request, reply kmsg.Response) {
		time.Sleep(pause / 2) // this is the broker's slowness, not a wait of the test's
		reply.(*kmsg.ProduceResponse).ThrottleMillis = int32(pause.Milliseconds() / 2)
	}}
}

func TestThrottlingDoesNotCountAgainstTheDeliveryTimeout(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic, want := b.Topic(t, 1), numbered(0, 1000)
	proxy.Inject(throttleProduce(200 * time.Millisecond))
	writer := start(t, b, "put", "lines", "-TP "+topic+smallBatches+" -AP delivery.timeout.ms=3000").send(lines(want))
	writer.succeeds()
	writer.said("throttled", "producer_byte_rate")
	onceInOrder(t, "the log", stored(t, b, topic), want)
}

func TestATransactionThatAQuotaTimesOutSaysBoth(t *testing.T) {
	t.Parallel()
	b := kafkatest.Real(t)
	topic, clientID := b.Topic(t, 1), b.Quota(t, "producer_byte_rate", 20000)
	commands := "-TP " + topic + " -BS 10000 -TID " + clientID + " -CID " + clientID + " -AP transaction.timeout.ms=1000"
	writer := start(t, b, "put", "lines", commands).send(lines(numbered(0, 50000)))
	writer.stdin.Close()
	writer.wait()
	writer.said("transaction.timeout.ms of 1000", "while throttled", "0 stored")
}

func TestAReaderThatAQuotaStarvesSaysSo(t *testing.T) {
	t.Parallel()
	b := kafkatest.Real(t)
	topic, clientID := b.Topic(t, 1), b.Quota(t, "consumer_byte_rate", 1000)
	put(t, b, "-TP "+topic, strings.Repeat("x", 100000))
	// With -LSN, an emptied reply must not pass for the end of the topic either.
	for _, listen := range []string{"0", "1"} {
		reader := start(t, b, "get", "lines", "-TP "+topic+":0-0 -QTY S -LSN "+listen+" -CID "+clientID+" -AP default.api.timeout.ms=4000")
		equal(t, "it failed", reader.wait() != 0, true)
		reader.said("nothing could be read for 4s: throttled", "-BS")
	}
}

func TestAnEmptiedFetchDoesNotUseUpTheListenTime(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	withheld := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), Times: 6, Edit: func(_ kmsg.Request, reply kmsg.Response) {
		time.Sleep(500 * time.Millisecond) // the broker's pause
		fetched := reply.(*kmsg.FetchResponse)
		fetched.Topics, fetched.ThrottleMillis = nil, 500
	}})
	reader := start(t, b, "get", "lines", "-TP "+topic+":0-0 -QTY 1 -LSN 2")
	reader.awaitHit(withheld)
	b.Produce(t, kafkatest.Records(topic, "order")...)
	equal(t, "GET", reader.succeeds(), "order\n")
}

func TestAnEmptiedFetchDoesNotPassForAnIdleWatch(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	withheld := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), Times: 20, Edit: func(_ kmsg.Request, reply kmsg.Response) {
		time.Sleep(200 * time.Millisecond) // the broker's pause
		fetched := reply.(*kmsg.FetchResponse)
		fetched.Topics, fetched.ThrottleMillis = nil, 200
	}})
	var printed strings.Builder
	watch := kafkatest.Command(t, kafkatest.Binary(t), "watch", "--until-idle", "3s", "--format", "lines",
		"-SRV", b.Addr(), "-TP", topic+":0", "-GID", b.Name(t), "-AOR", "earliest", "-AP", "fetch.max.wait.ms=10")
	watch.Stdout = &printed
	must(t, watch.Start())
	kafkatest.Eventually(t, "a fetch is emptied", func() bool { return withheld.Hits() > 0 })
	b.Produce(t, kafkatest.Records(topic, "order")...)
	must(t, watch.Wait())
	equal(t, "the watch", printed.String(), "order\n")
}
