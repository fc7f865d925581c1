package folder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

const registerVersion = 1

// reasonsSize is how many bytes the reasons in one entry share, so that it fits in a record even when they are escaped.
const reasonsSize = 128 << 10

var errOutOfReach = errors.New("no output of this map leads there")

// Register is the compacted topic TID.files. A transaction records there the ids
// of the files whose messages it holds, as it would otherwise store offsets.
type Register struct {
	cluster *cluster.Cluster
	target  *write.Target
	topic   string // empty without a -TID
}

// entry is the value of a record in the register.
type entry struct {
	Version int `json:"version"`
	// Files holds the size of each file, by its id.
	Files map[string]int64 `json:"files,omitempty"`
	// Failed holds, by its id, why each file was rejected whose audit record is in the transaction.
	Failed map[string]string `json:"failed,omitempty"`
	// Mark is set in place of Files by a process that is about to read the register.
	Mark string `json:"mark,omitempty"`
}

func (e entry) record(key string) register.Record {
	e.Version = registerVersion
	value, _ := json.Marshal(e) // strings and numbers cannot fail
	return register.Record{Key: []byte(key), Value: value}
}

// parseEntry returns the zero entry for a record that is someone else's. It refuses
// an entry of a later version, since that may name a claimed file.
func parseEntry(m *header.Message) (entry, error) {
	var e entry
	_ = json.Unmarshal(m.Value, &e)
	if e.Version > registerVersion {
		return e, fault.Mark(fault.NeedsPerson,
			fmt.Errorf("topic %s offset %d has version %d, and this release reads %d", m.Topic, m.Offset, e.Version, registerVersion))
	}
	return e, nil
}

// NewRegister returns the register of an output. It does not connect. Without
// a -TID it records nothing, and serves to read the registers of earlier owners.
func NewRegister(pool *write.Pool, settings *commands.Producer, target *write.Target) (*Register, error) {
	brokers, err := pool.Cluster(settings.Connection)
	r := &Register{cluster: brokers, target: target}
	if id := settings.Delivery.TransactionalID; id != "" {
		r.topic = register.TopicFor(id, match.RegisterSuffix)
	}
	return r, err
}

// records reports whether there is a -TID. The register may be nil.
func (r *Register) records() bool { return r != nil && r.topic != "" }

// in returns the topic of this register, or of another in the same cluster.
func (r *Register) in(topic string) register.Register {
	return register.Register{Cluster: r.cluster, Topic: topic, Explain: func(err error) error { return registerFailure(topic, err) }}
}

func registerFailure(topic string, err error) error {
	return fault.Hint(fault.New(fault.TargetDown, "the record of sent files: %w", err), "a folder under -TID needs Read and Write on topic %s", topic)
}

func (r *Register) clusterID(ctx context.Context) (string, error) {
	id, err := r.cluster.ID(ctx)
	return id, fault.Default(fault.TargetDown, err)
}

func (r *Register) create(ctx context.Context, topic string) error {
	return fault.Default(fault.TargetDown, r.in(topic).Create(ctx))
}

// add writes an entry in the producer's transaction.
func (r *Register) add(ctx context.Context, producer *produce.Producer, key string, e entry) error {
	return r.in(r.topic).Add(ctx, producer, register.One(e.record(key)))
}

// committed returns the size of each claimed file whose transaction has committed, and gives
// one that committed as failed its rejection. The register may be nil.
func (r *Register) committed(ctx context.Context, key string, o owner, claims []*file) (map[string]int64, error) {
	if r == nil {
		if o.Register != "" {
			return nil, errOutOfReach
		}
		return nil, nil
	}
	id, err := r.clusterID(ctx)
	if err != nil {
		return nil, err
	}
	if o.Register != "" && o.Cluster != id {
		return nil, errOutOfReach
	}
	found := findings{claimed: map[string]*file{}, sizes: map[string]int64{}}
	for _, file := range claims {
		found.claimed[file.id] = file
	}
	// Ours is always read, since a release that writes no note may have run after the one that did.
	if r.records() {
		if err := r.readToMark(ctx, r.topic, key, found); err != nil {
			return nil, err
		}
	}
	switch {
	case len(found.sizes) == len(claims):
	case o.Version == 0:
		err = r.readOthers(ctx, found)
	case o.Register != "" && o.Register != r.topic:
		err = r.readOwners(ctx, o, key, found)
	}
	return found.sizes, err
}

// findings gathers what registers say of some claims.
type findings struct {
	claimed map[string]*file
	sizes   map[string]int64
}

func (f findings) visit(m *header.Message) error {
	e, err := parseEntry(m)
	for id, size := range e.Files {
		if f.claimed[id] != nil {
			f.sizes[id] = size
		}
	}
	for id, reason := range e.Failed {
		if file := f.claimed[id]; file != nil {
			f.sizes[id] = file.info.Size()
			file.rejection = errors.New(reason)
		}
	}
	return err
}

// readOwners reads the register that an owner's note names. It writes a mark there only if the note can be trusted.
func (r *Register) readOwners(ctx context.Context, o owner, key string, found findings) error {
	if err := r.create(ctx, o.Register); err != nil {
		return err
	}
	if r.records() && o.trusted {
		return r.readToMark(ctx, o.Register, key, found)
	}
	return r.in(o.Register).ReadToEnd(ctx, found.visit)
}

// readOthers is for claims that have no owner's note. It searches every other register that we may read.
func (r *Register) readOthers(ctx context.Context, found findings) error {
	topics, err := r.cluster.Topics(ctx)
	if err != nil {
		return registerFailure(r.topic, err)
	}
	for _, topic := range topics {
		if !strings.HasSuffix(topic.Name, match.RegisterSuffix) || topic.Name == r.topic || len(topic.Partitions) != 1 {
			continue
		}
		err := r.in(topic.Name).ReadToEnd(ctx, func(m *header.Message) error {
			if e, _ := parseEntry(m); e.Version == 0 {
				return register.ErrEnough // the topic is only named like a register
			}
			return found.visit(m)
		})
		if err != nil && fault.Classify(err) != fault.NeedsPerson {
			return err
		}
	}
	return nil
}

func (r *Register) readToMark(ctx context.Context, topic, key string, found findings) error {
	var unit work.Unit
	r.target.Declare(&unit)
	mark := entry{Mark: newID()}.record(key + " mark")
	return r.in(topic).ReadToMark(ctx, &unit, mark, found.visit)
}
