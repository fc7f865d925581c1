package run_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// upperMap fails on "bad" after its first two outputs, and makes a message that
// the topic refuses of "huge".
const upperMap = `
inputs: [{name: m, kafka: "%from%", format: text}]
outputs:
  - {file: log.txt, overwrite: true, format: text, rule: m.value}
  - {kafka: "%to%", rule: 'm.value == "huge" ? repeat("x", 5000) : upper(m.value)'}
  - {when: m.value == "bad", rule: FAIL("no good")}`

// eachDelivery runs a test with and without a transaction. It gets the arguments for output 2.
func eachDelivery(t *testing.T, test func(b *bench, output []string)) {
	for name, commands := range map[string]string{"plain": ".", "transactional": "-TID %group%"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newBench(t), []string{"-OAKAFKA2", commands})
		})
	}
}

func TestOneMapRunsOnFilesAndThenOnKafka(t *testing.T) {
	const text = `
inputs:  [{name: order, file: orders.jsonl, format: json}]
outputs: [{file: out.jsonl, format: json, rule: '{id: order.value.id, n: order.offset, total: order.value.price * 3}'}]`
	orders := []string{`{"id":12345678901234567890,"price":0.1}`, `{"id":2,"price":19.99}`}
	want := []string{`{"id":12345678901234567890,"n":0,"total":0.3}`, `{"id":2,"n":1,"total":59.97}`}
	b := newBench(t)
	b.write("orders.jsonl", strings.Join(orders, "\n"))
	b.mustRun(text)
	b.wantFile("out.jsonl", strings.Join(want, "\n")+"\n")

	b.produce(orders...)
	b.mustRun(text, "-IAKAFKA1", "%from%", "-OAKAFKA1", "%to%")
	b.wantValues(b.out, want...)
	b.wantOffset(2)
}

func TestAFailedMapLeavesNoMessageNoFileAndNoOffset(t *testing.T) {
	eachDelivery(t, func(b *bench, output []string) {
		b.produce("a", "b", "bad", "c")
		b.write("log.txt", "yesterday")
		b.exits(30, b.run(upperMap, output...), "topic "+b.in+" partition 0 offset 2", "output 3", "no good")
		b.wantValues(b.out)
		b.wantFile("log.txt", "yesterday")
		b.wantOffset(0)
	})
}

func TestBurstScopeKeepsTheBurstsBeforeAFailure(t *testing.T) {
	eachDelivery(t, func(b *bench, output []string) {
		b.produce("a", "b", "bad", "c")
		for range 2 {
			b.exits(30, b.run(upperMap+"\nscope: burst", output...))
			b.wantValues(b.out, "A", "B")
			b.wantFile("log.txt", "a\nb\n")
			b.wantOffset(2)
		}
	})
}

func TestARefusedOutputEndsBurstScopeAtItsBurst(t *testing.T) {
	eachDelivery(t, func(b *bench, output []string) {
		b.produce("a", "b", "huge", "c")
		b.exits(11, b.run(upperMap+"\nscope: burst", output...), "offset 2")
		b.wantFile("log.txt", "a\nb\n")
		b.wantOffset(2)
		b.wantValues(b.out, "A", "B")
	})
}

func TestARefusalInASharedTransactionKeepsOnlyTheBurstsBeforeIt(t *testing.T) {
	b := benchOn(t, kafkatest.Real(t))
	compacted := b.broker.Topic(t, 1, "cleanup.policy=compact") // it refuses a message without a key
	b.produce("a", "b", "c", "", "d")
	b.exits(11, b.run(`
scope: burst
inputs:  [{name: m, kafka: "%from%"}]
outputs: [{kafka: "%to% -TID %group%", rule: m.value, key: 'm.value == "" ? nil : m.value'}]`, "-OAKAFKA1", "-TP "+compacted), "offset 3")
	b.wantValues(compacted, "a", "b", "c")
	b.wantOffset(3)
}

