package launcher_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/header"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// pattern matches the topics that the rig's create makes, and notices them soon.
const pattern = "-TP $IN.* -AP metadata.max.age.ms=200 heartbeat.interval.ms=100"

// patternProtocols holds what goes on the end of pattern for each way to rebalance.
var patternProtocols = map[string]string{"eager": "", "cooperative": " partition.assignment.strategy=cooperative-sticky", "consumer": " group.protocol=consumer"}

// create makes the topic $IN.suffix, with one partition that holds values.
func (r *rig) create(suffix string, values ...string) string {
	topic := r.in + "." + suffix
	r.CreateTopic(r.t, topic, 1)
	r.Produce(r.t, kafkatest.Records(topic, values...)...)
	return topic
}

func (r *rig) awaitOutput(topic, want string) {
	r.t.Helper()
	var got []string
	kafkatest.Eventually(r.t, "the output "+want, func() bool {
		got = slices.Sorted(slices.Values(kafkatest.Values(r.ReadAll(r.t, topic))))
		return len(got) >= len(words(want))
	})
	equal(r.t, "the output", got, words(want))
}

func TestAPatternFollowsTopicsAsTheyComeAndGo(t *testing.T) {
	t.Parallel()
	for _, offsets := range []string{"group", "transaction", "file"} {
		t.Run(offsets, func(t *testing.T) {
			r := newRig(t, 1)
			path := filepath.Join(t.TempDir(), "offsets.json")
			watch := func(input string) launcher.Watch {
				w := r.watch(pattern+" -AOR latest"+input, map[string]string{"transaction": "-TID $GROUP"}[offsets], copyEvent)
				if offsets == "file" {
					w.OffsetFile = path
				}
				return w
			}
			first := r.create("first", "old")
			r.CreateTopic(t, r.in+"-other", 1) // a dot is a dot
			l := start(t, watch(""))
			l.awaitPartitions(1)
			r.Produce(t, kafkatest.Records(first, "a")...)
			second := r.create("second", "b", "c")
			l.awaitMessages(3)
			l.stop()

			r.create("third", "d")
			l = start(t, watch(" -TAIL 1"))
			l.awaitMessages(1)
			_, err := r.Admin(t).DeleteTopic(kafkatest.Context(t), second)
			must(t, err)
			equal(t, "the reason", l.awaitPartitions(2).Reason, "")
			r.Produce(t, kafkatest.Records(first, "e")...)
			r.create("second", "f", "g", "h")
			l.awaitMessages(5)
			l.stop()
			r.awaitOutput(r.out, "a b c d e f g h")
			if log := l.log.String(); strings.Contains(log, "does not read") {
				t.Errorf("a match is taken for a stray: %s", log)
			}
		})
	}
}

func TestAWatchWaitsForAPatternsFirstMatch(t *testing.T) {
	t.Parallel()
	for name, protocol := range patternProtocols {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			l := start(t, r.watch(pattern+protocol+" -AOR latest", "", copyEvent))
			waiting := func(s launcher.WatchStatus) bool {
				return strings.Contains(s.Reason, "waiting for its input: no topic matches "+r.in+".*")
			}
			l.await("the wait to show", waiting)
			topic := r.create("eu", "a", "b")
			equal(t, "the reason", l.awaitMessages(2).Reason, "")
			_, err := r.Admin(t).DeleteTopic(kafkatest.Context(t), topic)
			must(t, err)
			l.await("the wait to show again", waiting)
			r.create("us", "c")
			r.awaitOutput(r.out, "a b c")
		})
	}
}

func TestLaunchersShareANewMatch(t *testing.T) {
	t.Parallel()
	for name, protocol := range patternProtocols {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			r.CreateTopic(t, r.in+".eu", 2)
			watch := func() launcher.Watch { return r.watch(pattern+protocol+" -AOR latest", "-TID $GROUP", copyEvent) }
			a, b := start(t, watch()), start(t, watch())
			a.awaitPartitions(1)
			b.awaitPartitions(1)
			r.in += ".us"
			r.CreateTopic(t, r.in, 2)
			r.fill(0, 100, 2, 4)
			a.awaitPartitions(2)
			b.awaitPartitions(2)
			r.awaitDrained()
			r.checkExactlyOnce(100)
		})
	}
}

func TestAPatternPassesOverTheWatchsOwnTopics(t *testing.T) {
	r := newRig(t, 1)
	r.create("eu", "a")
	r.create("catchup", "record")
	r.create("files", "record")
	r.out, r.failed = r.create("out"), r.create("failed", "bad")
	// The output reaches the same cluster by another address.
	other, _ := r.Proxied(t)
	l := start(t, r.watch(pattern+" -ETP $FAILED", "-SRV "+other.Addr(), copyEvent))
	l.awaitMessages(1)
	equal(t, "the partitions", len(l.Status().Watches[0].Partitions), 1)
	l.stop()
	r.awaitOutput(r.out, "a")
	contains(t, l.log.String(), "passes over topic "+r.in+".files")
}

