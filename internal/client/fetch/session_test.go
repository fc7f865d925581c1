package fetch_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

// sent is what a fetch request held.
type sent struct {
	id, epoch        int32
	named, forgotten []int32
}

func summary(request kmsg.Request) sent {
	f := request.(*kmsg.FetchRequest)
	s := sent{id: f.SessionID, epoch: f.SessionEpoch}
	for _, topic := range f.Topics {
		for _, p := range topic.Partitions {
			s.named = append(s.named, p.Partition)
		}
	}
	for _, topic := range f.ForgottenTopics {
		s.forgotten = append(s.forgotten, topic.Partitions...)
	}
	return s
}

func (s sent) idle() bool { return s.epoch > 0 && len(s.named)+len(s.forgotten) == 0 }

// tapped is a rig that sees its fetch requests.
type tapped struct {
	*rig
	proxy *kafkatest.Proxy
	mu    sync.Mutex
	sent  []sent
}

func tap(t *testing.T, direct *kafkatest.Broker, partitions int) *tapped {
	t.Helper()
	broker, proxy := direct.Proxied(t)
	r := &tapped{proxy: proxy}
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), Times: faultproxy.Always, When: func(request kmsg.Request) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sent = append(r.sent, summary(request))
		return false
	}})
	r.rig = newRig(t, broker, partitions)
	return r
}

// take returns the requests since the last call.
func (r *tapped) take() (all []sent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	all, r.sent = r.sent, nil
	return all
}

// until returns the requests since the last take, once one of them matches.
func (r *tapped) until(what string, match func(sent) bool) (all []sent) {
	r.Helper()
	kafkatest.Eventually(r.T, what, func() bool {
		all = append(all, r.take()...)
		return slices.ContainsFunc(all, match)
	})
	return all
}

// settle waits for a new request that names nothing, and returns the session's id.
func (r *tapped) settle() int32 {
	r.Helper()
	r.take()
	all := r.until("an empty incremental fetch", sent.idle)
	return all[slices.IndexFunc(all, sent.idle)].id
}

// once applies a rule to one incremental fetch.
func (r *tapped) once(rule faultproxy.Rule) *faultproxy.Fault {
	rule.Keys, rule.When = faultproxy.On(kmsg.Fetch), func(request kmsg.Request) bool { return summary(request).epoch > 0 }
	return r.proxy.Inject(rule)
}

func TestSessionNamesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	for _, version := range []int16{7, 12, 13} {
		t.Run(fmt.Sprint("v", version), func(t *testing.T) {
			t.Parallel()
			r := tap(t, kafkatest.Shared(t), 4)
			r.proxy.LimitVersions(map[kmsg.Key]int16{kmsg.Fetch: version})
			r.cluster.CloseIdle()
			r.start(0, 1, 2, 3)
			id := r.settle()
			step := func(what string, named, forgotten []int32) {
				t.Helper()
				for _, s := range r.until(what, func(s sent) bool { return !s.idle() }) {
					if s.id != id || s.epoch <= 0 || !s.idle() && (!slices.Equal(s.named, named) || !slices.Equal(s.forgotten, forgotten)) {
						t.Fatalf("%s: sent %+v, want %v named and %v forgotten in session %d", what, s, named, forgotten, id)
					}
				}
				r.settle()
			}
			r.write(2, "a")
			r.expect("a")
			step("a message", []int32{2}, nil)
			r.Pause(r.partition(1))
			step("a pause", nil, []int32{1})
			r.Resume(r.partition(1))
			step("its end", []int32{1}, nil)
			r.Remove([]cluster.Partition{r.partition(3)})
			step("a removal", nil, []int32{3})
			r.write(1, "b")
			r.expect("b")
			if ends := r.Ends(); len(ends) != 3 || ends[r.partition(1)] != 1 || ends[r.partition(2)] != 1 || r.Behind() {
				t.Errorf("the ends are %v, and Behind is %v", ends, r.Behind())
			}
		})
	}
}

