package kafka

import (
	"context"
	"slices"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/replay"
	"kafka-adapter/internal/config/wildcard"
	"kafka-adapter/internal/fault"
)

// lookPatience bounds the look into a topic that a rule may choose, since an operator waits for the skip.
const lookPatience = 2 * time.Second

// anyTopic is the pattern of a topic of which nothing is known.
const anyTopic = "*"

// RefuseOutput refuses to save skipped messages in a topic that the map writes, or where they would damage the adapter's own records.
func RefuseOutput(d *card.Deck, topic string) error {
	if match.HasOwnName(topic) {
		return fault.Refuse(topic+" is named like a topic of Kafka's or the adapter's own records, which the message would damage", "name another topic")
	}
	if topic == ErrorTopicOf(d) {
		return nil // no result is ever sent there
	}
	var written []commands.Topic
	var chosen []string
	for _, out := range card.Own[*OutputCard](d) {
		written = append(written, out.namedTopics()...)
		chosen = append(chosen, out.chosenTopics()...)
	}
	for _, put := range card.Own[*putCall](d) {
		written = append(written, put.settings.Topics...)
		chosen = append(chosen, put.chosenTopics()...)
	}
	switch {
	case match.IsNamed(written, topic):
		return fault.Refuse("the watch writes its results to "+topic+", so the message would land among them", "name another topic")
	case slices.ContainsFunc(chosen, func(pattern string) bool { return pattern != anyTopic && wildcard.Match(pattern, topic) }):
		return fault.Refuse("a rule of the watch can choose "+topic+", so the message might land among results", "name another topic")
	case !slices.Contains(chosen, anyTopic):
		return nil
	}
	if err := checkHoldsNoResults(d, topic); err != nil {
		return fault.Refuse("the watch's messages choose its topics, so this one might land among results in "+topic+": "+err.Error(),
			"name a topic that does not exist yet or an error topic, or give the watch an -ETP")
	}
	return nil
}

// checkHoldsNoResults returns nil only for a topic that is known to be new, or to be an error topic.
func checkHoldsNoResults(d *card.Deck, topic string) error {
	home, _ := Home(d)
	shelf, err := replay.Open("", &commands.Consumer{Connection: home})
	if err != nil {
		return err
	}
	defer shelf.Close()
	ctx, cancel := context.WithTimeout(context.Background(), lookPatience)
	defer cancel()
	return shelf.CheckTopic(ctx, topic)
}
