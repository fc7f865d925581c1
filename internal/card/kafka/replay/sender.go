package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/errtopic"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// Sender sends messages of error topics back, and marks them. It serves one goroutine at a time.
//
// The messages and their marks commit in one transaction. Without a transaction the marks say
// Unsure first, so that a crash neither hides a message nor sends it twice unasked. Of two senders, whatever
// their transactional ids, only the one that started later can commit.
type Sender struct {
	pool          *write.Pool
	cluster       *cluster.Cluster
	output        commands.Producer
	to            string // "" sends each message to where it failed
	target        *write.Target
	transactional bool
	unit          work.Unit
	journals      map[string]*journal // by error topic
	previewed     map[string]marks
	partitions    map[string]int // of the topics that messages have gone back to
}

// NewSender returns a sender to the topic in output, or if it has none to where each message failed.
// Until Connect it changes nothing, and serves only to ask for states. Close it before the pool.
func NewSender(pool *write.Pool, output *commands.Producer) (*Sender, error) {
	s := &Sender{pool: pool, output: *output, journals: map[string]*journal{}, previewed: map[string]marks{}, partitions: map[string]int{}}
	if len(output.Topics) > 0 {
		s.to = output.Topics[0].Name
	} else {
		s.output.Delivery.CreateTopics = false // somebody has deleted that topic
	}
	var err error
	s.cluster, err = pool.Cluster(output.Connection)
	return s, err
}

// Connect takes over the output's -TID, or else the transactional id that the replays of this error topic share.
// That stops an earlier replay with the id. If the shared id is denied, the sender does without a transaction.
func (s *Sender) Connect(ctx context.Context, errorTopic string) error {
	if s.output.Delivery.TransactionalID == "" && s.output.Delivery.Idempotent {
		shared := s.output
		shared.Delivery.TransactionalID = MarksName(errorTopic)
		if err := s.connect(ctx, &shared); !wire.Is(err, kafka.TransactionalIDAuthorizationFailed) {
			return err
		}
	}
	return s.connect(ctx, &s.output)
}

func (s *Sender) connect(ctx context.Context, output *commands.Producer) (err error) {
	s.transactional = output.Delivery.TransactionalID != ""
	s.pool.TakeOnce(output.Delivery.TransactionalID)
	s.target, err = s.pool.Forwarder(output)
	if err != nil {
		return err
	}
	return s.target.Connect(ctx)
}

// Close drops what is not committed.
func (s *Sender) Close() {
	s.unit.Rollback()
	for _, j := range s.journals {
		j.close()
	}
}

// State says whether m, a message of an error topic, has been sent back.
func (s *Sender) State(ctx context.Context, m *header.Message) (State, error) {
	if s.target != nil {
		j, err := s.journal(ctx, m.Topic)
		if err != nil {
			return Unsure, err
		}
		return j.marks.state(idOf(m)), nil
	}
	if s.previewed[m.Topic] == nil {
		ms, err := loadMarks(ctx, s.cluster, m.Topic)
		if err != nil {
			return Unsure, err
		}
		s.previewed[m.Topic] = ms
	}
	return s.previewed[m.Topic].state(idOf(m)), nil
}

func (s *Sender) journal(ctx context.Context, topic string) (*journal, error) {
	if j := s.journals[topic]; j != nil {
		return j, nil
	}
	settings := commands.DefaultProducer(s.output.Connection)
	settings.Delivery.CreateTopics = false
	direct, err := s.pool.Target(settings)
	if err != nil {
		return nil, err
	}
	j := &journal{topic: topic, register: registerOf(s.cluster, topic), direct: direct, marks: marks{}, pending: marks{}}
	if err := j.open(ctx); err != nil {
		j.close()
		return nil, unmarkable(topic, err)
	}
	s.journals[topic] = j
	return j, nil
}

