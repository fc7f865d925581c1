package cluster

import (
	"context"
	"fmt"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/suggest"
)

// MissingTopic returns the error for a topic that does not exist, with the names that are like it.
func (c *Cluster) MissingTopic(ctx context.Context, name string) error {
	err := fmt.Errorf("topic %s does not exist", name)
	all, _ := c.Topics(ctx) // only for the hint
	var names []string
	for _, topic := range all {
		if !topic.Internal {
			names = append(names, topic.Name)
		}
	}
	if similar := suggest.Nearest(name, names); len(similar) > 0 {
		return fault.Hint(err, "did you mean %s?", strings.Join(similar, " or "))
	}
	return fault.Hint(err, "`kafka-adapter topics` lists the topics")
}
