package kafka

import (
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
)

// RefuseOutput refuses to save skipped messages in a topic that the map is known to write. What a rule chooses is not known.
func RefuseOutput(d *card.Deck, topic string) error {
	var written []commands.Topic
	for _, out := range card.Own[*OutputCard](d) {
		written = append(written, out.namedTopics()...)
	}
	for _, put := range card.Own[*putCall](d) {
		written = append(written, put.settings.Topics...)
	}
	if slices.ContainsFunc(written, func(t commands.Topic) bool { return t.Name == topic }) {
		return fault.Refuse("the watch writes its results to "+topic+", so the message would land among them", "name another topic")
	}
	return nil
}
