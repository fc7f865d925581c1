package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// lookUp starts a watch that turns a customer's id into its name. A miss goes to the error topic at once.
func (r *rig) lookUp(table string) *running {
	r.t.Helper()
	path := filepath.Join(r.t.TempDir(), "test.map.yaml")
	must(r.t, os.WriteFile(path, []byte(r.expand(`
inputs:
  - {name: order, kafka: -SRV $SRV -TP $IN -GID $GROUP -AOR earliest -ETP $FAILED, format: text}
  - {name: customers, format: json, `+table+`}
outputs:
  - kafka: -SRV $SRV -TP $OUT
    format: text
    rule: VALID(customers[order.value].name, nil) ?? FAIL("unknown customer")`)), 0o600))
	m, err := launcher.LoadMap(path, "", nil)
	must(r.t, err)
	l := start(r.t, launcher.Watch{Name: "test", Map: m, Retry: launcher.Retry{Attempts: 1}})
	l.awaitState(launcher.StateRunning)
	return l
}

func following(topic, index string) string {
	return "kafka: -SRV $SRV -TP " + topic + ", follow: true, index: " + index
}

func customer(topic, id, name string) *kgo.Record {
	return &kgo.Record{Topic: topic, Key: []byte(id), Value: fmt.Appendf(nil, `{"id":%q,"name":%q}`, id, name)}
}

// namedAfterIDs returns a customer for each id, whose name is that id.
func namedAfterIDs(topic string, partition int32, ids string) (records []*kgo.Record) {
	for _, id := range words(ids) {
		record := customer(topic, id, id)
		record.Partition = partition
		records = append(records, record)
	}
	return records
}

func (r *running) awaitTable(what string, condition func(launcher.TableStatus) bool) launcher.WatchStatus {
	r.t.Helper()
	return r.await(what, func(s launcher.WatchStatus) bool { return len(s.Tables) == 1 && condition(s.Tables[0]) })
}

func TestAnOrderFindsTheCustomerWrittenJustBeforeIt(t *testing.T) {
	const rounds, each = 200, 50
	r := newRig(t, 2)
	customers := r.Topic(t, 3)
	l := r.lookUp(following(customers, "$key"))
	for round := range rounds {
		var entries, orders []*kgo.Record
		for n := round * each; n < (round+1)*each; n++ {
			id := fmt.Sprint(n)
			entry := customer(customers, id, id)
			entry.Partition = int32(n % 3)
			entries, orders = append(entries, entry), append(orders, &kgo.Record{Topic: r.in, Partition: int32(n % 2), Key: entry.Key, Value: entry.Key})
		}
		r.Produce(t, entries...)
		r.Produce(t, orders...)
	}
	equal(t, "failures", l.awaitMessages(rounds*each).Counters.Failures, 0)
	r.checkExactlyOnce(rounds * each)
}

func TestAMissWaitsBehindAnOpenTransaction(t *testing.T) {
	r := newRig(t, 1)
	customers := r.Topic(t, 1)
	r.Produce(t, customer(customers, "old", "Old"))
	l := r.lookUp(following(customers, "$key"))
	open := r.Begin(t, customer(customers, "aborted", "Never"))
	r.Produce(t, customer(customers, "new", "New"))
	r.put(0, "old", "new", "aborted")
	contains(t, l.awaitState(launcher.StateOutage).Reason, "open transaction at offset 1")
	equal(t, "the outputs meanwhile", r.values(r.out), words("Old"))
	equal(t, "the error topic meanwhile", len(r.values(r.failed)), 0)
	open.Abort(t)
	l.awaitMessages(3)
	equal(t, "the outputs", r.values(r.out), words("Old New"))
	equal(t, "the error topic", r.values(r.failed), words("aborted"))
}

