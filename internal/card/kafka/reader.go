package kafka

import (
	"context"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// maxSetAsideWarnings is how many bursts are named one by one. The error topic has the rest.
const maxSetAsideWarnings = 10

// reader is input 1 of a run.
type reader struct {
	*get.Reader
	env        *card.Env
	settings   *commands.Consumer
	errorTopic *write.ErrorTopic // nil without -ETP
	warnings   int
}

// Read implements card.Readable.
func (in *InputCard) Read(_ context.Context, env *card.Env, o card.ReadOptions) (_ card.Reader, err error) {
	r := &reader{env: env, settings: in.settings}
	if in.settings.ErrorTopic != "" {
		r.errorTopic, err = Pool(env).ErrorTopic(in.settings, env.Name)
		if err != nil {
			return nil, err
		}
	}
	settings := in.settings
	if env.Deck.Scheduled {
		settings = upTo(env.Occasion().Time, settings)
	}
	announce := sync.OnceFunc(func() {
		if o.Waiting != nil && in.settings.Listen != 0 {
			o.Waiting()
		}
	})
	r.Reader, err = get.NewReader(Pool(env), forReading(env, settings), get.ReaderOptions{
		ListenPerBurst: !o.Integral,
		Resumers:       o.Resumers,
		Ownership:      ownership(env),
		Checkpoint:     o.Checkpoint,
		Idle: func() error {
			announce()
			return o.Idle()
		},
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (r *reader) Done(unfinished []header.Message) work.Input {
	if r.settings.Commit != commands.CommitAuto {
		for i := range unfinished {
			r.Unread(&unfinished[i])
		}
	}
	return r.Reader
}

func (*reader) Place(m *header.Message) string { return fault.Place(m.Topic, m.Partition, m.Offset) }

func (r *reader) Errors() (asider engine.SetAsider, always bool) {
	if r.errorTopic == nil {
		return nil, false
	}
	return r, true
}

// SetAside implements engine.SetAsider.
func (r *reader) SetAside(u *work.Unit, messages []header.Message, cause error, attempts int) error {
	reason := fault.Describe(cause)
	if err := r.errorTopic.SetAside(u, messages, fault.New(fault.KindOf(cause), "%s", reason), attempts); err != nil {
		return fault.New(fault.TargetDown, "%s: setting it aside: %w", r.Place(&messages[0]), err)
	}
	r.warnings++
	if r.warnings <= maxSetAsideWarnings {
		r.env.Warn(reason + "; it goes to " + r.settings.ErrorTopic)
	}
	return nil
}

func (r *reader) Conclude(outcome error, setAside int64) error {
	if outcome == nil && setAside > 0 {
		r.env.Warn(suggest.Count(setAside, "message") + " went to the error topic " + r.settings.ErrorTopic)
	}
	if outcome == nil && r.settings.Quantity == 1 && !r.settings.QuantityGiven && r.HasMore(context.Background()) {
		r.env.Log.Info("input 1 has more messages, and -QTY is 1 by default; -QTY S -LSN 0 reads them all")
	}
	return outcome
}
