package kafka

import (
	"bytes"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
)

// rejects is the error topic, as the bursts of one open map share it.
type rejects struct {
	topic *write.ErrorTopic
	err   error
}

// Reject implements card.Rejecter. The part takes the place of the value in a copy of its message.
func (in *InputCard) Reject(b *card.Burst, env *card.Env, part *format.Verdict) error {
	if in.settings.ErrorTopic == "" {
		return fault.Hint(part.Rejected, "give the input an -ETP to keep it in; until then the whole message fails, and is not answered")
	}
	b.Unit.NoteKeptPart()
	if !env.Live() {
		return nil
	}
	pool := Pool(env)
	shared := card.Shared(env, func() *rejects {
		topic, err := pool.ErrorTopic(in.settings, env.Name)
		return &rejects{topic, err}
	})
	if shared.err != nil {
		return shared.err
	}
	var value bytes.Buffer
	if err := part.Save(&value); err != nil {
		return err
	}
	message := b.Messages[0]
	message.Value = value.Bytes()
	return shared.topic.KeepPart(b.Unit, &message, part.Rejected)
}