func TestAPartitionThatIsMissingIsNoMessagesFault(t *testing.T) {
	for name, output := range map[string]string{
		"card": `{kafka: "%to%:7", rule: m.value}`,
		"PUT":  `{rule: 'PUT("KAFKA", "%to%:7", m.value)'}`,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.produce("a", "b")
			b.exits(9, b.run(`{scope: burst, inputs: [{name: m, kafka: "%from% -ETP %failed%"}], outputs: [`+output+`]}`), "has no partition 7")
			b.wantValues(b.failed)
			b.wantOffset(0)
		})
	}
}

func TestTheErrorTopicGetsOnlyTheGuiltyMessages(t *testing.T) {
	for _, scope := range []string{"PM", "PB"} {
		t.Run(scope, func(t *testing.T) {
			eachDelivery(t, func(b *bench, output []string) {
				guilty := map[string][]string{"PM": {"bad", "bad"}, "PB": {"bad", "huge"}}[scope]
				b.produce("a", guilty[0], "b", guilty[1], "c")
				b.mustRun(upperMap, append(output, "-IAKAFKA1"+scope, "-ETP %failed%")...)
				b.wantValues(b.out, "A", "B", "C")
				b.wantFile("log.txt", "a\nb\nc\n")
				b.wantOffset(5)
				letter := b.wantValues(b.failed, guilty...)[0]
				if headerOf(letter, "error.code") != "30" || headerOf(letter, "error.offset") != "1" || !strings.Contains(headerOf(letter, "error.message"), "no good") {
					b.Errorf("the headers are %q", letter.Headers)
				}
			})
		})
	}
}

func TestListsOfMessages(t *testing.T) {
	const text = `
inputs:  [{name: all, kafka: "%%from%% -ETP %%failed%% %s", format: json, fetch: %s}]
outputs: [{kafka: "%%to%%", rule: 'sum(all, .value)'}]`
	for name, c := range map[string]struct {
		commands, fetch string
		want            []string
	}{
		"a logical message is split":        {"-LMC 3", "burst", []string{"6", "4", "5"}},
		"an integral burst keeps its total": {"", "integral", []string{"15"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.produce("1", "2", "3", "4", "{", "5")
			b.mustRun(fmt.Sprintf(text, c.commands, c.fetch))
			b.wantValues(b.out, c.want...)
			b.wantValues(b.failed, "{")
			b.wantOffset(6)
		})
	}
}

func numbers(n int) []string {
	values := make([]string, n)
	for i := range values {
		values[i] = strconv.Itoa(i)
	}
	return values
}

func TestABacklogSharesItsCommits(t *testing.T) {
	broker, proxy := kafkatest.Proxied(t)
	b, values := benchOn(t, broker), numbers(3000)
	b.produce(values...)
	commits := proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.OffsetCommit), Times: faultproxy.Always})
	b.mustRun(upperMap + "\nscope: burst")
	b.wantValues(b.out, values...)
	b.wantOffset(3000)
	if n := commits.Hits(); n > 300 {
		t.Errorf("%d offset commits for 3000 messages", n)
	}
}

func TestAnEndlessInputCommitsAsItGoesAndStopsCleanly(t *testing.T) {
	eachDelivery(t, func(b *bench, output []string) {
		interrupt := b.start(upperMap, append(output, "-IAKAFKA1PB", "-LSN S -AOR earliest")...)
		for i, value := range []string{"a", "b"} {
			b.produce(value)
			kafkatest.Eventually(b, "the commit", func() bool { return b.broker.Committed(b, b.group, b.in)[0] == int64(i+1) })
		}
		b.exits(0, interrupt())
		b.wantValues(b.out, "A", "B")
		b.wantFile("log.txt", "a\nb\n")
	})
}

func TestAnInterruptedMapCommitsNothing(t *testing.T) {
	b := newBench(t)
	b.produce("a")
	interrupt := b.start(upperMap, "-IAKAFKA1", "-QTY 2 -LSN S -AOR earliest")
	kafkatest.Eventually(t, "the map to join", func() bool { return b.broker.Members(t, b.group) == 1 })
	b.exits(1, interrupt(), "nothing was committed")
	b.wantValues(b.out)
	b.wantFile("log.txt", noFile)
	b.wantOffset(0)
}

