package schemas

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/ports"
	"kafka-adapter/internal/test/testkit"
)

// The default outlasts a watch's three attempts, after which it would give up on bad data.
var outage = flag.Duration("outage", 4*time.Second, "how long the registry stays away once the watch has noticed")

const optionalNote = `,{"name":"note","type":"string","default":""}`

func orderSchema(moreFields string) string {
	return `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"}` + moreFields + `]}`
}

// order returns the wire prefix and an order's first field. Go's varint is Avro's long.
func order(schemaID, id int) string {
	return string(binary.AppendVarint(binary.BigEndian.AppendUint32([]byte{0}, uint32(schemaID)), int64(id)))
}

// registering keeps the parallel tests apart: Apicurio has answered "already exists" when they registered at once.
var registering sync.Mutex

func (r rig) register(t *testing.T, subject, schema string) int {
	t.Helper()
	registering.Lock()
	defer registering.Unlock()
	id, err := r.client(t).RegisterSchema(t.Context(), subject, sr.Schema{Schema: schema}, -1, -1)
	must(t, err)
	return id
}

// behindProxy returns the rig with its registry behind a proxy, which gives requests to failure while away is set.
func (r rig) behindProxy(t *testing.T, failure http.HandlerFunc) (_ rig, away *atomic.Bool) {
	t.Helper()
	target, err := url.Parse(r.registry)
	must(t, err)
	away = new(atomic.Bool)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = httpClient.Transport
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if away.Load() {
			failure(w, request)
		} else {
			proxy.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	return rig{r.Broker, server.URL}, away
}

// watch is a running exactly-once copy from one topic to another.
type watch struct {
	rig
	in, out, failed, group, control string
}

func (r rig) newWatch(t *testing.T) watch {
	t.Helper()
	control, err := ports.Free()
	must(t, err)
	return watch{r, r.Topic(t, 3), r.Topic(t, 1), r.Topic(t, 1), r.Name(t), control}
}

func (w watch) start(t *testing.T, input, output string) {
	t.Helper()
	cmd := program(t, "watch", "--listen", w.control, "--put", w.on(w.out)+"-TID "+w.group+" "+output,
		w.on(w.in)+"-AOR earliest -GID "+w.group+" -ETP "+w.failed+" "+input)
	cmd.Env = append(cmd.Environ(), "KAFKA_ADAPTER_TOKEN="+w.group)
	var log testkit.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // fails only if it has ended
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("the watch said:\n%s", &log)
		}
	})
}

// send spreads values over the input's partitions.
func (w watch) send(t *testing.T, values ...string) {
	t.Helper()
	records := kafkatest.Records(w.in, values...)
	for i, record := range records {
		record.Partition = int32(i % 3)
	}
	w.Produce(t, records...)
}

// finish waits until all the input is committed, and then compares the output, in any order.
func (w watch) finish(t *testing.T, want []string) {
	t.Helper()
	kafkatest.Eventually(t, "the input to be committed", func() bool {
		committed := w.Committed(t, w.group, w.in)
		for partition, end := range w.Ends(t, w.in) {
			if committed[partition] < end {
				return false
			}
		}
		return len(w.ReadAll(t, w.out)) >= len(want)
	})
	got := kafkatest.Values(w.ReadAll(t, w.out))
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("the output (-want +got):\n%s", diff)
	}
}

// outageShown returns an error unless the watch's status blames an outage of the registry.
func (w watch) outageShown() error {
	request, err := http.NewRequest(http.MethodGet, "http://"+w.control+"/status", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+w.group)
	reply, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	var status struct {
		Watches []struct{ State, Reason string }
	}
	if err := json.NewDecoder(reply.Body).Decode(&status); err != nil {
		return err
	}
	if all := status.Watches; len(all) == 1 && all[0].State == "outage" && strings.Contains(all[0].Reason, "registry") {
		return nil
	}
	return fmt.Errorf("the status is %+v", status)
}

// sitOut waits for the watch to show the outage, and ends it some time later.
func (w watch) sitOut(t *testing.T, away *atomic.Bool) {
	t.Helper()
	kafkatest.Retry(t, "the outage to show", w.outageShown)
	time.Sleep(*outage)
	kafkatest.Retry(t, "the outage to show still", w.outageShown)
	away.Store(false)
}

func (w watch) setNothingAside(t *testing.T) {
	t.Helper()
	if failed := w.ReadAll(t, w.failed); len(failed) > 0 {
		t.Errorf("%d messages are in the error topic, the first with %q", len(failed), failed[0].Headers)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func answer(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "try later", status) }
}

