package main

import (
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/admin"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
)

type offsetsVerb struct {
	Show offsetsShowVerb `cmd:"" default:"withargs" help:"Show the offsets and the lag of the group in -GID. This is the default."`
	Set  offsetsSetVerb  `cmd:"" help:"Move the offsets of a stopped group."`
}

func (offsetsVerb) Help() string {
	return `A blocked partition is one whose lag grows while its stored offset stands still. To find it, look at
its message, and step over that:

	kafka-adapter offsets show -SRV localhost -GID billing
	kafka-adapter get -SRV localhost -TP orders:2-41 --format json
	kafka-adapter offsets set -SRV localhost -GID billing -TP orders:2 --by 1 --execute`
}

type offsetsShowVerb struct {
	commandArgs
	JSON bool `help:"Print JSON instead of a table."`
}

func (v *offsetsShowVerb) Run(ctx context.Context, con *console.Console) error {
	return v.withMatches(ctx, con, topicOptional, func(c *cluster.Cluster, s *commands.Consumer) error {
		rows, err := admin.GroupOffsets(ctx, c, s)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			con.Warn("group " + s.Group + " has stored no offsets")
		}
		return admin.Print(con, rows, v.JSON)
	})
}

type offsetsSetVerb struct {
	commandArgs
	To      string `placeholder:"earliest|latest|OFFSET|TIME|AGE" help:"Move to an end, an offset, a time or an age."`
	By      *int64 `placeholder:"N" help:"Move forward by N offsets, or back if N is negative."`
	Execute bool   `help:"Store the new offsets. Without this they are only shown."`
	JSON    bool   `help:"Print JSON instead of a table."`
}

func (offsetsSetVerb) Help() string {
	return `It moves the partitions of -TP or, without -TP, those of every topic that the group has read. Offsets
in -TP, or -FROM, may stand for --to.

Examples:

	kafka-adapter offsets set -SRV localhost -GID billing --to 2h
	kafka-adapter offsets set -SRV localhost -GID billing -TP orders --to earliest --execute
	kafka-adapter offsets set -SRV localhost -GID billing -TP orders:0-17 orders:2-42 --execute`
}

func (v *offsetsSetVerb) Run(ctx context.Context, con *console.Console) error {
	return v.withMatches(ctx, con, topicOptional, func(c *cluster.Cluster, s *commands.Consumer) error {
		moves, err := admin.Plan(ctx, c, s, admin.Goal{To: v.To, By: v.By})
		if err != nil {
			return err
		}
		if v.Execute {
			if err := admin.Execute(ctx, c, s.Group, moves); err != nil {
				return err
			}
			defer con.Log.Info("the offsets are stored")
		} else {
			if err := admin.CheckIdle(ctx, c, s.Group); err != nil {
				con.Warn(fault.Describe(err))
			}
			defer con.Log.Info("this is a preview; add --execute to store these offsets")
		}
		return admin.Print(con, moves, v.JSON)
	})
}
