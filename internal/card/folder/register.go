package folder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"strings"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

const registerVersion = 1

var errOutOfReach = errors.New("no output of this map leads there")

// Register is the compacted topic TID.files. A transaction records there the ids
// of the files whose messages it holds, as it would otherwise store offsets.
type Register struct {
	cluster   *cluster.Cluster
	target    *write.Target
	partition work.Partition
}

// entry is the value of a record in the register.
type entry struct {
	Version int `json:"version"`
	// Files holds the size of each file, by its id.
	Files map[string]int64 `json:"files,omitempty"`
	// Mark is set in place of Files by a process that is about to read the register.
	Mark string `json:"mark,omitempty"`
}

// NewRegister returns the register of an output. It does not connect. Without
// a -TID it records nothing, and serves to read the registers of earlier owners.
func NewRegister(pool *write.Pool, settings *commands.Producer, target *write.Target) (*Register, error) {
	brokers, err := pool.Cluster(settings.Connection)
	r := &Register{cluster: brokers, target: target}
	if id := settings.Delivery.TransactionalID; id != "" {
		r.partition.Topic = regexp.MustCompile(`[^a-zA-Z0-9._-]`).ReplaceAllString(id, "_") + match.RegisterSuffix
	}
	return r, err
}

// records reports whether there is a -TID. The register may be nil.
func (r *Register) records() bool { return r != nil && r.partition.Topic != "" }

// in returns another register of the same cluster.
func (r *Register) in(topic string) *Register {
	return &Register{cluster: r.cluster, target: r.target, partition: work.Partition{Topic: topic}}
}

func (r *Register) clusterID(ctx context.Context) (string, error) {
	id, err := r.cluster.ID(ctx)
	return id, fault.Default(fault.TargetDown, err)
}

func (r *Register) create(ctx context.Context) error {
	return fault.Default(fault.TargetDown, r.cluster.CreateCompacted(ctx, r.partition.Topic))
}

// add writes a record in the producer's transaction.
func (r *Register) add(ctx context.Context, producer *produce.Producer, key string, e entry) error {
	e.Version = registerVersion
	value, err := json.Marshal(e)
	if err != nil {
		return err
	}
	err = producer.Send(ctx, &header.Message{Topic: r.partition.Topic, Key: []byte(key), Value: value}, 0)
	if err = cmp.Or(producer.Flush(ctx), err); err == nil && len(producer.Refusals()) > 0 {
		err = producer.Refusals()[0]
	}
	_, refused := errors.AsType[*produce.RefusedError](err)
	switch {
	case wire.Is(err, kafka.UnknownTopicOrPartition):
		return fault.Mark(fault.InDoubt, r.failure(errors.New(err.Error()))) // the next Source creates it again
	case refused: // no file is to blame
		return fault.Mark(fault.NeedsPerson, r.failure(errors.New(err.Error())))
	case fault.Classify(err) == fault.NeedsPerson && !errors.Is(err, fault.ErrFenced):
		return r.failure(err)
	}
	return err
}

func (r *Register) failure(err error) error {
	return fault.Hint(fault.New(fault.TargetDown, "the record of sent files: %w", err), "a folder under -TID needs Read and Write on topic %s", r.partition.Topic)
}

// committed returns the size of each claimed file whose transaction has committed. The register may be nil.
func (r *Register) committed(ctx context.Context, key string, o owner, claims []*file) (map[string]int64, error) {
	if r == nil && o.Register != "" {
		return nil, errOutOfReach
	} else if r == nil {
		return nil, nil
	}
	if id, err := r.clusterID(ctx); err != nil {
		return nil, err
	} else if o.Register != "" && o.Cluster != id {
		return nil, errOutOfReach
	}
	found := findings{claimed: map[string]bool{}, sizes: map[string]int64{}}
	for _, file := range claims {
		found.claimed[file.id] = true
	}
	// Ours is always read, since a release that writes no note may have run after the one that did.
	if r.records() {
		if err := r.readToMark(ctx, key, found); err != nil {
			return nil, err
		}
	}
	var err error
	switch theirs := r.in(o.Register); {
	case len(found.sizes) == len(claims):
	case o.Version == 0:
		err = r.readOthers(ctx, found)
	case o.Register == "" || o.Register == r.partition.Topic:
	case r.records() && o.trusted:
		if err = theirs.create(ctx); err == nil {
			err = theirs.readToMark(ctx, key, found)
		}
	default:
		if err = theirs.create(ctx); err == nil {
			err = theirs.readToEnd(ctx, found)
		}
	}
	return found.sizes, err
}

// findings gathers what registers say of some claims.
type findings struct {
	claimed map[string]bool
	sizes   map[string]int64
}

func (f findings) add(e entry) {
	maps.DeleteFunc(e.Files, func(id string, _ int64) bool { return !f.claimed[id] })
	maps.Copy(f.sizes, e.Files)
}