func TestABadValueHoldsUpItsKeyUntilItIsMended(t *testing.T) {
	r := newRig(t, 1)
	customers := r.Topic(t, 1)
	r.Produce(t, customer(customers, "a", "Before"), customer(customers, "b", "Bee"), customer(customers, "c", "Gone"))
	l := r.lookUp(following(customers, "$key"))
	r.Produce(t, &kgo.Record{Topic: customers, Key: []byte("c")}, &kgo.Record{Topic: customers, Key: []byte("a"), Value: []byte("{")})
	l.awaitTable("the bad record", func(s launcher.TableStatus) bool { return s.BadRecords == 1 })
	contains(t, l.Status().Watches[0].Reason, "look-up table customers has a bad record: topic "+customers+" partition 0 offset 4")
	r.put(0, "b", "c", "a")
	contains(t, l.awaitState(launcher.StateOutage).Reason, `a tombstone for the key "a"`)
	r.Produce(t, customer(customers, "a", "After"))
	equal(t, "bad records", l.awaitMessages(3).Tables[0].BadRecords, 0)
	equal(t, "the outputs", r.values(r.out), words("Bee After"))
	equal(t, "the error topic", r.values(r.failed), words("c"))
}

func TestAFollowedTableSkipsABadRecordAndSeesANewPartition(t *testing.T) {
	r := newRig(t, 1)
	customers := r.Topic(t, 1)
	r.Produce(t, customer(customers, "a", "First"), &kgo.Record{Topic: customers, Value: []byte(`{"name":"No id"}`)})
	l := r.lookUp(following(customers, "id"))
	contains(t, l.Status().Watches[0].Reason, "no field id")
	r.GrowTopic(t, customers, 2)
	late := customer(customers, "b", "Second")
	late.Partition = 1
	must(t, r.Client(t, kgo.RecordPartitioner(kgo.ManualPartitioner())).ProduceSync(kafkatest.Context(t), late).FirstErr())
	r.put(0, "a", "b")
	l.awaitMessages(2)
	equal(t, "the outputs", r.values(r.out), words("First Second"))
}

func TestAFollowedTableKeepsTheLaterOfTwoPartitions(t *testing.T) {
	r := newRig(t, 1)
	customers := r.Topic(t, 2)
	client := r.Client(t, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	now := time.Now()
	write := func(partition int32, age time.Duration, record *kgo.Record) {
		record.Partition, record.Timestamp = partition, now.Add(-age)
		must(t, client.ProduceSync(kafkatest.Context(t), record).FirstErr())
	}
	write(0, time.Minute, customer(customers, "a", "New"))
	l := r.lookUp(following(customers, "$key"))
	write(0, time.Minute, &kgo.Record{Topic: customers, Key: []byte("b")})
	write(1, time.Hour, customer(customers, "a", "Old"))
	write(1, time.Hour, customer(customers, "b", "Deleted"))
	r.put(0, "missing", "a", "b") // the miss reads the table to its end
	l.awaitMessages(3)
	equal(t, "the outputs", r.values(r.out), words("New"))
	equal(t, "the error topic", r.values(r.failed), words("missing b"))
}

func TestAFailedRefreshShowsUntilOneSucceeds(t *testing.T) {
	r := newRig(t, 1)
	path := filepath.Join(t.TempDir(), "customers.json")
	write := func(text string) {
		must(t, os.WriteFile(path+".new", []byte(text), 0o600))
		must(t, os.Rename(path+".new", path))
	}
	write(`{"id":"a","name":"Kept"}`)
	l := r.lookUp("file: '" + path + "', index: id, refresh: 20ms")
	write(`{"name":"No id"}`)
	status := l.awaitTable("a stale table", func(s launcher.TableStatus) bool { return s.Stale })
	equal(t, "bad records", status.Tables[0].BadRecords, 1)
	contains(t, l.Status().Watches[0].Reason, "look-up table customers is stale")
	r.put(0, "a")
	l.awaitMessages(1)
	equal(t, "the outputs", r.values(r.out), words("Kept"))
	write(`{"id":"a","name":"Mended"}`)
	l.awaitTable("a current table", func(s launcher.TableStatus) bool { return !s.Stale && s.BadRecords == 0 })
}

func TestAFollowedTableForgetsADeletedTopic(t *testing.T) {
	kafkatest.NotOnEventHubs(t, "topic ids")
	r := newRig(t, 1)
	customers := r.Topic(t, 1)
	r.Produce(t, customer(customers, "a", "Old"), customer(customers, "b", "Old"))
	l := r.lookUp(following(customers, "$key"))
	r.DeleteTopic(t, customers)
	r.CreateTopic(t, customers, 1)
	must(t, r.Client(t).ProduceSync(kafkatest.Context(t), customer(customers, "c", "New")).FirstErr())
	r.put(0, "c", "a")
	l.awaitMessages(2)
	equal(t, "the outputs", r.values(r.out), words("New"))
	equal(t, "the error topic", r.values(r.failed), words("a"))
}

// holdFetchesAt holds back the fetches of one partition from this offset. The input's are left alone, if it is shorter.
func holdFetchesAt(proxy *kafkatest.Proxy, offset int64) *faultproxy.Fault {
	atOffset := func(request kmsg.Request) bool {
		topics := request.(*kmsg.FetchRequest).Topics
		return len(topics) == 1 && topics[0].Partitions[0].FetchOffset == offset
	}
	return proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), When: atOffset, Times: faultproxy.Always, Request: faultproxy.Hold})
}

