package acceptance

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// smallBatches makes a short PUT take many requests, several of them in flight at once.
const smallBatches = " -BS 500"

// quickTimeouts makes a silent connection cost a second.
const quickTimeouts = " -AP request.timeout.ms=1000"

func failProduce(err *kerr.Error) faultproxy.Rule {
	return faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 3, Answer: faultproxy.Failing(err)}
}

// storeButFail lets the broker store a batch, and then reports an error for it.
func storeButFail(err *kerr.Error) faultproxy.Rule {
	return faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 3, Edit: func(_ kmsg.Request, reply kmsg.Response) {
		reply.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode = err.Code
	}}
}

func TestPutStoresEachMessageOnceInOrderDespite(t *testing.T) {
	t.Parallel()
	produce := faultproxy.On(kmsg.Produce)
	for name, rule := range map[string]faultproxy.Rule{
		"a dropped first reply":   {Keys: produce, Reply: faultproxy.Drop},
		"a dropped reply":         {Keys: produce, Skip: 3, Reply: faultproxy.Drop},
		"many dropped replies":    {Keys: produce, Skip: 3, Times: 12, Reply: faultproxy.Drop},
		"a dropped request":       {Keys: produce, Skip: 3, Request: faultproxy.Drop},
		"a swallowed reply":       {Keys: produce, Skip: 3, Reply: faultproxy.Swallow},
		"a swallowed request":     {Keys: produce, Skip: 3, Request: faultproxy.Swallow},
		"a dropped producer id":   {Keys: faultproxy.On(kmsg.InitProducerID), Reply: faultproxy.Drop},
		"a leader that has moved": failProduce(kerr.NotLeaderForPartition),
		"too few replicas":        failProduce(kerr.NotEnoughReplicas),
		"a timeout after storing": storeButFail(kerr.RequestTimedOut),
		"too few after storing":   storeButFail(kerr.NotEnoughReplicasAfterAppend),
		"a move after storing":    storeButFail(kerr.NotLeaderForPartition),
	} {
		for mode, transactional := range map[string]bool{"idempotent": false, "transactional": true} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				b, proxy := kafkatest.Proxied(t)
				topic := b.Topic(t, 2)
				commands := "-TP " + topic + smallBatches + quickTimeouts
				if transactional {
					commands += " -TID " + b.Name(t)
				}
				fault := proxy.Inject(rule)
				put(t, b, commands, numbered(0, 1000)...)
				equal(t, "the fault happened", fault.Hits() > 0, true)
				onceInOrder(t, "the log", stored(t, b, topic), numbered(0, 1000))
			})
		}
	}
}

func TestPutSurvivesARequestThatArrivesAfterItsRetry(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	late := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 3, Request: faultproxy.Hold})
	answered := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 3, Reply: faultproxy.Drop})
	put(t, b, "-TP "+topic+smallBatches+quickTimeouts, numbered(0, 1000)...)
	late.Remove()
	kafkatest.Await(t, "the late request's reply", answered.Hit())
	onceInOrder(t, "the log", stored(t, b, topic), numbered(0, 1000))
}

// Older brokers store a transaction's batch without asking whether that transaction is still open.
func TestABatchThatArrivesAfterItsAbortIsNotPartOfTheNextTransaction(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	proxy.LimitVersions(map[kmsg.Key]int16{kmsg.Produce: 9})
	topic := b.Topic(t, 1)
	commands := "-TP " + topic + " -TID " + b.Name(t)
	late := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Request: faultproxy.Hold})
	answered := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Reply: faultproxy.Drop})
	retries := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 1, Times: faultproxy.Always, Request: faultproxy.Swallow})
	writer := start(t, b, "put", "lines", commands+" -AP request.timeout.ms=4000 delivery.timeout.ms=6000 transaction.timeout.ms=60000").send("aborted\n")
	writer.stdin.Close()
	writer.fails(exitTargetDown, "1 not stored")
	// The second marker carries the new epoch, which is what makes the partition refuse the old one.
	kafkatest.Eventually(t, "two abort markers", func() bool { return b.Ends(t, topic)[0] == 2 })

	retries.Remove()
	late.Remove()
	kafkatest.Await(t, "the late request's reply", answered.Hit())
	put(t, b, commands, "committed")
	onceInOrder(t, "the log", stored(t, b, topic), []string{"committed"})
}

func TestPutGoesOnWhenTheBrokerHasForgottenItsProducerID(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	writer := start(t, b, "put", "lines", "-TP "+topic).send(lines(numbered(0, 10)))
	writer.await("the first messages", func() bool { return b.Ends(t, topic)[0] == 10 })
	forgotten := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Answer: faultproxy.Failing(kerr.UnknownProducerID)})
	writer.send(lines(numbered(10, 10))).succeeds()
	equal(t, "faults", forgotten.Hits(), 1)
	onceInOrder(t, "the log", stored(t, b, topic), numbered(0, 20))
}

