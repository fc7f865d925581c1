package work_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/cardtest"
	"kafka-adapter/internal/card/file"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/work"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func linesIn(output work.Route, content func() string) cardtest.Subject {
	return cardtest.Subject{
		Add:  func(u *work.Unit, line string) error { return u.Write(output, work.Partition{}, []byte(line+"\n")) },
		Read: func() []string { return strings.FieldsFunc(content(), func(r rune) bool { return r == '\n' }) },
	}
}

func fileSubject(options file.Options) func(*testing.T) cardtest.Subject {
	return func(t *testing.T) cardtest.Subject {
		path := filepath.Join(t.TempDir(), "out")
		return linesIn(file.New(path, options), func() string {
			content, err := os.ReadFile(path)
			if !errors.Is(err, fs.ErrNotExist) {
				must(t, err)
			}
			return string(content)
		})
	}
}

func streamSubject(*testing.T) cardtest.Subject {
	var content strings.Builder
	subject := linesIn(file.NewStream("stream", &content, nil), content.String)
	subject.Keeps, subject.Repeats = true, true
	return subject
}

func memorySubject(*testing.T) cardtest.Subject {
	memory := &cardtest.Memory{Label: "memory"}
	return linesIn(memory, func() (content string) {
		for _, record := range memory.Records() {
			content += record.Data
		}
		return content
	})
}

// newTarget returns a target for a new topic, and a function that reads the topic.
func newTarget(t *testing.T, transactional bool) (*write.Pool, *commands.Producer, *write.Target, func() []string) {
	broker := kafkatest.Shared(t)
	topic := broker.Topic(t, 1)
	command := "-SRV " + broker.Addr() + " -TP " + topic
	if transactional {
		command += " -TID " + broker.Name(t)
	}
	settings, err := commands.ParseProducer(command, commands.Options{})
	must(t, err)
	pool := write.NewPool(nil)
	t.Cleanup(func() { must(t, pool.Close()) })
	target, err := pool.Target(settings)
	must(t, err)
	return pool, settings, target, func() []string { return kafkatest.Values(broker.ReadAll(t, topic)) }
}

func kafkaSubject(transactional bool) func(*testing.T) cardtest.Subject {
	return func(t *testing.T) cardtest.Subject {
		_, _, target, read := newTarget(t, transactional)
		add := func(u *work.Unit, line string) error {
			return target.Put(u, &header.Message{Value: []byte(line), Partition: header.AnyPartition})
		}
		return cardtest.Subject{Add: add, Read: read, Keeps: !transactional}
	}
}

func TestEveryOutputPassesTheSuite(t *testing.T) {
	for name, subject := range map[string]func(*testing.T) cardtest.Subject{
		"replaced file":     fileSubject(file.Options{}),
		"appended file":     fileSubject(file.Options{Append: true}),
		"stream":            streamSubject,
		"memory":            memorySubject,
		"Kafka":             kafkaSubject(false),
		"Kafka transaction": kafkaSubject(true),
	} {
		t.Run(name, func(t *testing.T) { cardtest.RunOutput(t, subject) })
	}
}

func TestCommitCallsOutputsAndInputsInTheWrittenOrder(t *testing.T) {
	for failing, want := range map[string]string{
		"": "group check, early open, late open, group begin, early write, early prepare, late write, late prepare, " +
			"early publish, late publish, group commit, early settle, late settle",
		"late open": "group check, early open, late open, early abort",
		"late publish": "group check, early open, late open, group begin, early write, early prepare, late write, late prepare, " +
			"early publish, late publish, late abort, early settle",
	} {
		var calls []string
		hook := func(name string) cardtest.Hook {
			return func(_ context.Context, step cardtest.Step) error {
				call := name + " " + string(step)
				calls = append(calls, call)
				if call == failing {
					return errors.New("broken")
				}
				return nil
			}
		}
		var unit work.Unit
		must(t, unit.Write(&cardtest.Memory{Label: "late", Late: true, Hook: hook("late")}, work.Partition{}, nil))
		must(t, unit.Write(&cardtest.Memory{Label: "early", Hook: hook("early")}, work.Partition{}, nil))
		unit.Enlist((&cardtest.Group{Hook: hook("group")}).Done(work.Offsets{{Topic: "orders"}: {Offset: 1}}))
		err := unit.Commit(t.Context())
		if got := strings.Join(calls, ", "); got != want || (err == nil) != (failing == "") {
			t.Errorf("with %q failing, the commit returned %v after\n%s\nwant\n%s", failing, err, got, want)
		}
	}
}

