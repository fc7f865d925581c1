package folder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

const registerVersion = 1

// Register is the compacted topic TID.files. A transaction records there the ids
// of the files whose messages it holds, as it would otherwise store offsets.
type Register struct {
	cluster   *cluster.Cluster
	target    *work.Target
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

// NewRegister returns the register of an output with a -TID. It does not connect.
func NewRegister(pool *work.Pool, settings *commands.Producer, target *work.Target) (*Register, error) {
	brokers, err := pool.Cluster(settings.Connection)
	topic := regexp.MustCompile(`[^a-zA-Z0-9._-]`).ReplaceAllString(settings.Delivery.TransactionalID, "_") + work.RegisterSuffix
	return &Register{cluster: brokers, target: target, partition: work.Partition{Topic: topic}}, err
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
	case fault.Classify(err) == fault.NeedsPerson && !errors.Is(err, work.ErrFenced):
		return r.failure(err)
	}
	return err
}

func (r *Register) failure(err error) error {
	return fault.Hint(fault.New(fault.TargetDown, "the record of sent files: %w", err), "a folder under -TID needs Read and Write on topic %s", r.partition.Topic)
}

// find returns the size of each claimed file whose transaction has committed.
//
// A broker that has just lost the partition reports an end that may lack the
// last commit, and that file would be sent twice. So find commits a mark, and
// reads until it meets that.
func (r *Register) find(ctx context.Context, key string, claims []*file) (map[string]int64, error) {
	m := &mark{Register: r, key: key + " mark", id: newID()}
	var unit work.Unit
	defer unit.Rollback()
	unit.Use(r.target)
	unit.Enlist(m)
	if err := unit.Commit(ctx); err != nil {
		if fault.Classify(err) == fault.InDoubt {
			return nil, fault.Mark(fault.Wait, err) // a mark can simply be written again
		}
		return nil, err
	}
	claimed, committed := map[string]bool{}, map[string]int64{}
	for _, file := range claims {
		claimed[file.id] = true
	}
	err := r.readUntil(ctx, m.id, func(id string, size int64) {
		if claimed[id] {
			committed[id] = size
		}
	})
	if err != nil {
		return nil, r.failure(err)
	}
	return committed, nil
}

func (r *Register) readUntil(ctx context.Context, mark string, visit func(id string, size int64)) error {
	earliest := func(ctx context.Context) (work.Offsets, error) {
		return r.cluster.ListOffsets(ctx, []work.Partition{r.partition}, cluster.Earliest, true)
	}
	starts, err := earliest(ctx)
	if err != nil {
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
		marked := false
		for m := new(header.Message); err == nil && chunk.Next(m); {
			var e entry
			e, err = parseEntry(m)
			for id, size := range e.Files {
				visit(id, size)
			}
			marked = marked || e.Mark == mark
		}
		err = cmp.Or(err, chunk.Err())
		if chunk.Release(); marked || err != nil {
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

func (m *mark) Begin(ctx context.Context, p *work.Progress) error {
	_, err := p.Join(ctx, m.cluster, func(ctx context.Context, producer *produce.Producer) error {
		return m.add(ctx, producer, m.key, entry{Mark: m.id})
	})
	return err
}

func (*mark) Commit(context.Context, *work.Progress) (bool, error) { return true, nil }
