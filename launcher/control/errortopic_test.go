package control_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// awaitSetAside waits until the watch w has so many messages listed in a topic.
func (s *site) awaitSetAside(topic string, count int) []launcher.SetAside {
	s.t.Helper()
	var outcome controlapi.Outcome
	kafkatest.Eventually(s.t, "the listing", func() bool {
		must(s.t, json.Unmarshal([]byte(s.ok("GET /errors?watch=w&topic="+topic)), &outcome))
		return len(outcome.Messages) == count
	})
	return outcome.Messages
}

func (s *site) refuses(line string, code int, reason string) {
	s.t.Helper()
	if got, text := s.send(line, headers{"Authorization": "Bearer " + s.token}, ""); got != code || !strings.Contains(text, reason) {
		s.t.Errorf("%s: %d %s; want %d and %q", line, got, text, code, reason)
	}
}

func TestAChosenMessageIsReplayedOnceWhoeverAsks(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic, failed, group := broker.Topic(t, 2), broker.Topic(t, 1), broker.Name(t)
	broker.Produce(t, &kgo.Record{Topic: failed, Value: []byte("a stranger")})
	bad := &kgo.Record{Topic: topic, Partition: 1, Key: []byte("k"), Value: []byte("bad one"), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}}
	broker.Produce(t, bad, &kgo.Record{Topic: topic, Partition: 1, Value: []byte("bad two")})
	commands := "-GID " + group + " -ETP " + failed
	s := serve(t, launch(t, watchOn(t, "w", broker, topic, commands), watchOn(t, "other", broker, broker.Topic(t, 1), "")), token)

	listed := s.awaitSetAside(failed, 2)
	if got := listed[1]; got.Place != failed+":0-1" || got.Origin != topic+":1-0" || got.Reason != "bad one" || got.State != "waiting" {
		t.Errorf("the older message is listed as %+v", got)
	}
	if got := s.watch(0).ErrorTopics; !slices.Equal(got, []string{failed}) {
		t.Errorf("the status names %q", got)
	}
	chosen := "?watch=w&message=" + failed + ":0-1"
	if text := s.ok("GET /errors/message" + chosen); !strings.Contains(text, `"value":"bad one"`) {
		t.Errorf("it shows %s", text)
	}

	t.Log("Only what the watch itself has set aside can be seen or sent.")
	for _, query := range []string{"?watch=w&message=" + failed + ":0-0", "?watch=w&message=" + topic + ":1-0", "?watch=other&message=" + failed + ":0-1"} {
		s.refuses("GET /errors/message"+query, http.StatusConflict, "there is no message")
		s.refuses("POST /replay"+query, http.StatusConflict, "there is no message")
	}
	s.refuses("POST /replay?watch=w&message="+failed, http.StatusBadRequest, "topic:partition-offset")
	s.refuses("GET /errors?watch=w&topic="+failed+"+-GID+g", http.StatusBadRequest, "is no topic")
	s.refuses("GET /errors?watch=x&topic="+failed, http.StatusNotFound, "the watches are")

	t.Log("Of requests that come at once, one sends it. A launcher that starts later knows of that.")
	s.ok("POST /pause")
	var sent atomic.Int32
	var asking sync.WaitGroup
	for range 3 {
		asking.Go(func() {
			if code, _ := s.send("POST /replay"+chosen, headers{"Authorization": "Bearer " + token}, ""); code == http.StatusOK {
				sent.Add(1)
			}
		})
	}
	asking.Wait()
	unstarted, err := launcher.New(launcher.Options{Log: s.logger()}, watchOn(t, "w", broker, topic, commands))
	must(t, err)
	later := serve(t, unstarted, token)
	later.refuses("POST /replay"+chosen+"&again=true", http.StatusConflict, "replayed already")
	if listed = later.awaitSetAside(failed, 2); listed[0].State != "waiting" || listed[1].State != "replayed" {
		t.Errorf("it lists %+v", listed)
	}
	records := broker.ReadAll(t, topic)
	if last := records[len(records)-1]; sent.Load() != 1 || len(records) != 3 ||
		last.Partition != bad.Partition || !slices.Equal(last.Key, bad.Key) || !slices.Equal(last.Value, bad.Value) ||
		fmt.Sprintf("%s", last.Headers) != fmt.Sprintf("[{h v} {replay.origin %s:1-0} {replay.topic %[1]s}]", topic) {
		t.Errorf("%d requests succeeded, and the topic has %q, the last as %+v", sent.Load(), kafkatest.Values(records), last)
	}
	if !strings.Contains(s.log.String(), "asked to replay") {
		t.Error("the log does not record it")
	}
	marks := broker.ReadAll(t, failed+"-replay-marks")
	key := fmt.Sprintf("0-1@%d", listed[1].Time.UnixMilli())
	if !slices.ContainsFunc(marks, func(r *kgo.Record) bool { return string(r.Key) == key }) {
		t.Errorf("no mark has the key %s", key)
	}
}

