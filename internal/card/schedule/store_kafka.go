package schedule

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	kafkacard "kafka-adapter/internal/card/kafka"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/owner"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// placeKey is the key of the place in its register.
const placeKey = "time"

// registerOf names the topic that holds a watch's place.
func registerOf(w *card.Watch) string {
	return register.TopicFor(cmp.Or(kafkacard.TransactionalID(w.Deck), w.Name), match.TimesSuffix)
}

// kafkaStore keeps the place in a register, which it writes in the outputs' transaction.
type kafkaStore struct {
	env      *card.Env
	owner    *owner.Owner
	register register.Register
	target   *write.Target // nil until load
}

// elect returns a card.Standby while another process is the owner.
func elect(ctx context.Context, env *card.Env, topic string) (store, error) {
	o, err := kafkacard.Owner(env, topic)
	if err != nil {
		return nil, err
	}
	explain := func(err error) error {
		err = fault.Default(fault.SourceDown, fmt.Errorf("the register %s: %w", topic, err))
		if fault.Classify(err) != fault.NeedsPerson {
			return err
		}
		return fault.Hint(err, "a schedule needs Create, Read, Write and DescribeConfigs on topic %s", topic)
	}
	s := &kafkaStore{env: env, owner: o, register: register.Register{Cluster: o.Cluster(), Topic: topic, Explain: explain}}
	return s, o.Elect(ctx)
}

func (s *kafkaStore) load(ctx context.Context) (_ place, err error) {
	s.target, err = kafkacard.OwnersTarget(s.env)
	if err != nil {
		return place{}, err
	}
	if err := s.target.Connect(ctx); err != nil {
		return place{}, err
	}
	if err := s.register.Create(ctx); err != nil {
		return place{}, s.register.Explain(err)
	}
	if err := s.register.CheckCompacted(ctx); err != nil {
		return place{}, err
	}
	var latest []byte
	err = s.owner.Read(ctx, s.register, s.target, func(m *header.Message) error {
		if string(m.Key) == placeKey {
			latest = bytes.Clone(m.Value)
		}
		return nil
	})
	if err != nil {
		return place{}, err
	}
	found, err := parsePlace(latest)
	if err != nil {
		return place{}, fault.Mark(fault.NeedsPerson, fault.New(fault.SourceDown, "the register %s: %w", s.register.Topic, err))
	}
	return found, nil
}

func (s *kafkaStore) name() string                     { return "schedule in " + s.register.Topic }
func (s *kafkaStore) declare(u *work.Unit)             { s.target.Declare(u) }
func (s *kafkaStore) committer(m *move) work.Committer { return rider{m, s} }
func (s *kafkaStore) tenure() context.Context          { return s.owner.Tenure() }

// rider is the work.Committer and write.Rider of a move.
type rider struct {
	*move
	store *kafkaStore
}

func (r rider) Cluster(*work.Progress) *cluster.Cluster { return r.store.register.Cluster }

func (r rider) Admit(transactionalID string) error {
	if transactionalID == r.store.owner.Name() {
		return nil
	}
	return fault.Refuse("a schedule cannot commit under -TID "+transactionalID, "remove that -TID from the PUT")
}

func (r rider) Begin(_ context.Context, p *work.Progress) error {
	if !p.Carried {
		return fault.Refuse("the commit's transaction is on another cluster than topic "+r.store.register.Topic, "let no GET or look-up commit on another cluster")
	}
	return nil
}

func (r rider) Ride(ctx context.Context, producer *produce.Producer, _ *work.Progress) error {
	return r.store.register.Add(ctx, producer, register.One(register.Record{Key: []byte(placeKey), Value: r.stored().encode()}))
}

func (r rider) Commit(context.Context, *work.Progress) (bool, error) {
	r.source.arrive(r.to)
	return true, nil
}
