package main

import (
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/admin"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/client/cluster"
)

type groupsVerb struct {
	commandArgs
	JSON bool `help:"Print JSON instead of a table."`
}

func (groupsVerb) Help() string {
	return `With -TP it lists the groups that have offsets in those topics. With -GID it shows that group's
members and their partitions.

Examples:

	kafka-adapter groups -SRV localhost
	kafka-adapter groups -SRV localhost -TP orders
	kafka-adapter groups -SRV localhost -GID billing --json`
}

func (v *groupsVerb) Run(ctx context.Context, con *console.Console) error {
	return v.withMatches(ctx, con, topicOptional, func(c *cluster.Cluster, s *commands.Consumer) error {
		if s.Group == "" {
			rows, err := admin.Groups(ctx, c, s, con.Warn)
			if err != nil {
				return err
			}
			return admin.Print(con, rows, v.JSON)
		}
		detail, err := admin.DescribeGroup(ctx, c, s)
		if err != nil {
			return err
		}
		return v.printDetail(con, detail)
	})
}

func (v *groupsVerb) printDetail(con *console.Console, detail admin.GroupDetail) error {
	if v.JSON {
		return con.JSON(detail)
	}
	if err := admin.Print(con, []admin.Group{detail.Group}, false); err != nil {
		return err
	}
	if len(detail.Members) == 0 {
		return con.Printf("\nIt has no members.\n")
	}
	if err := con.Printf("\n"); err != nil {
		return err
	}
	return admin.Print(con, detail.Members, false)
}