func TestANewEpochInOnePartitionDoesNotShutOutTheOthers(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic, s := b.Topic(t, 2), newSession(t)
	write := func(partition string, messages []string) {
		queue(t, s, "-SRV "+b.Addr()+" -TP "+topic+":"+partition, messages...)
		must(t, s.Commit(kafkatest.Context(t)))
	}
	forgotten := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Times: 2, Answer: faultproxy.Failing(kerr.UnknownProducerID)})
	write("0", numbered(0, 10))
	write("1", numbered(10, 10))
	write("0", numbered(20, 10))
	equal(t, "faults", forgotten.Hits(), 2)
	equal(t, "the log", sorted(values(stored(t, b, topic))), sorted(numbered(0, 30)))
}

func TestPutReportsAnUnknownOutcomeWhenTheBrokerGoesSilent(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	sent := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Times: faultproxy.Always, Reply: faultproxy.Swallow})
	writer := start(t, b, "put", "lines", "-TP "+topic+" -AP request.timeout.ms=4000 delivery.timeout.ms=6000").send("order\n")
	writer.stdin.Close()
	writer.awaitHit(sent)
	proxy.Silence()
	writer.fails(exitTargetDown, "1 unknown")
	equal(t, "the log", values(stored(t, b, topic)), []string{"order"})
}

func TestPutSplitsABatchThatIsTooLargeForTheTopic(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	for name, commands := range map[string]string{
		"default": "", "forced": " -BS 500000", "compressed": " -BS 500000 -CT gzip", "transactional": " -BS 500000 -TID " + b.Name(t),
	} {
		t.Run(name, func(t *testing.T) {
			topic := b.Topic(t, 2, "max.message.bytes=2000")
			put(t, b, "-TP "+topic+commands, numbered(0, 5000)...)
			onceInOrder(t, "the log", stored(t, b, topic), numbered(0, 5000))
		})
	}
}

func TestATransactionalPutStoresNothingIfOneMessageIsRefused(t *testing.T) {
	t.Parallel()
	b := kafkatest.Shared(t)
	topic := b.Topic(t, 1, "max.message.bytes=2000")
	input := lines(numbered(0, 500)) + strings.Repeat("x", 5000) + "\n" + lines(numbered(500, 500))
	start(t, b, "put", "lines", "-TP "+topic+" -TID "+b.Name(t)+smallBatches).send(input).fails(exitBadOutput, "large")
	b.Produce(t, kafkatest.Records(topic, "later")...) // visible only if no transaction was left open
	equal(t, "the log", values(stored(t, b, topic)), []string{"later"})
}

func TestATransactionalPutCommitsOnceDespite(t *testing.T) {
	t.Parallel()
	end := faultproxy.On(kmsg.EndTxn)
	for name, rule := range map[string]faultproxy.Rule{
		"a dropped EndTxn":           {Keys: end, Request: faultproxy.Drop},
		"a dropped EndTxn reply":     {Keys: end, Reply: faultproxy.Drop},
		"a swallowed EndTxn reply":   {Keys: end, Reply: faultproxy.Swallow},
		"a moved coordinator":        {Keys: end, Answer: faultproxy.Failing(kerr.NotCoordinator)},
		"a loading coordinator":      {Keys: end, Times: 3, Answer: faultproxy.Failing(kerr.CoordinatorLoadInProgress)},
		"a dropped AddPartitions":    {Keys: faultproxy.On(kmsg.AddPartitionsToTxn), Reply: faultproxy.Drop},
		"an earlier one still going": {Keys: faultproxy.On(kmsg.InitProducerID), Times: 3, Answer: faultproxy.Failing(kerr.ConcurrentTransactions)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, proxy := kafkatest.Proxied(t)
			topic := b.Topic(t, 3)
			fault := proxy.Inject(rule)
			put(t, b, "-TP "+topic+" -TID "+b.Name(t)+quickTimeouts, numbered(0, 100)...)
			equal(t, "the fault happened", fault.Hits() > 0, true)
			onceInOrder(t, "the log", stored(t, b, topic), numbered(0, 100))
		})
	}
}

func TestPutAndGetFinishUnderAQuota(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Real(t).Proxied(t)
	topic, clientID := b.Topic(t, 1), b.Name(t)
	altered, err := b.Admin(t).AlterClientQuotas(t.Context(), []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: &clientID}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: "producer_byte_rate", Value: 50000}, {Key: "consumer_byte_rate", Value: 50000}},
	}})
	must(t, err)
	must(t, altered[0].Err)
	throttled := map[kmsg.Key]chan struct{}{kmsg.Produce: make(chan struct{}, 1), kmsg.Fetch: make(chan struct{}, 1)}
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce, kmsg.Fetch), Times: faultproxy.Always,
		Edit: func(request kmsg.Request, reply kmsg.Response) {
			if pause, _ := reply.(kmsg.ThrottleResponse).Throttle(); pause > 0 {
				select {
				case throttled[kmsg.Key(request.Key())] <- struct{}{}:
				default:
				}
			}
		}})

	// Kafka measures over ten seconds at least, so this is a few seconds too much for the quota.
	want := numbered(0, 30000)
	put(t, b, "-TP "+topic+" -BS 20000 -CID "+clientID, want...)
	onceInOrder(t, "GET", get(t, b, "-TP "+topic+" -FMAB 20000 -CID "+clientID+everything), want)
	equal(t, "PUT and GET were throttled", []int{len(throttled[kmsg.Produce]), len(throttled[kmsg.Fetch])}, []int{1, 1})
}
