package statetopic

import (
	"context"
	"fmt"

	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

// The topic NAME.used.state is empty. That it exists says that NAME.state has been in use, so that the loss of
// that topic shows even where input 1 has no note of it. Nothing else in Kafka lasts: offsets, groups and
// transactional ids all expire. Its name and settings make patterns pass over it.
const usedSuffix = ".used" + match.StateSuffix

func (t *Topic) usedMark() register.Register {
	return register.Register{Cluster: t.register.Cluster, Topic: register.TopicFor(t.env.Deck.State, usedSuffix)}
}

// markedUsed is false where the user has no right to know.
func (t *Topic) markedUsed(ctx context.Context) (bool, error) {
	topic, err := t.usedMark().Find(ctx)
	return topic != nil && topic.Err == nil, fault.Default(fault.SourceDown, err)
}

// markUsed is called when the state topic holds a record. The state works without the mark, so it needs no rights of its own.
func (t *Topic) markUsed(ctx context.Context) {
	if err := t.usedMark().Create(ctx); err != nil && ctx.Err() == nil {
		t.env.WarnOnce(fmt.Sprintf("a loss of topic %s might go unnoticed: %s", t.register.Topic, fault.Describe(err)))
	}
}

// checkNotBlank refuses a topic that has been in use, and to which nothing was ever written.
func (t *Topic) checkNotBlank(ctx context.Context) error {
	partition := cluster.Partition{Topic: t.register.Topic}
	ends, err := t.register.Cluster.ListOffsets(ctx, []cluster.Partition{partition}, cluster.Latest, false)
	if err != nil {
		return t.register.Explain(err)
	}
	if ends[partition].Offset == 0 {
		return t.lost("was deleted and created again")
	}
	return nil
}
