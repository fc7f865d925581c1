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
		fmt.Sprint(last.Headers) != fmt.Sprint(bad.Headers) {
		t.Errorf("%d requests succeeded, and the topic has %q, the last as %+v", sent.Load(), kafkatest.Values(records), last)
	}
	if !strings.Contains(s.log.String(), "asked to replay") {
		t.Error("the log does not record it")
	}
	offsets, err := broker.Admin(t).FetchOffsets(kafkatest.Context(t), failed+"-replay-marks")
	must(t, err)
	if got, want := offsets[failed][0].Metadata, fmt.Sprintf("kafka-adapter-replayed/1 1@%d", listed[1].Time.UnixMilli()); got != want {
		t.Errorf("the note is %q; want %q", got, want)
	}
}

func TestAReplayThatFailsSaysWhatBecameOfTheMessage(t *testing.T) {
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
	denyMark := func(skip int) {
		proxy.Inject(faultproxy.Rule{
			Keys: faultproxy.On(kmsg.OffsetCommit), Skip: skip, Answer: faultproxy.Failing(kerr.GroupAuthorizationFailed),
			When: func(r kmsg.Request) bool {
				return strings.HasSuffix(r.(*kmsg.OffsetCommitRequest).Group, "-replay-marks")
			},
		})
	}

	denyMark(0)
	s.refuses(replay, http.StatusConflict, "-replay-marks, which notes")
	expect("waiting", 1)

	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Produce), Answer: faultproxy.Failing(kerr.TopicAuthorizationFailed)})
	s.refuses(replay, http.StatusConflict, topic)
	expect("waiting", 1)

	denyMark(1)
	s.refuses(replay, http.StatusConflict, "was replayed, but")
	s.refuses(replay, http.StatusConflict, "may have been replayed")
	expect("unsure", 2)
	if said, err := replayVerb(t, broker, "-TP "+failed+" -GID "+broker.Name(t)); err == nil || !strings.Contains(said, failed+":0-0 may have been replayed") {
		t.Errorf("the verb says %q, %v", said, err)
	}
	expect("unsure", 2)

	s.ok(replay + "&again=true")
	expect("replayed", 3)

	t.Log("The verb needs no right to the marks.")
	proxy.Inject(faultproxy.Rule{
		Keys: faultproxy.On(kmsg.OffsetFetch), Answer: faultproxy.Failing(kerr.GroupAuthorizationFailed),
		When: func(r kmsg.Request) bool {
			return strings.HasSuffix(r.(*kmsg.OffsetFetchRequest).Group, "-replay-marks")
		},
	})
	if said, err := replayVerb(t, broker, "-TP "+failed+" -GID "+broker.Name(t)); err != nil || !strings.Contains(said, "may send a message twice") {
		t.Errorf("the verb says %q, %v", said, err)
	}
	expect("replayed", 4)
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

	t.Log("Another group sends again what the verb has sent, and with --again the page's too.")
	sends("", []string{"--again"}, "bad 0", "bad 1", "bad 2")
	sends("", nil, "bad 0", "bad 2")
}
