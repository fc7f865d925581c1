package launcher_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// serviceWatch sends each number to a service with these settings, and writes what that answers.
func (r *rig) serviceWatch(handler http.HandlerFunc, settings string) launcher.Watch {
	server := httptest.NewServer(handler)
	r.t.Cleanup(server.Close)
	text := `
services: {wms: {url: "$URL/api", ` + settings + `}}
inputs: [{name: order, kafka: -SRV $SRV -TP $IN -GID $GROUP -ETP $FAILED, format: json}]
outputs:
  - {name: parcel, service: wms, path: '"/orders/" + order.key', format: json, rule: order.value}
  - {kafka: -SRV $SRV -TP $OUT -TID $GROUP, format: json, rule: parcel.body}`
	path := filepath.Join(r.t.TempDir(), "ship.map.yaml")
	must(r.t, os.WriteFile(path, []byte(strings.ReplaceAll(r.expand(text), "$URL", server.URL)), 0o600))
	m, err := launcher.LoadMap(path, "", nil)
	must(r.t, err)
	return launcher.Watch{Name: "ship", Map: m, Retry: launcher.Retry{Attempts: 1, Backoff: time.Millisecond}}
}

// moodyService treats the first attempt of some numbers badly, and revokes its token now and then.
type moodyService struct {
	t         *testing.T
	mu        sync.Mutex
	token     int
	attempts  map[int]int
	keys      map[int]string
	delivered map[string][]int // by path
}

func (s *moodyService) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if s.answer(w, r, body) {
		return
	}
	<-r.Context().Done()
}

func (s *moodyService) answer(w http.ResponseWriter, r *http.Request, body []byte) (answered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.URL.Path == "/token" {
		s.token++
		fmt.Fprintf(w, `{"access_token":"token-%d","expires_in":3600}`, s.token)
		return true
	}
	n, key := number(body), r.Header.Get("Idempotency-Key")
	if earlier, seen := s.keys[n]; seen && earlier != key {
		s.t.Errorf("%d came with the keys %q and %q", n, earlier, key)
	}
	s.keys[n] = key
	if r.Header.Get("Authorization") != fmt.Sprint("Bearer token-", s.token) {
		w.WriteHeader(http.StatusUnauthorized)
		return true
	}
	s.attempts[n]++
	switch attempt := s.attempts[n]; {
	case n%50 == 7:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case n == 20 && attempt <= 4:
		w.WriteHeader(http.StatusInternalServerError)
	case n == 31 && attempt == 1:
		return false
	case n == 31 && attempt == 2:
		w.WriteHeader(http.StatusConflict)
	case n == 42 && attempt == 1:
		w.WriteHeader(http.StatusTooManyRequests)
	case n == 53 && attempt == 1:
		panic(http.ErrAbortHandler)
	case n == 64 && attempt == 1:
		s.token++
		w.WriteHeader(http.StatusUnauthorized)
	default:
		s.delivered[r.URL.Path] = append(s.delivered[r.URL.Path], n)
		_, _ = w.Write(body)
	}
	return true
}

func TestAMoodyServiceGetsEveryMessageInOrder(t *testing.T) {
	const count = 100
	r := newRig(t, 2)
	r.fill(0, count, 2, 10)
	s := &moodyService{t: t, attempts: map[int]int{}, keys: map[int]string{}, delivered: map[string][]int{}}
	watch := r.serviceWatch(s.serve, `timeout: 1s, oauth: {token_url: "$URL/token", client_id: ship, client_secret: hush}`)
	watch.Workers, watch.Order = 8, launcher.ByKey
	status := start(t, watch).awaitMessages(count)

	r.checkExactlyOnce(count)
	if failed := slices.Sorted(slices.Values(r.values(r.failed))); !slices.Equal(failed, []string{"57", "7"}) {
		t.Errorf("set aside: %q", failed)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, numbers := range s.delivered {
		if !slices.IsSorted(numbers) {
			t.Errorf("%s got %v", path, numbers)
		}
	}
	distinct := map[string]bool{}
	for _, key := range s.keys {
		distinct[key] = true
	}
	if len(distinct) != count {
		t.Errorf("%d messages had %d keys", count, len(distinct))
	}
	if got := status.Services[0]; got.Name != "wms" || got.Done != count-2 || got.Bad != 2 || got.Throttled != 1 || got.Failed < 7 {
		t.Errorf("the status has %+v", got)
	}
}

func TestRetryAfterHoldsBackEveryWorkerOfAReadyWatch(t *testing.T) {
	const count, interval = 8, 100 * time.Millisecond
	r := newRig(t, 1)
	r.fill(0, count, 1, count)
	var mu sync.Mutex
	var arrivals []time.Time
	watch := r.serviceWatch(func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		arrivals = append(arrivals, time.Now())
		if len(arrivals) == 1 {
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}, "rate: 10/s")
	watch.Workers, watch.Order = count, launcher.ByKey
	l := start(t, watch)
	throttled := l.await("throttling", func(s launcher.WatchStatus) bool { return strings.HasPrefix(s.Reason, "throttled by service wms") })
	if !throttled.Ready {
		t.Errorf("a throttled watch is %s", throttled.State)
	}
	l.awaitMessages(count)
	mu.Lock()
	defer mu.Unlock()
	// On a slow machine, a request or two may have left before the 429 was read.
	for i, at := range arrivals[3:] {
		if least := 2*time.Second + time.Duration(i)*interval; at.Sub(arrivals[0]) < least {
			t.Errorf("request %d came after %s, and not %s", i+4, at.Sub(arrivals[0]), least)
		}
	}
}

func TestALongRetryAfterDoesNotHoldUpAStop(t *testing.T) {
	r := newRig(t, 1)
	r.fill(0, 2, 1, 2)
	l := start(t, r.serviceWatch(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "k1") {
			w.Header().Set("Retry-After", "300")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, 0)
	}, ""))
	l.await("throttling", func(s launcher.WatchStatus) bool { return strings.HasPrefix(s.Reason, "throttled by service wms") })
	l.stop() // fails if the shutdown timeout has cut it short
	r.awaitCommitted(0, 1)
}

func TestAReplayedMessageKeepsItsIdempotencyKey(t *testing.T) {
	r := newRig(t, 1)
	r.fill(0, 1, 1, 1)
	var keys journal
	l := start(t, r.serviceWatch(func(w http.ResponseWriter, request *http.Request) {
		keys.add(request.Header.Get("Idempotency-Key"))
		if len(keys.all()) == 1 {
			w.WriteHeader(http.StatusBadRequest)
		}
	}, ""))
	l.awaitMessages(1)
	r.Settle(t)
	must(t, l.Replay(kafkatest.Context(t), "ship", r.failed+":0-0", false))
	l.awaitMessages(2)
	r.fill(0, 1, 1, 1)
	l.awaitMessages(3)
	if got := keys.all(); got[0] != got[1] || got[2] == got[0] {
		t.Errorf("a message, its replay and its twin had the keys %q", got)
	}
}

func TestAMessageThatAlwaysGetsA500CanBeSkipped(t *testing.T) {
	r := newRig(t, 1)
	r.fill(0, 2, 1, 2)
	l := start(t, r.serviceWatch(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "k0") {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprint(w, 1)
	}, ""))
	l.awaitState(launcher.StateOutage)
	blocked, err := l.Blocked("ship", r.in+":0-0")
	must(t, err)
	_, err = blocked.SkipTo(kafkatest.Context(t), r.failed)
	must(t, err)
	l.awaitMessages(2)
	r.checkExactlyOnce(2)
}