// Add puts m in the next commit, whatever its state. After an error the messages added before can still be committed.
func (s *Sender) Add(ctx context.Context, m *header.Message) error {
	replayed, _, err := errtopic.Replay(m, s.to)
	if err != nil {
		return err
	}
	if s.to == "" {
		if err := s.checkOrigin(ctx, m, &replayed); err != nil {
			return err
		}
	}
	j, err := s.journal(ctx, m.Topic)
	if err != nil {
		return err
	}
	if err := s.target.Put(&s.unit, &replayed); err != nil {
		return err
	}
	j.pending[idOf(m)] = j.marks.state(idOf(m))
	return nil
}

// checkOrigin refuses a message whose partition is gone, before it can fail a commit of others.
func (s *Sender) checkOrigin(ctx context.Context, m, replayed *header.Message) (err error) {
	count, known := s.partitions[replayed.Topic]
	if !known {
		count, err = countPartitions(ctx, s.cluster, replayed.Topic)
		if err != nil {
			return fault.Default(fault.TargetDown, err)
		}
		s.partitions[replayed.Topic] = count
	}
	if int(replayed.Partition) < count {
		return nil
	}
	gone := "topic " + replayed.Topic
	if count > 0 {
		gone = fmt.Sprintf("partition %d of %s", replayed.Partition, gone)
	}
	err = fault.New(fault.TargetDown, "%s cannot go back, since %s no longer exists", errtopic.Describe(m).Place, gone)
	return fault.Hint(err, "send it elsewhere with `replay --to TOPIC`, or create the topic again")
}

// Commit sends what was added, and stores the progress of the inputs with it. After an error only Close is left.
func (s *Sender) Commit(ctx context.Context, inputs ...work.Input) error {
	for _, j := range s.journals {
		if err := j.catchUp(ctx); err != nil {
			return err
		}
	}
	s.target.Declare(&s.unit)
	for _, input := range inputs {
		s.unit.Enlist(input)
	}
	commit := s.commitInSteps
	if s.transactional {
		commit = s.commitAtOnce
	}
	if err := commit(ctx); err != nil {
		return err
	}
	for _, j := range s.journals {
		for id := range j.pending {
			j.marks[id] = Replayed
		}
		clear(j.pending)
	}
	return nil
}

func always(state State) func(State) State { return func(State) State { return state } }

func (s *Sender) commitAtOnce(ctx context.Context) error {
	for _, j := range s.journals {
		if len(j.pending) > 0 {
			j.register.EnlistIf(&s.unit, slices.Values(j.records(always(Replayed))), j.checkLatest)
		}
	}
	err := s.unit.Commit(ctx)
	if errors.Is(err, fault.ErrFenced) {
		return fault.Hint(err, "another replay has started meanwhile; ask again when it has ended")
	}
	return err
}

func (s *Sender) commitInSteps(ctx context.Context) error {
	if err := s.mark(ctx, always(Unsure)); err != nil {
		return err
	}
	for _, j := range s.journals {
		// The marks stay Unsure, since the other sender may have sent the messages.
		if len(j.pending) > 0 {
			if err := j.checkLatest(ctx); err != nil {
				return err
			}
		}
	}
	err := s.unit.Commit(ctx)
	failure, counted := errors.AsType[*write.Error](err)
	switch {
	case counted && !failure.PartlyStored():
		return errors.Join(err, s.mark(ctx, func(before State) State { return before }))
	case counted && failure.NotStored+failure.Unknown == 0: // only the progress is not stored
		return errors.Join(err, s.mark(ctx, always(Replayed)))
	case err != nil:
		return fmt.Errorf("the messages may or may not have been replayed: %w", err)
	}
	if err := s.mark(ctx, always(Replayed)); err != nil {
		return fmt.Errorf("the messages were replayed, but %w", err)
	}
	return nil
}

// mark gives the pending messages a state at once.
func (s *Sender) mark(ctx context.Context, next func(before State) State) error {
	for _, j := range s.journals {
		if err := j.write(ctx, j.records(next)); err != nil {
			return unmarkable(j.topic, err)
		}
	}
	return nil
}