func TestAReplayWithoutATransactionSaysWhatBecameOfTheMessage(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.Proxied(t)
	topic, failed := broker.Topic(t, 1), broker.Topic(t, 1)
	broker.Produce(t, kafkatest.Records(topic, "bad")...)
	s := serve(t, launch(t, watchOn(t, "w", broker, topic, "-ETP "+failed)), token)
	s.awaitSetAside(failed, 1)
	s.ok("POST /pause")
	replay := "POST /replay?watch=w&message=" + failed + ":0-0"
	expect := func(state string, copies int) {
		t.Helper()
		if got, all := s.awaitSetAside(failed, 1)[0].State, len(broker.ReadAll(t, topic)); got != state || all != copies {
			t.Fatalf("it is %s, with %d copies; want %s and %d", got, all, state, copies)
		}
	}
	proxy.Inject(faultproxy.Rule{
		Keys: faultproxy.On(kmsg.InitProducerID), Times: faultproxy.Always, Answer: faultproxy.Failing(kerr.TransactionalIDAuthorizationFailed),
		When: func(r kmsg.Request) bool { return r.(*kmsg.InitProducerIDRequest).TransactionalID != nil },
	})
	// A replay writes its start, the mark "unsure", the message, and the mark "replayed".
	denyWrite := func(skip int) {
		proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: skip, Answer: faultproxy.Failing(kerr.TopicAuthorizationFailed)})
	}

	denyWrite(1)
	s.refuses(replay, http.StatusConflict, "-replay-marks, which notes")
	expect("waiting", 1)

	denyWrite(2)
	s.refuses(replay, http.StatusConflict, topic)
	expect("waiting", 1)

	denyWrite(3)
	s.refuses(replay, http.StatusConflict, "were replayed, but")
	s.refuses(replay, http.StatusConflict, "may have been replayed")
	expect("unsure", 2)
	if said, err := replayVerb(t, broker, "-TP "+failed+" -GID "+broker.Name(t)); err == nil || !strings.Contains(said, failed+":0-0 may have been replayed") {
		t.Errorf("the verb says %q, %v", said, err)
	}
	expect("unsure", 2)

	s.ok(replay + "&again=true")
	expect("replayed", 3)
}

func TestAMessageAndItsMarkCommitTogether(t *testing.T) {
	t.Parallel()
	broker, proxy := kafkatest.Proxied(t)
	topic, failed := broker.Topic(t, 1), broker.Topic(t, 1)
	broker.Produce(t, kafkatest.Records(topic, "bad")...)
	s := serve(t, launch(t, watchOn(t, "w", broker, topic, "-ETP "+failed)), token)
	s.awaitSetAside(failed, 1)
	s.ok("POST /pause")

	// The third write is the mark, after the start and the message.
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Skip: 2, Answer: faultproxy.Failing(kerr.TopicAuthorizationFailed)})
	if said, err := replayVerb(t, broker, "-TP "+failed, "--where", "true"); err == nil {
		t.Fatalf("the verb says %q", said)
	}
	if state, copies := s.awaitSetAside(failed, 1)[0].State, len(broker.ReadAll(t, topic)); state != "waiting" || copies != 1 {
		t.Errorf("it is %s, with %d copies", state, copies)
	}
	s.ok("POST /replay?watch=w&message=" + failed + ":0-0")
	if state, copies := s.awaitSetAside(failed, 1)[0].State, len(broker.ReadAll(t, topic)); state != "replayed" || copies != 2 {
		t.Errorf("it is %s, with %d copies", state, copies)
	}
}

