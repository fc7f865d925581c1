package kafka

import (
	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/fault"
)

// ReviewErrorTopic refuses an error topic that an output or a PUT names too. The topic may be "".
func ReviewErrorTopic(d *card.Deck, topic string) error {
	if topic == "" {
		return nil
	}
	home, _ := Home(d)
	var written []commands.Topic
	for _, out := range card.Own[*OutputCard](d) {
		if out.settings.Connection.Servers == home.Servers {
			written = append(written, out.namedTopics()...)
			for _, pattern := range out.chosenTopics() {
				written = append(written, commands.Topic{Name: pattern}) // one with a * is judged as each message is sent
			}
		}
	}
	for _, put := range card.Own[*putCall](d) {
		if put.isNamed() && put.settings.Connection.Servers == home.Servers {
			written = append(written, put.settings.Topics...)
		}
	}
	if match.IsNamed(written, topic) {
		return fault.Refuse("the map writes its results to its error topic, so bad messages would land among them", "give errors a topic of their own")
	}
	return nil
}

// ErrorTopic returns the card's -ETP, or "".
func (in *InputCard) ErrorTopic() string { return in.settings.ErrorTopic }

// ErrorTopicOf returns the topic in which input 1 sets messages aside, or "".
func ErrorTopicOf(d *card.Deck) string {
	if len(d.Inputs) == 0 {
		return ""
	}
	if in, ok := d.Inputs[0].Card.(interface{ ErrorTopic() string }); ok {
		return in.ErrorTopic()
	}
	return ""
}

// checkErrorTopic fails a result that is bound for the map's error topic.
func (s *sender) checkErrorTopic(topic string) error {
	if topic == "" || topic != ErrorTopicOf(s.env.Deck) {
		return nil
	}
	home, _ := Home(s.env.Deck)
	same, err := sameCluster(s.burst.Context, s.env, s.settings.Connection, home)
	if same {
		return fault.Hint(fault.New(fault.BadOutput, "the result is bound for the error topic %s, where it would lie among bad messages", topic),
			"give errors a topic of their own")
	}
	return err
}
