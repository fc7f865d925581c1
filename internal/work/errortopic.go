package work

import (
	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work/errtopic"
)

// ErrorTopic is a consumer's -ETP.
type ErrorTopic struct {
	target *Target
	watch  string
}

// ErrorTopic returns the error topic of a consumer that has one, for the watch or map of the given name.
func (p *Pool) ErrorTopic(settings *commands.Consumer, watch string) (*ErrorTopic, error) {
	defaults, err := commands.ParseProducer("-SRV localhost -TP errors", commands.Options{})
	if err != nil {
		return nil, err
	}
	// Whatever could be read must fit, so that no message blocks its partition here.
	defaults.Delivery.BufferMemory = 2 * header.MaxMessageSize
	defaults.Connection, defaults.Topics[0].Name = settings.Connection, settings.ErrorTopic
	target, err := p.Forwarder(defaults)
	return &ErrorTopic{target: target, watch: watch}, err
}

// SetAside queues each of the messages in u, with the reason why they failed.
func (t *ErrorTopic) SetAside(u *Unit, messages []header.Message, cause error, attempts int) error {
	failure := errtopic.Failure{Watch: t.watch, Code: fault.ExitCode(cause), Reason: cause.Error(), Attempts: attempts}
	for i := range messages {
		if err := u.Put(t.target, new(errtopic.Message(&messages[i], failure))); err != nil {
			return err
		}
	}
	return nil
}
