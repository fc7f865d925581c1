package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/replay"
	"kafka-adapter/internal/fault"
)

// lookPatience bounds the look into a topic that a rule may choose, since an operator waits for the skip.
const lookPatience = 2 * time.Second

// RefuseOutput refuses to save skipped messages in a topic that the map writes, or where they would damage the adapter's own records.
func RefuseOutput(d *card.Deck, topic string) error {
	if match.HasOwnName(topic) {
		return fault.Refuse(topic+" is named like a topic of Kafka's or the adapter's own records, which the message would damage", "name another topic")
	}
	var written []commands.Topic
	chosen := false
	for _, out := range card.Own[*OutputCard](d) {
		written = append(written, out.namedTopics()...)
		chosen = chosen || len(out.settings.Topics) == 0
	}
	for _, put := range card.Own[*putCall](d) {
		written = append(written, put.settings.Topics...)
		chosen = chosen || put.MayWrite(topic)
	}
	if slices.ContainsFunc(written, func(t commands.Topic) bool { return t.Name == topic }) {
		return fault.Refuse("the watch writes its results to "+topic+", so the message would land among them", "name another topic")
	}
	if chosen && holdsOthers(d, topic) {
		return fault.Refuse("the watch chooses its topics by a rule, and "+topic+" holds messages that were not set aside, so this one might land among results",
			"name a new topic, or an error topic")
	}
	return nil
}

// holdsOthers reports whether a topic is known to be no error topic. A skip needs no right to read it, so a failure is no obstacle.
func holdsOthers(d *card.Deck, topic string) bool {
	home, ok := Home(d)
	if !ok {
		return false
	}
	shelf, err := replay.Open("", &commands.Consumer{Connection: home})
	if err != nil {
		return false
	}
	defer shelf.Close()
	ctx, cancel := context.WithTimeout(context.Background(), lookPatience)
	defer cancel()
	return errors.Is(shelf.CheckTopic(ctx, topic), replay.ErrOtherMessages)
}