func TestMarksOfVersion1CountAndOutliveTheirGroup(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic, failed := broker.Topic(t, 1), broker.Topic(t, 1)
	broker.Produce(t, kafkatest.Records(topic, "bad 0", "bad 1", "bad 2")...)
	s := serve(t, launch(t, watchOn(t, "w", broker, topic, "-ETP "+failed)), token)
	listed := s.awaitSetAside(failed, 3)
	s.ok("POST /pause")
	admin, ctx := broker.Admin(t), kafkatest.Context(t)
	note := func(text string) {
		var offsets kadm.Offsets
		offsets.Add(kadm.Offset{Topic: failed, At: 2, LeaderEpoch: -1, Metadata: text})
		must(t, admin.CommitAllOffsets(ctx, failed+"-replay-marks", offsets))
	}
	expect := func(want string) {
		t.Helper()
		if all := s.awaitSetAside(failed, 3); all[2].State+" "+all[1].State+" "+all[0].State != want {
			t.Errorf("it lists %+v; want %s", all, want)
		}
	}
	note(fmt.Sprintf("kafka-adapter-replayed/1 0@%d* 1@%d?", listed[2].Time.UnixMilli(), listed[1].Time.UnixMilli()))
	expect("replayed unsure waiting")
	s.refuses("POST /replay?watch=w&message="+failed+":0-0", http.StatusConflict, "replayed already")
	note("")
	expect("replayed unsure waiting")

	t.Log("A mark goes when its message has gone.")
	var start kadm.Offsets
	start.Add(kadm.Offset{Topic: failed, At: 1})
	_, err := admin.DeleteRecords(ctx, start)
	must(t, err)
	s.ok("POST /replay?watch=w&message=" + failed + ":0-2")
	var deleted []string
	for _, r := range broker.ReadAll(t, failed+"-replay-marks") {
		if r.Value == nil {
			deleted = append(deleted, string(r.Key))
		}
	}
	if want := fmt.Sprintf("0-0@%d", listed[2].Time.UnixMilli()); !slices.Equal(deleted, []string{want}) {
		t.Errorf("it deleted %q; want %s", deleted, want)
	}
}

func replayVerb(t *testing.T, broker *kafkatest.Broker, commands string, options ...string) (string, error) {
	args := append([]string{"replay", "--execute", "-SRV " + broker.Addr() + " " + commands}, options...)
	said, err := kafkatest.Command(t, kafkatest.Binary(t), args...).CombinedOutput()
	return string(said), err
}

func TestThePageAndTheVerbDoNotRepeatEachOthersReplays(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic, failed := broker.Topic(t, 1), broker.Topic(t, 1)
	all := []string{"bad 0", "bad 1", "bad 2"}
	broker.Produce(t, kafkatest.Records(topic, all...)...)
	s := serve(t, launch(t, watchOn(t, "w", broker, topic, "-ETP "+failed)), token)
	s.awaitSetAside(failed, 3)
	s.ok("POST /pause")
	sends := func(what string, options []string, want ...string) string {
		t.Helper()
		said, err := replayVerb(t, broker, "-TP "+failed+what+" -GID "+broker.Name(t), options...)
		all = append(all, want...)
		if got := kafkatest.Values(broker.ReadAll(t, topic)); err != nil || !slices.Equal(got, all) {
			t.Fatalf("the verb says %q, %v, and the topic has %q; want %q", said, err, got, all)
		}
		return said
	}

	s.ok("POST /replay?watch=w&message=" + failed + ":0-1")
	sends(":0-1 -QTY 1", nil, "bad 1") // which the page has sent
	if said := sends("", nil, "bad 0", "bad 2"); !strings.Contains(said, "passed over 1 message already replayed") {
		t.Errorf("the verb says %q", said)
	}
	s.refuses("POST /replay?watch=w&message="+failed+":0-2", http.StatusConflict, "replayed already")

	t.Log("Another group sends nothing, unless it is told to.")
	sends("", nil)
	sends("", []string{"--again"}, "bad 0", "bad 1", "bad 2")
}

func TestAGroupsReplayLeavesWhatCameAfterTheListing(t *testing.T) {
	t.Parallel()
	broker := kafkatest.Shared(t)
	topic, failed := broker.Topic(t, 1), broker.Topic(t, 1)
	broker.Produce(t, kafkatest.Records(topic, "bad 1", "bad 2")...)
	s := serve(t, launch(t, watchOn(t, "w", broker, topic, "-ETP "+failed)), token)
	s.awaitSetAside(failed, 2)
	var listing controlapi.Outcome
	must(t, json.Unmarshal([]byte(s.ok("GET /errors?watch=w&topic="+failed)), &listing))
	group := listing.Topic.Groups[0]
	replay := "POST /replay?watch=w&topic=" + failed + "&group=" + group.ID
	s.refuses(replay, http.StatusBadRequest, "names no message")
	for _, want := range []string{`"sent":2`, `"sent":0`} {
		if got := s.ok(replay + "&newest=" + group.Newest); !strings.Contains(got, want) {
			t.Errorf("it answers %s; want %s", got, want)
		}
		s.awaitSetAside(failed, 4) // both have failed again
	}
}