func TestAFollowedTableIsReadAgainWhenRetentionOvertakesIt(t *testing.T) {
	for name, start := range map[string]string{
		"oldest": "", "offset": ":0-0 -AOR earliest", "latest": " -AOR latest", "from": " -FROM 1h", "tail": " -TAIL 1",
	} {
		t.Run(name, func(t *testing.T) {
			r, proxy := newProxiedRig(t, 1)
			customers := r.Topic(t, 1)
			r.Produce(t, customer(customers, "b", "Old"), customer(customers, "b", "Old"))
			l := r.lookUp(following(customers+start, "$key"))
			fetches := holdFetchesAt(proxy, 3)
			r.Produce(t, customer(customers, "a", "Old"))
			kafkatest.Await(t, "the next fetch", fetches.Hit())
			r.Produce(t, &kgo.Record{Topic: customers, Key: []byte("a")}, customer(customers, "c", "New"), customer(customers, "d", "New"))
			r.DeleteBefore(t, customers, 0, 4)
			fetches.Remove()
			r.put(0, "c", "a")
			l.awaitMessages(2)
			equal(t, "the outputs", r.values(r.out), words("New"))
			equal(t, "the error topic", r.values(r.failed), words("a"))
		})
	}
}

func TestAFollowedTableIsEmptyWhenRetentionHasTakenAll(t *testing.T) {
	for name, start := range map[string]string{"oldest": "", "offset": ":0-0 -AOR earliest"} {
		t.Run(name, func(t *testing.T) {
			r, proxy := newProxiedRig(t, 1)
			customers := r.Topic(t, 1)
			r.Produce(t, namedAfterIDs(customers, 0, "0 1 2")...)
			fetches := holdFetchesAt(proxy, 3)
			l := r.lookUp(following(customers+start, "$key"))
			kafkatest.Await(t, "the next fetch", fetches.Hit())
			r.Produce(t, &kgo.Record{Topic: customers, Key: []byte("0")})
			r.DeleteBefore(t, customers, 0, 4)
			fetches.Remove()
			r.put(0, "unknown", "0")
			l.awaitMessages(2)
			equal(t, "the error topic", r.values(r.failed), words("unknown 0"))
		})
	}
}

func TestAFollowedTableMayStartBeforeItsOldestMessage(t *testing.T) {
	r := newRig(t, 1)
	customers := r.Topic(t, 1)
	r.Produce(t, namedAfterIDs(customers, 0, "0 1 2")...)
	r.DeleteBefore(t, customers, 0, 1)
	l := r.lookUp(following(customers+":0-0 -AOR earliest", "$key"))
	r.put(0, "0", "2")
	l.awaitMessages(2)
	equal(t, "the outputs", r.values(r.out), words("2"))
}
