package check

import (
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/match"
)

// Plan is what a command string needs of a cluster.
type Plan struct {
	// Warnings holds what the user should hear about the command string.
	Warnings []string

	side            commands.Side // EitherSide when the commands would suit a GET and a PUT
	connection      commands.Connection
	schemas         commands.Schemas
	topics          []topicUse
	reads           *commands.Consumer // nil for a producer
	group           string
	groupProtocol   commands.GroupProtocol
	commits         bool
	transactionalID string
	createsTopics   bool
	idempotent      bool
}

// topicUse is a topic, and whether it is read or written.
type topicUse struct {
	commands.Topic
	side commands.Side
}

// NewPlan parses a command string. With EitherSide, the commands decide if they can.
func NewPlan(text string, side commands.Side, options commands.Options) (*Plan, error) {
	options.NoTopic = true
	if side == commands.EitherSide {
		explanation, err := commands.Explain(text, side, options)
		if err != nil {
			return nil, err
		}
		side = evidentSide(explanation)
	}
	if side == commands.ProducerSide {
		settings, err := commands.ParseProducer(text, options)
		if err != nil {
			return nil, err
		}
		return planWriting(settings), nil
	}
	settings, err := commands.ParseConsumer(text, options)
	if err != nil {
		return nil, err
	}
	return planReading(settings, side), nil
}

func planReading(settings *commands.Consumer, side commands.Side) *Plan {
	plan := &Plan{
		Warnings: settings.Warnings, side: side, connection: settings.Connection, schemas: settings.Schemas, topics: uses(settings.Topics, side),
		reads: settings, group: settings.Group, groupProtocol: settings.GroupProtocol, commits: settings.Commit != commands.CommitNever, createsTopics: true,
	}
	if match.HasPattern(settings.Topics) {
		plan.side, plan.topics = commands.ConsumerSide, uses(settings.Topics, commands.ConsumerSide)
	}
	if settings.ErrorTopic != "" {
		plan.topics = append(plan.topics, topicUse{commands.Topic{Name: settings.ErrorTopic, Partition: commands.Unnamed}, commands.ProducerSide})
	}
	return plan
}

func planWriting(settings *commands.Producer) *Plan {
	const side = commands.ProducerSide
	return &Plan{
		Warnings: settings.Warnings, side: side, connection: settings.Connection, schemas: settings.Schemas, topics: uses(settings.Topics, side),
		transactionalID: settings.Delivery.TransactionalID, createsTopics: settings.Delivery.CreateTopics, idempotent: settings.Delivery.Idempotent,
	}
}

func uses(topics []commands.Topic, side commands.Side) []topicUse {
	all := make([]topicUse, len(topics))
	for i, topic := range topics {
		all[i] = topicUse{topic, side}
	}
	return all
}

// evidentSide is EitherSide where Explain only fell back on the consumer's.
func evidentSide(explanation *commands.Explanation) commands.Side {
	if explanation.Side == commands.ProducerSide {
		return commands.ProducerSide
	}
	for _, command := range commands.Table() {
		given := func(row commands.Row) bool { return row.Command == command.Name && row.Origin != "default" }
		if command.Side == commands.ConsumerSide && slices.ContainsFunc(explanation.Rows, given) {
			return commands.ConsumerSide
		}
	}
	return commands.EitherSide
}