func TestBrokenSessionIsReplacedByAFullFetch(t *testing.T) {
	t.Parallel()
	refusing := func(err *kerr.Error) faultproxy.Rule {
		return faultproxy.Rule{Answer: func(request kmsg.Request) kmsg.Response {
			response := request.ResponseKind().(*kmsg.FetchResponse)
			response.ErrorCode = err.Code
			return response
		}}
	}
	editing := func(edit func(*kmsg.FetchResponse)) faultproxy.Rule {
		return faultproxy.Rule{Edit: func(_ kmsg.Request, response kmsg.Response) { edit(response.(*kmsg.FetchResponse)) }}
	}
	for name, rule := range map[string]faultproxy.Rule{
		"evicted":        refusing(kerr.FetchSessionIDNotFound),
		"wrong epoch":    refusing(kerr.InvalidFetchSessionEpoch),
		"wrong topic id": refusing(kerr.FetchSessionTopicIDError),
		"lost request":   {Request: faultproxy.Drop},
		"lost reply":     {Reply: faultproxy.Drop},
		"closed":         editing(func(r *kmsg.FetchResponse) { r.SessionID = 0 }),
		"throttled":      editing(func(r *kmsg.FetchResponse) { r.ThrottleMillis, r.Topics = 1, nil }),
		"a stranger": editing(func(r *kmsg.FetchResponse) {
			r.Topics = append(r.Topics, kmsg.FetchResponseTopic{TopicID: [16]byte{1}, Partitions: make([]kmsg.FetchResponseTopicPartition, 1)})
		}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := tap(t, kafkatest.Shared(t), 2)
			r.start(0, 1)
			old := r.settle()
			r.once(rule)
			r.write(1, "a")
			r.expect("a")
			r.until("a full fetch", func(s sent) bool { return s.epoch == 0 && len(s.named) == 2 })
			if r.settle() == old {
				t.Error("the old session is still in use")
			}
			r.write(0, "b")
			r.expect("b")
			if r.Trouble() != nil || r.Withheld() || r.Behind() {
				t.Errorf("Trouble is %v, Withheld %v and Behind %v", r.Trouble(), r.Withheld(), r.Behind())
			}
		})
	}
}

func TestBrokerThatGivesNoSessionGetsFullFetches(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]func(*kafkatest.Proxy){
		"Fetch v6": func(p *kafkatest.Proxy) { p.LimitVersions(map[kmsg.Key]int16{kmsg.Fetch: 6}) },
		"a full cache": func(p *kafkatest.Proxy) {
			p.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), Times: faultproxy.Always,
				Edit: func(_ kmsg.Request, response kmsg.Response) { response.(*kmsg.FetchResponse).SessionID = 0 }})
		},
		"a refusal": func(p *kafkatest.Proxy) {
			p.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), Times: faultproxy.Always, Edit: func(request kmsg.Request, response kmsg.Response) {
				if summary(request).epoch == 0 {
					response.(*kmsg.FetchResponse).ErrorCode = kerr.InvalidRequest.Code
				}
			}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := tap(t, kafkatest.Shared(t), 2)
			limit(r.proxy)
			r.cluster.CloseIdle()
			r.start(0, 1)
			var all []sent
			kafkatest.Eventually(t, "20 fetches", func() bool { all = append(all, r.take()...); return len(all) >= 20 })
			if slices.ContainsFunc(all, func(s sent) bool { return s.epoch > 0 || len(s.named) != 2 }) {
				t.Errorf("not all are full fetches: %+v", all)
			}
			r.write(1, "a")
			r.expect("a")
		})
	}
}

func TestShortReadOpensNoSession(t *testing.T) {
	t.Parallel()
	r := tap(t, kafkatest.Shared(t), 2)
	r.config.MaxWait = kafkatest.Patience
	r.write(0, "a")
	r.start(0, 1)
	r.expect("a")
	r.Close()
	for _, s := range r.take() {
		if s.id != 0 || s.epoch != -1 || len(s.named) != 2 {
			t.Errorf("sent %+v, want only full fetches without a session", s)
		}
	}
}

func TestCloseGivesTheSessionBack(t *testing.T) {
	t.Parallel()
	r := tap(t, kafkatest.Shared(t), 2)
	// Close allows little time for it, which a busy machine may now and then miss.
	kafkatest.Retry(t, "the broker to drop a session", func() error {
		r.start(0, 1)
		probe := kmsg.NewPtrFetchRequest()
		probe.SessionID, probe.SessionEpoch = r.settle(), 1<<30
		r.Close()
		client := r.broker.Client(t)
		response, err := probe.RequestWith(t.Context(), client.SeedBrokers()[0])
		if err == nil && response.ErrorCode != kerr.FetchSessionIDNotFound.Code {
			err = fmt.Errorf("the session answers with error %d", response.ErrorCode)
		}
		return err
	})

	r.start(0, 1)
	r.settle()
	r.proxy.Silence()
	closed := make(chan struct{})
	go func() { r.Close(); close(closed) }()
	kafkatest.Await(t, "Close, with a silent broker", closed)
}

