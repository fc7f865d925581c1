package kafka

import (
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/config/secretenv"
	"kafka-adapter/internal/fault"
)

// ReviewErrorTopic refuses an error topic that an output or a PUT names too. The topic may be "".
func ReviewErrorTopic(d *card.Deck, topic string) error {
	if topic == "" || secretenv.HoldsStandIn(topic) {
		return nil
	}
	home, _ := Home(d)
	var written []commands.Topic
	for _, out := range card.Own[*OutputCard](d) {
		if out.settings.Connection.Servers == home.Servers {
			written = append(written, out.namedTopics()...)
		}
	}
	for _, put := range card.Own[*putCall](d) {
		if put.isNamed() && put.settings.Connection.Servers == home.Servers {
			written = append(written, put.settings.Topics...)
		}
	}
	if slices.ContainsFunc(written, func(t commands.Topic) bool { return t.Name == topic }) {
		return fault.Refuse("the map writes its results to its error topic, so bad messages would land among them", "give errors a topic of their own")
	}
	return nil
}