func refuseOffsetCommit(request kmsg.Request) kmsg.Response {
	response := request.ResponseKind().(*kmsg.OffsetCommitResponse)
	for _, topic := range request.(*kmsg.OffsetCommitRequest).Topics {
		response.Topics = append(response.Topics, kmsg.OffsetCommitResponseTopic{
			Topic: topic.Topic, TopicID: topic.TopicID,
			Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: kerr.InvalidCommitOffsetSize.Code}},
		})
	}
	return response
}

func TestARetriedCommitDoesNotResendWhatWasAcknowledged(t *testing.T) {
	broker, proxy := kafkatest.Proxied(t)
	b := benchOn(t, broker)
	b.produce("a", "b")
	proxy.Inject(faultproxy.Rule{
		Keys: faultproxy.On(kmsg.OffsetCommit), Times: 2, Answer: refuseOffsetCommit,
		When: func(request kmsg.Request) bool {
			return request.(*kmsg.OffsetCommitRequest).Topics[0].Partitions[0].Offset > 0
		},
	})
	b.mustRun(upperMap, "-IAKAFKA1R3:0", ".", "-OF1+", ".")
	b.wantValues(b.out, "A", "B")
	b.wantFile("log.txt", "a\nb\n")
	b.wantOffset(2)
	if !strings.Contains(b.stderr.String(), "attempt 2 of 3 failed") {
		t.Errorf("the log is %s", b.stderr.String())
	}
}

func TestATransactionIsExactlyOnceWhenItsEndIsLost(t *testing.T) {
	t.Parallel()
	for name, rule := range map[string]faultproxy.Rule{"request": {Request: faultproxy.Drop}, "reply": {Reply: faultproxy.Drop}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker, proxy := kafkatest.Proxied(t)
			b := benchOn(t, broker)
			b.produce("a", "b")
			rule.Keys, rule.Times = faultproxy.On(kmsg.EndTxn), faultproxy.Always
			lost := proxy.Inject(rule)
			const text = `
inputs:  [{name: m, kafka: "%from%"}]
outputs: [{kafka: "%to% -TID %group% %hurry%", rule: m.value}, {rule: 'PUT("KAFKA", "%srv% -TP %failed%", m.value)'}]`
			b.resources["hurry"] = "-AP default.api.timeout.ms=3000 delivery.timeout.ms=3000 request.timeout.ms=3000 max.block.ms=3000"
			for lost.Hits() == 0 { // on a busy machine the short deadlines may pass before the end is reached
				if err := b.run(text); err == nil {
					t.Fatal("the run succeeded without knowing how its transaction ended")
				}
			}
			lost.Remove()
			b.resources["hurry"] = ""
			b.mustRun(text)
			b.wantValues(b.out, "a", "b")
			b.wantValues(b.failed, "a", "b")
			b.wantOffset(2)
		})
	}
}

func TestADryRunShowsTheOutputsAndTouchesNothing(t *testing.T) {
	broker, proxy := kafkatest.Proxied(t)
	b := benchOn(t, broker)
	b.produce("a", "bad")
	writes := proxy.Inject(faultproxy.Rule{
		Keys:  faultproxy.On(kmsg.JoinGroup, kmsg.OffsetCommit, kmsg.Produce, kmsg.InitProducerID),
		Times: faultproxy.Always,
	})
	b.dryRun = true
	b.mustRun(upperMap, "-IAKAFKA1", "-ETP %failed%", "-OAKAFKA2", "-TID %group%")
	for _, want := range []string{"log.txt <==\na\n", "==> topic " + b.out, `"value":"A"`, "==> topic " + b.failed, `"value":"bad"`} {
		if !strings.Contains(b.stdout.String(), want) {
			t.Errorf("%q is missing from\n%s", want, b.stdout.String())
		}
	}
	b.wantFile("log.txt", noFile)
	if n := writes.Hits(); n > 0 {
		t.Errorf("%d requests joined or wrote", n)
	}
}
