package cluster

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"
)

// CleanupPolicy returns a topic's cleanup.policy. It needs the right DescribeConfigs.
func (c *Cluster) CleanupPolicy(ctx context.Context, topic string) (policy string, err error) {
	const setting = "cleanup.policy"
	reply, err := c.Admin().DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{
		Resources: []kafka.DescribeConfigRequestResource{{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic, ConfigNames: []string{setting}}},
	})
	if err != nil {
		return "", err
	}
	for _, resource := range reply.Resources {
		if resource.Error != nil {
			return "", fmt.Errorf("cannot read the %s of topic %s: %w", setting, topic, resource.Error)
		}
		for _, entry := range resource.ConfigEntries {
			if entry.ConfigName == setting {
				policy = entry.ConfigValue
			}
		}
	}
	return policy, nil
}