func sendTo(topic func(from string) string) mapFunc {
	return func(_ context.Context, e *launcher.Event) error {
		return e.Put(0, header.Message{Topic: topic(e.Messages[0].Topic), Value: e.Messages[0].Value})
	}
}

func TestAComputedTopicThatThePatternMatchesStopsTheWatch(t *testing.T) {
	r := newRig(t, 1)
	source := r.create("eu", "a")
	done := r.create("eu.done")
	output := r.output("")
	output.Topics = nil
	run := sendTo(func(from string) string { return from + ".done" })
	l := start(t, launcher.Watch{Name: "test", Map: launcher.Func(r.input(pattern+" -ETP $FAILED"), run, output)})
	contains(t, l.awaitState(launcher.StateStopped).Reason, "bound for topic "+done+", which the input's pattern "+r.in+".* matches")
	equal(t, "what was written or set aside", len(r.values(done))+len(r.values(r.failed)), 0)
	equal(t, "the offset", r.Committed(t, r.group, source)[0], 0)
}

func TestAPatternMayBeCopiedToTheSameNamesOnAnotherCluster(t *testing.T) {
	r := newRig(t, 1)
	topic := r.create("eu", "a")
	other, _ := kafkatest.Fake(t, kfake.ClusterID("another"))
	other.CreateTopic(t, topic, 1)
	output := r.output("-SRV " + other.Addr())
	output.Topics = nil
	run := sendTo(func(from string) string { return from })
	start(t, launcher.Watch{Name: "test", Map: launcher.Func(r.input(pattern), run, output)}).awaitMessages(1)
	equal(t, "the copy", kafkatest.Values(other.ReadAll(t, topic)), words("a"))
}

func TestWatchesOfOneGroupMayNotHaveOverlappingPatterns(t *testing.T) {
	r := newRig(t, 1)
	for _, c := range []struct {
		a, b    string
		refused bool
	}{
		{"orders.*", "*.eu", true},
		{"orders.*", "orders.eu:0", true},
		{"orders.eu", "orders.??", true},
		{"orders.*", "invoices.*", false},
		{"orders.?", "orders.??", false},
		{"orders.* -ETP orders.failed", "orders.failed", false},
	} {
		a, b := r.watch("-TP "+c.a, "", copyEvent), r.watch("-TP "+c.b, "", copyEvent)
		b.Name = "other"
		_, err := launcher.New(launcher.Options{}, a, b)
		if refused := err != nil && strings.Contains(err.Error(), "read one topic with -GID"); refused != c.refused || err != nil && !refused {
			t.Errorf("%s and %s: got %v", c.a, c.b, err)
		}
	}
}

func TestAMatchThatIsDeletedUnderARunningEventHoldsUpNoOther(t *testing.T) {
	eachDelivery(t, func(t *testing.T, output string) {
		r := newRig(t, 1)
		stays, goes := r.create("stays"), r.create("goes", "a")
		var begun journal
		deleted := make(gate)
		l := start(t, r.watch("-TP $IN.* -AP default.api.timeout.ms=600000 metadata.max.age.ms=2000", output, func(ctx context.Context, e *launcher.Event) error {
			begun.add(value(e))
			if err := deleted.pass(ctx); err != nil {
				return err
			}
			return copyEvent(ctx, e)
		}))
		begun.await(t, 1)
		_, err := r.Admin(t).DeleteTopic(kafkatest.Context(t), goes)
		must(t, err)
		kafkatest.Eventually(t, "the topic to go", func() bool {
			topics, err := r.Admin(t).ListTopics(kafkatest.Context(t))
			return err == nil && !topics.Has(goes)
		})
		close(deleted)
		r.Produce(t, kafkatest.Records(stays, "b")...)
		kafkatest.Eventually(t, "the other topic's commit", func() bool { return r.Committed(t, r.group, stays)[0] == 1 })
		l.stop()
		r.awaitOutput(r.out, "a b")
	})
}

func TestAPatternDoesNotDropATopicWhoseRightsAreTakenAway(t *testing.T) {
	r, proxy := newProxiedRig(t, 1)
	r.create("open", "a")
	denied := r.create("denied", "b")
	l := start(t, r.watch(pattern, "", copyEvent))
	l.awaitMessages(2)
	isDenied := func(topic kmsg.MetadataResponseTopic) bool { return topic.Topic != nil && *topic.Topic == denied }
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Metadata), Times: faultproxy.Always,
		Edit: func(request kmsg.Request, reply kmsg.Response) {
			described := reply.(*kmsg.MetadataResponse)
			if request.(*kmsg.MetadataRequest).Topics == nil {
				described.Topics = slices.DeleteFunc(described.Topics, isDenied)
			} else if i := slices.IndexFunc(described.Topics, isDenied); i >= 0 {
				described.Topics[i] = kmsg.MetadataResponseTopic{Topic: &denied, ErrorCode: kerr.TopicAuthorizationFailed.Code}
			}
		}})
	contains(t, fmt.Sprint(l.wait()), denied+": Topic Authorization Failed")
}