// readOthers searches every other register that we may read, for claims that have no owner's note. An id is in one at most.
func (r *Register) readOthers(ctx context.Context, found findings) error {
	topics, err := r.cluster.Topics(ctx)
	if err != nil {
		return r.failure(err)
	}
	for _, topic := range topics {
		if !strings.HasSuffix(topic.Name, match.RegisterSuffix) || topic.Name == r.partition.Topic || len(topic.Partitions) != 1 {
			continue
		}
		if err := r.in(topic.Name).readToEnd(ctx, found); err != nil && fault.Classify(err) != fault.NeedsPerson {
			return err
		}
	}
	return nil
}

// readToEnd is for a register in which we cannot write a mark. Its end lies after any open transaction, so it waits for that.
func (r *Register) readToEnd(ctx context.Context, found findings) error {
	ends, err := r.cluster.ListOffsets(ctx, []work.Partition{r.partition}, cluster.Latest, false)
	if err != nil {
		return r.failure(err)
	}
	return r.read(ctx, ends[r.partition].Offset, func(e entry) bool {
		found.add(e)
		return e.Version == 0 // the topic is only named like a register
	})
}

// readToMark commits a mark, and reads until it meets that. A broker that has just lost
// the partition reports an end that may lack the last commit, and that file would be sent twice.
// The mark also comes after the record of another -TID's open transaction, so it waits for that.
func (r *Register) readToMark(ctx context.Context, key string, found findings) error {
	m := &mark{Register: r, key: key + " mark", id: newID()}
	var unit work.Unit
	defer unit.Rollback()
	r.target.Declare(&unit)
	unit.Enlist(m)
	if err := unit.Commit(ctx); err != nil {
		if fault.Classify(err) == fault.InDoubt {
			return fault.Mark(fault.Wait, err) // a mark can simply be written again
		}
		return err
	}
	return r.read(ctx, math.MaxInt64, func(e entry) bool {
		found.add(e)
		return e.Mark == m.id
	})
}

// read visits the committed entries before an offset, until visit has had enough.
func (r *Register) read(ctx context.Context, end int64, visit func(entry) (enough bool)) error {
	if err := r.fetch(ctx, end, visit); err != nil {
		return r.failure(err)
	}
	return nil
}

func (r *Register) fetch(ctx context.Context, end int64, visit func(entry) bool) error {
	earliest := func(ctx context.Context) (work.Offsets, error) {
		return r.cluster.ListOffsets(ctx, []work.Partition{r.partition}, cluster.Earliest, true)
	}
	starts, err := earliest(ctx)
	if err != nil || starts[r.partition].Offset >= end {
		return err
	}
	fetcher := fetch.Start(r.cluster, fetch.Config{
		Committed: true, MinBytes: 1, MaxBytes: 1 << 20, MaxWait: pollInterval, ReadAhead: 1 << 20,
		// Compaction may move the start meanwhile. To read a record twice does no harm.
		Relocate: func(ctx context.Context, _ fetch.Displacement) (cluster.Position, error) {
			starts, err := earliest(ctx)
			return starts[r.partition], err
		},
	}, starts, starts)
	defer fetcher.Close()
	for {
		patience, cancel := context.WithTimeout(ctx, r.cluster.Config().APITimeout)
		chunk, err := fetcher.Poll(patience)
		if cancel(); err != nil {
			return cmp.Or(ctx.Err(), fetcher.Trouble(), err)
		}
		enough := false
		for m := new(header.Message); err == nil && chunk.Next(m); {
			var e entry
			e, err = parseEntry(m)
			enough = visit(e) || enough
		}
		err = cmp.Or(err, chunk.Err())
		enough = enough || chunk.Position().Offset >= end
		chunk.Release()
		if enough || err != nil {
			return err
		}
	}
}

func parseEntry(m *header.Message) (e entry, err error) {
	// What is no entry is someone else's. But a later version's may name a claimed file.
	if _ = json.Unmarshal(m.Value, &e); e.Version > registerVersion {
		err = fmt.Errorf("topic %s offset %d has version %d, and this release reads %d", m.Topic, m.Offset, e.Version, registerVersion)
	}
	return e, fault.Mark(fault.NeedsPerson, err)
}

// mark is the input of a commit that writes only a mark.
type mark struct {
	*Register
	key, id string
}

func (m *mark) Progress() (work.Committer, work.Offsets) { return m, work.Offsets{m.partition: {}} }
func (*mark) Settle(bool)                                {}
func (*mark) Check(*work.Progress) error                 { return nil }

func (*mark) Commit(context.Context, *work.Progress) (bool, error) { return true, nil }

func (*mark) Begin(context.Context, *work.Progress) error { return nil }
func (m *mark) Cluster(*work.Progress) *cluster.Cluster   { return m.cluster }
func (*mark) Admit(string) error                          { return nil }

func (m *mark) Ride(ctx context.Context, producer *produce.Producer, _ *work.Progress) error {
	return m.add(ctx, producer, m.key, entry{Mark: m.id})
}
