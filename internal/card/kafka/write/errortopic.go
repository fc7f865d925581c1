package write

import (
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/errtopic"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// ErrorTopic is a consumer's -ETP.
type ErrorTopic struct {
	// Rows says that its messages stand for the rows of an outbox.
	Rows bool

	target *Target
	watch  string
}

// ErrorTopic returns the error topic of a consumer that has one, for the watch or map of the given name.
func (p *Pool) ErrorTopic(settings *commands.Consumer, watch string) (*ErrorTopic, error) {
	defaults := commands.DefaultProducer(settings.Connection)
	// Whatever could be read must fit, so that no message blocks its partition here.
	defaults.Delivery.BufferMemory = 2 * header.MaxMessageSize
	defaults.Topics = []commands.Topic{{Name: settings.ErrorTopic, Partition: commands.Unnamed, Offset: commands.Unnamed}}
	target, err := p.Forwarder(defaults)
	return &ErrorTopic{target: target, watch: watch}, err
}

// SetAside queues each of the messages in u, with the reason why they failed.
func (t *ErrorTopic) SetAside(u *work.Unit, messages []header.Message, cause error, attempts int) error {
	for i := range messages {
		if err := t.put(u, &messages[i], cause, attempts); err != nil {
			return err
		}
	}
	u.NoteAside(messages, cause)
	return nil
}

// KeepPart queues a rejected part of a message. The message is not set aside, since its other parts have their outputs.
func (t *ErrorTopic) KeepPart(u *work.Unit, part *header.Message, cause error) error {
	return t.put(u, part, cause, 1)
}

func (t *ErrorTopic) put(u *work.Unit, m *header.Message, cause error, attempts int) error {
	failure := errtopic.Failure{Watch: t.watch, Code: fault.ExitCode(cause), Reason: cause.Error(), Attempts: attempts, Row: t.Rows}
	return t.target.Put(u, new(errtopic.Message(m, failure)))
}

// Report commits some messages of the adapter's own at once.
func (t *ErrorTopic) Report(ctx context.Context, reports []header.Message) error {
	return t.target.Send(ctx, reports)
}
