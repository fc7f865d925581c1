package main

import (
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/admin"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/client/cluster"
)

type topicsVerb struct {
	List     topicsListVerb     `cmd:"" default:"withargs" help:"List partitions with their leaders and offsets. This is the default."`
	Settings topicsSettingsVerb `cmd:"" help:"Show the settings of the topics of -TP, and where each comes from."`
	Create   topicsCreateVerb   `cmd:"" help:"Create the topics of -TP."`
}

func (topicsVerb) Help() string {
	return `Examples:

	kafka-adapter topics -SRV localhost
	kafka-adapter topics -SRV localhost -TP orders --json
	kafka-adapter topics settings -SRV localhost -TP orders
	kafka-adapter topics create -SRV localhost -TP orders --partitions 12`
}

type topicsListVerb struct {
	commandArgs
	JSON bool `help:"Print JSON instead of a table."`
}

func (v *topicsListVerb) Run(ctx context.Context, con *console.Console) error {
	return v.withMatches(ctx, con, topicOptional, func(c *cluster.Cluster, s *commands.Consumer) error {
		rows, err := admin.Partitions(ctx, c, s)
		if err != nil {
			return err
		}
		return admin.Print(con, rows, v.JSON)
	})
}

type topicsSettingsVerb struct {
	commandArgs
	JSON bool `help:"Print JSON instead of a table."`
}

func (v *topicsSettingsVerb) Run(ctx context.Context, con *console.Console) error {
	return v.withMatches(ctx, con, topicRequired, func(c *cluster.Cluster, s *commands.Consumer) error {
		rows, err := admin.Settings(ctx, c, s.Topics)
		if err != nil {
			return err
		}
		return admin.Print(con, rows, v.JSON)
	})
}

type topicsCreateVerb struct {
	commandArgs
	Partitions *int32   `placeholder:"N" help:"Number of partitions. The default is the broker's."`
	Replicas   *int16   `placeholder:"N" help:"Copies of each partition. The default is the broker's."`
	Config     []string `placeholder:"NAME=VALUE" sep:"none" help:"A setting of the topic. May be repeated."`
	IfMissing  bool     `help:"Leave a topic that exists as it is, without an error."`
}

func (topicsCreateVerb) Help() string {
	return `Example:

	kafka-adapter topics create -SRV localhost -TP customers --partitions 6 --config cleanup.policy=compact`
}

func (v *topicsCreateVerb) Run(ctx context.Context, con *console.Console) error {
	topics := admin.NewTopics{Partitions: v.Partitions, Replicas: v.Replicas, Config: map[string]string{}, IfMissing: v.IfMissing}
	if err := addPairs(topics.Config, "--config", v.Config); err != nil {
		return err
	}
	return v.withCluster(con, topicRequired, func(c *cluster.Cluster, s *commands.Consumer) error {
		return topics.Create(ctx, c, s.Topics, func(name string, created bool) error {
			if created {
				return con.Printf("created %s\n", name)
			}
			return con.Printf("%s already exists\n", name)
		})
	})
}