func TestAnOutputLearnsOriginsAndOffsetsAndTheirFate(t *testing.T) {
	first, second := work.Partition{Topic: "orders"}, work.Partition{Topic: "orders", Index: 1}
	offsets := work.Offsets{first: {Offset: 3}, second: {Offset: 9}}
	for _, failure := range []error{nil, errors.New("broken")} {
		var memory cardtest.Memory
		group := cardtest.Group{Hook: cardtest.FailAt(cardtest.Commit, failure)}
		var units []*work.Unit
		var want []cardtest.Record
		for _, p := range []work.Partition{first, second} {
			unit := &work.Unit{Origin: p}
			must(t, unit.Write(&memory, work.Partition{}, []byte("row")))
			unit.Enlist(group.Done(work.Offsets{p: offsets[p]}))
			units = append(units, unit)
			want = append(want, cardtest.Record{Origin: p, Data: "row", Offsets: offsets, Stored: failure == nil})
		}
		err := work.Commit(t.Context(), units...)
		if got := memory.Records(); !errors.Is(err, failure) || !reflect.DeepEqual(got, want) {
			t.Errorf("the commit returned %v, and the output holds %v, want %v", err, got, want)
		}
	}
}

// joiningInput is an input that takes part in the commit's transaction.
type joiningInput struct {
	cardtest.Group
	on  *cluster.Cluster
	id  string
	add func(context.Context, *produce.Producer) error
}

func (in *joiningInput) Progress() (work.Committer, work.Offsets) {
	return in, work.Offsets{{Topic: "inbox"}: {Offset: 1}}
}

func (*joiningInput) Settle(bool) {}

func (in *joiningInput) Cluster(*work.Progress) *cluster.Cluster { return in.on }

func (in *joiningInput) Admit(id string) error {
	in.id = id
	return nil
}

func (in *joiningInput) Ride(ctx context.Context, producer *produce.Producer, _ *work.Progress) error {
	return in.add(ctx, producer)
}

func TestAnInputAddsARecordToTheTransaction(t *testing.T) {
	pool, settings, target, read := newTarget(t, true)
	brokers, err := pool.Cluster(settings.Connection)
	must(t, err)
	failure := errors.New("broken")
	add := func(ctx context.Context, producer *produce.Producer) error {
		note := header.Message{Topic: settings.Topics[0].Name, Value: []byte("note"), Partition: header.AnyPartition}
		return errors.Join(producer.Send(ctx, &note, 0), producer.Flush(ctx), failure)
	}
	var unit work.Unit
	must(t, target.Put(&unit, &header.Message{Value: []byte("row"), Partition: header.AnyPartition}))
	in := &joiningInput{on: brokers, add: add}
	unit.Enlist(in)
	if err := unit.Commit(t.Context()); !errors.Is(err, failure) || len(read()) > 0 {
		t.Fatalf("the commit returned %v, and left %q", err, read())
	}
	if in.id != settings.Delivery.TransactionalID {
		t.Errorf("it joined %q", in.id)
	}
	failure = nil
	must(t, unit.Commit(t.Context()))
	if got := strings.Join(read(), " "); got != "row note" {
		t.Errorf("the topic holds %q", got)
	}
}