// The broker tells of a new end once. Here that reply is for a cursor that has gone.
func TestEndIsKnownThoughTheReplyOmitsIt(t *testing.T) {
	t.Parallel()
	r := tap(t, kafkatest.Shared(t), 2)
	r.write(0, "a", "b")
	r.start(0, 1)
	r.expect("a", "b")
	r.settle()
	r.Add(r.at(2, 0), nil, r.config.TopicIDs)
	r.awaitEnd(0, 2)

	open := r.broker.Begin(t, r.records(1, "pending")...)
	r.settle()
	if end := r.Ends()[r.partition(1)]; end != 0 || r.Behind() {
		t.Errorf("with an open transaction the end is %d, and Behind is %v", end, r.Behind())
	}
	open.Commit(t)
	r.expect("pending")
	r.awaitEnd(1, 2)
}

func TestSessionFollowsATopicWithoutAnID(t *testing.T) {
	t.Parallel()
	r := tap(t, kafkatest.Shared(t), 3)
	r.start(0, 1)
	r.settle()
	r.write(2, "by name")
	r.Add(r.at(0, 2), nil, nil)
	r.expect("by name")
	r.settle()
	r.Remove([]cluster.Partition{r.partition(2)})
	r.write(0, "by id")
	r.expect("by id")
	r.settle()
}

func TestSessionNoticesARecreatedTopic(t *testing.T) {
	t.Parallel()
	r := tap(t, kafkatest.Shared(t), 2)
	r.start(0, 1)
	r.settle()
	if _, err := r.broker.Admin(t).DeleteTopic(t.Context(), r.topic); err != nil {
		t.Fatal(err)
	}
	kafkatest.Eventually(t, "trouble", func() bool { return r.Trouble() != nil })
	r.broker.CreateTopic(t, r.topic, 2)
	r.write(0, "of the successor")
	if _, err := r.Poll(kafkatest.Context(t)); err == nil || !strings.Contains(err.Error(), "is displaced") {
		t.Errorf("got %v, want Relocate's error", err)
	}
}

func TestSessionFollowsALeader(t *testing.T) {
	t.Parallel()
	broker, fake := kafkatest.Fake(t)
	r := tap(t, broker, 3)
	move := func(index, node int32) {
		if err := fake.MoveTopicPartition(r.topic, index, node); err != nil {
			t.Fatal(err)
		}
	}
	other, _, err := fake.AddNode(-1, 0)
	if err != nil {
		t.Fatal(err)
	}
	for index := range int32(3) {
		move(index, 0)
	}
	r.cluster.Forget(r.topic)
	r.start(0, 1, 2)
	r.settle()
	for _, node := range []int32{other, 0} {
		move(2, node)
		r.write(2, "moved")
		r.expect("moved")
		r.write(0, "stayed")
		r.expect("stayed")
		r.settle()
	}
}

// Every reply has room for one batch. Partition 0 has many, and the others must not wait for them all.
func TestNoPartitionStarvesInASession(t *testing.T) {
	t.Parallel()
	const backlog = 20
	r := tap(t, kafkatest.Shared(t), 4)
	r.config.MaxBytes, r.config.ReadAhead = 1000, 1
	r.start(0, 1, 2, 3)
	id := r.settle()
	random := rand.NewChaCha8([32]byte{})
	for _, index := range append(make([]int32, backlog), 1, 2, 3) {
		noise := make([]byte, 900) // which no codec shrinks
		_, _ = random.Read(noise)
		r.write(index, fmt.Sprint(index)+string(noise))
	}
	var order []byte
	for _, value := range r.read(backlog + 3) {
		order = append(order, value[0])
	}
	if last := strings.LastIndexAny(string(order), "123"); last > 7 {
		t.Errorf("the partitions were served in the order %s", order)
	}
	if r.settle() != id {
		t.Error("the session was replaced")
	}
}

func TestRandomChangesLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	const partitions = 5
	r := tap(t, kafkatest.Shared(t), partitions)
	r.config.MaxWait /= 10
	r.Fetcher = fetch.Start(r.cluster, r.config, r.at(0, 0, 1, 2, 3, 4), nil)
	defer r.Close()
	r.settle()
	random := rand.New(rand.NewPCG(1, 2))
	var ends [partitions]int64
	for step := range 100 {
		index := random.Int32N(partitions)
		p, value := r.partition(index), fmt.Sprint(step)
		disturb := []func() (undo func()){
			func() func() { r.Pause(p); return func() { r.Resume(p) } },
			func() func() { return func() { r.Seek(p, r.at(ends[index], index)[p]) } },
			func() func() { r.proxy.Cut(); return func() {} },
			func() func() {
				r.Remove([]cluster.Partition{p})
				return func() { r.Add(r.at(ends[index], index), nil, r.config.TopicIDs) }
			},
		}
		undo := disturb[random.IntN(len(disturb))]()
		r.write(index, value)
		undo()
		r.expect(value)
		ends[index]++
	}
	for index, end := range ends {
		r.awaitEnd(int32(index), end)
	}
	kafkatest.Eventually(t, "the end to be reached", func() bool { return !r.Behind() })
}
