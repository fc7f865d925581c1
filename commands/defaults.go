package commands

// DefaultConsumer returns the settings of a GET on a connection, before any other command. It has no topic yet.
func DefaultConsumer(connection Connection) *Consumer {
	c := newDraft(ConsumerSide, Options{}).finishedConsumer()
	c.Connection = connection
	return c
}

// DefaultProducer is as DefaultConsumer, for a PUT.
func DefaultProducer(connection Connection) *Producer {
	p := newDraft(ProducerSide, Options{}).finishedProducer()
	p.Connection = connection
	return p
}

// ParseTopic reads one value of -TP, such as orders or orders:2-41.
func ParseTopic(text string) (Topic, error) { return parseTopic(text) }
