package schedule

import (
	"cmp"
	"context"

	"kafka-adapter/internal/card"
	kafkacard "kafka-adapter/internal/card/kafka"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/owner"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/work"
)

// placeKey is the key of the place in its register.
const placeKey = "time"

// user is what the errors of the register and its owner call a schedule.
const user = "a schedule"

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
	s := &kafkaStore{env: env, owner: o, register: register.New(o.Cluster(), topic, user)}
	return s, o.Elect(ctx)
}

func (s *kafkaStore) load(ctx context.Context) (_ place, err error) {
	s.target, err = kafkacard.ConnectOwner(ctx, s.env)
	if err != nil {
		return place{}, err
	}
	latest, err := s.owner.Latest(ctx, s.register, s.target)
	if err != nil {
		return place{}, err
	}
	found, err := parsePlace(latest[placeKey])
	if err != nil {
		return place{}, s.register.Unreadable(err)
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

func (r rider) Admit(transactionalID string) error { return r.store.owner.Admit(user, transactionalID) }

func (r rider) Begin(_ context.Context, p *work.Progress) error {
	return r.store.register.CheckCarried(p)
}

func (r rider) Ride(ctx context.Context, producer *produce.Producer, _ *work.Progress) error {
	return r.store.register.Add(ctx, producer, register.One(register.Record{Key: []byte(placeKey), Value: r.stored().encode()}))
}

func (r rider) Commit(context.Context, *work.Progress) (bool, error) {
	r.source.arrive(r.to)
	return true, nil
}