func TestAWatchThatReadsSitsOutTheRegistrysAbsence(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		failure  http.HandlerFunc
		commands string
	}{
		"hanging up":          {hangUp, "-VHM avro"},
		"429 under -DFM skip": {answer(http.StatusTooManyRequests), "-VHM avro -DFM skip"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, away := shared(t).behindProxy(t, c.failure)
			w := r.newWatch(t)
			known := r.register(t, w.in+"-value", orderSchema(""))
			added := r.register(t, w.in+"-value", orderSchema(optionalNote))
			w.start(t, c.commands, "")
			w.send(t, order(known, 1))
			want := []string{`{"id":1}`}
			w.finish(t, want)

			away.Store(true)
			w.send(t, order(known, 2))
			want = append(want, `{"id":2}`)
			w.finish(t, want) // a known schema goes on working

			var values []string
			for id := 3; id < 100; id += 2 {
				values = append(values, order(added, id)+"\x02x", order(known, id+1))
				want = append(want, fmt.Sprintf(`{"id":%d,"note":"x"}`, id), fmt.Sprintf(`{"id":%d}`, id+1))
			}
			w.send(t, values...)
			w.sitOut(t, away)
			w.finish(t, want)
			w.setNothingAside(t)
		})
	}
}

func TestAWatchThatWritesSitsOutTheRegistrysAbsence(t *testing.T) {
	t.Parallel()
	r, away := shared(t).behindProxy(t, answer(http.StatusServiceUnavailable))
	w := r.newWatch(t)
	schemaID := r.register(t, w.out+"-value", orderSchema(""))
	var values, want []string
	for id := range 100 {
		values, want = append(values, fmt.Sprintf(`{"id":%d}`, id)), append(want, order(schemaID, id))
	}
	away.Store(true)
	w.send(t, values...)
	w.start(t, "", "-VHM avro")
	w.sitOut(t, away)
	w.finish(t, want)
	w.setNothingAside(t)
}

func TestWhatCannotBeDecodedIsSetAsideUnchangedAndCanBeReplayed(t *testing.T) {
	t.Parallel()
	registry := kafkatest.FakeRegistry(t)
	w := rig{kafkatest.Shared(t), registry.URL()}.newWatch(t)
	const known, late = 1, 77
	registry.SeedSchema("orders", 1, known, sr.Schema{Schema: orderSchema("")})
	key := []byte(order(known, 9))
	bad := []*kgo.Record{
		{Topic: w.in, Partition: 0, Key: key, Value: []byte(order(late, 1) + "\x02x")},
		{Topic: w.in, Partition: 1, Key: key, Value: []byte(`{"id":2}`)},
		{Topic: w.in, Partition: 2, Key: key, Value: []byte(order(known, 3) + "\xffleft over")},
	}
	w.Produce(t, bad...)
	w.send(t, order(known, 4))
	w.start(t, "-KHM avro -VHM avro", "")
	w.finish(t, []string{`{"id":4}`})

	var failed []*kgo.Record
	kafkatest.Eventually(t, "three messages in the error topic", func() bool {
		failed = w.ReadAll(t, w.failed)
		return len(failed) >= len(bad)
	})
	describe := func(records []*kgo.Record) (lines []string) {
		for _, record := range records {
			lines = append(lines, fmt.Sprintf("%q %q", record.Key, record.Value))
		}
		return slices.Sorted(slices.Values(lines))
	}
	if diff := cmp.Diff(describe(bad), describe(failed)); diff != "" {
		t.Fatalf("the error topic (-want +got):\n%s", diff)
	}

	// The missing schema turns up. The other two messages stay bad, and are set aside again.
	registry.SeedSchema("orders", 2, late, sr.Schema{Schema: orderSchema(optionalNote)})
	kafkatest.Output(t, program(t, "replay", "--execute", "-SRV "+w.Addr()+" -TP "+w.failed+" -GID "+w.group+"-replay"))
	w.finish(t, []string{`{"id":4}`, `{"id":1,"note":"x"}`})
}

func TestAGetCommitsUpToWhatItCannotDecode(t *testing.T) {
	t.Parallel()
	r := shared(t)
	topic, group := r.Topic(t, 1), r.Name(t)
	known := r.register(t, topic+"-value", orderSchema(""))
	r.Produce(t, kafkatest.Records(topic, order(known, 1), order(999999, 2), order(known, 3))...)
	commands := r.on(topic) + "-VHM avro -GID " + group + " -AOR earliest -QTY S -LSN 0"

	var said strings.Builder
	get := program(t, "get", "--format", "lines", commands)
	get.Stderr = &said
	got, _ := get.Output() // the exit code says how it ended
	if code := get.ProcessState.ExitCode(); code != exitBadInput || string(got) != `{"id":1}`+"\n" {
		t.Errorf("the GET gave %q and code %d", got, code)
	}
	if !strings.Contains(said.String(), "offset 1") || !strings.Contains(said.String(), "999999") {
		t.Errorf("the error does not name the offset and the id: %s", &said)
	}
	if committed := r.Committed(t, group, topic)[0]; committed != 1 {
		t.Errorf("the group is at offset %d, want 1", committed)
	}
	if got := kafkatest.Output(t, program(t, "get", "--format", "lines", commands+" -DFM skip")); string(got) != `{"id":3}`+"\n" {
		t.Errorf("under -DFM skip the next GET gave %q", got)
	}
}
