package main

import (
	"cmp"
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/client/cluster"
)

// withPool lends a verb its connections to Kafka.
func withPool(con *console.Console, use func(*write.Pool) error) error {
	pool := write.NewPool(con.Log)
	return cmp.Or(use(pool), pool.Close())
}

// withCluster lends a verb the cluster that its commands name.
func (a *commandArgs) withCluster(con *console.Console, rule topicRule, use func(*cluster.Cluster, *commands.Consumer) error) error {
	settings, err := a.consumer(con, rule)
	if err != nil {
		return err
	}
	return withPool(con, func(pool *write.Pool) error {
		c, err := pool.Cluster(settings.Connection)
		if err != nil {
			return err
		}
		return use(c, settings)
	})
}

// withMatches is withCluster with the topics that -TP's patterns match in their place.
func (a *commandArgs) withMatches(ctx context.Context, con *console.Console, rule topicRule, use func(*cluster.Cluster, *commands.Consumer) error) error {
	return a.withCluster(con, rule, func(c *cluster.Cluster, s *commands.Consumer) error {
		matches, err := match.Resolve(ctx, c, s, nil)
		if err != nil {
			return err
		}
		if err := matches.Err(); err != nil {
			return err
		}
		s.Topics = matches.Topics
		return use(c, s)
	})
}
