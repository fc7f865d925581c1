package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
)

// Goal is where offsets are to go. With neither field set, the commands say:
// -FROM, or an offset on each item of -TP.
type Goal struct {
	To string // earliest, latest, an offset, a time or an age
	By *int64 // added to the stored offset
}

// Move is the change to one partition's stored offset.
type Move struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	From      *int64 `json:"from"` // nil if none is stored
	To        int64  `json:"to"`
}

// Plan works out the moves to a goal, and changes nothing.
func Plan(ctx context.Context, c *cluster.Cluster, s *commands.Consumer, goal Goal) (moves []Move, err error) {
	defer func() { err = fault.Default(fault.SourceDown, err) }()
	target, err := goal.resolve(s)
	if err != nil {
		return nil, err
	}
	rows, err := GroupOffsets(ctx, c, s)
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, fault.Hint(fault.New(fault.Usage, "group %s has no offsets to move", s.Group),
			"check its name, or give it some by naming topics with -TP")
	}
	if err := target.lookUp(ctx, c, rows, !s.ReadUncommitted); err != nil {
		return nil, err
	}
	for _, row := range rows {
		to, err := target.offsetFor(row)
		if err != nil {
			return nil, err
		}
		moves = append(moves, Move{Topic: row.Topic, Partition: row.Partition, From: row.Stored, To: to})
	}
	return moves, nil
}

// CheckIdle returns why Execute would refuse the group, or nil.
func CheckIdle(ctx context.Context, c *cluster.Cluster, name string) error {
	return explainStore(group.CheckNoMembers(ctx, c, name))
}

// Execute stores the moves, unless the group has live members.
func Execute(ctx context.Context, c *cluster.Cluster, name string, moves []Move) error {
	offsets := cluster.Offsets{}
	for _, move := range moves {
		offsets[cluster.Partition{Topic: move.Topic, Index: move.Partition}] = cluster.Position{Offset: move.To, Epoch: logpos.NoEpoch}
	}
	topicIDs, err := c.TopicIDs(ctx, logpos.Sorted(offsets))
	if err != nil {
		return explainStore(err)
	}
	notes := group.Notes{}
	for p := range offsets {
		notes[p] = group.Note{Topic: topicIDs[p.Topic]}
	}
	return explainStore(group.Store(ctx, c, name, offsets, notes))
}

func explainStore(err error) error {
	if errors.Is(err, group.ErrLive) {
		err = fault.Hint(err, "stop every launcher and consumer of the group first; one that was killed, or has a group.instance.id, stays until its session.timeout.ms is over")
	}
	return fault.Default(fault.TargetDown, err)
}

// target is a Goal made precise. One of its first four fields is set.
type target struct {
	offset *int64
	by     *int64
	items  []commands.Topic // each with its offset
	at     *int64           // a time for ListOffsets
	listed cluster.Offsets  // what that gave
}

func (g Goal) resolve(s *commands.Consumer) (*target, error) {
	var targets []*target
	if g.By != nil {
		targets = append(targets, &target{by: g.By})
	}
	if at := startTime(s.From, s.FromAge); at != nil {
		targets = append(targets, &target{at: at})
	}
	if slices.ContainsFunc(s.Topics, func(item commands.Topic) bool { return item.Offset != commands.Unnamed }) {
		targets = append(targets, &target{items: s.Topics})
	}
	if g.To != "" {
		to, err := parseTo(g.To)
		if err != nil {
			return nil, err
		}
		targets = append(targets, to)
	}
	if len(targets) != 1 {
		return nil, fault.Refuse("say in exactly one way where the offsets go",
			"use --to, or --by, or -FROM, or offsets in -TP such as orders:2-41")
	}
	return targets[0], nil
}

func parseTo(to string) (*target, error) {
	if offset, err := strconv.ParseInt(to, 10, 64); err == nil {
		return &target{offset: &offset}, nil
	}
	switch strings.ToLower(to) {
	case "earliest":
		return &target{at: new(int64(cluster.Earliest))}, nil
	case "latest":
		return &target{at: new(int64(cluster.Latest))}, nil
	}
	if at, age, err := commands.ParseTime(to); err == nil {
		return &target{at: startTime(at, age)}, nil
	}
	return nil, fault.Hint(fault.New(fault.Usage, "--to cannot be %q", to),
		"give earliest, latest, an offset, a time with its zone such as 2026-03-01T08:00:00Z, a date, or an age such as 2h")
}

func startTime(at time.Time, age time.Duration) *int64 {
	switch {
	case age != 0:
		return new(time.Now().Add(-age).UnixMilli())
	case !at.IsZero():
		return new(at.UnixMilli())
	}
	return nil
}

func (t *target) lookUp(ctx context.Context, c *cluster.Cluster, rows []GroupOffset, committed bool) (err error) {
	var partitions []cluster.Partition
	for _, row := range rows {
		if row.End == nil {
			return fmt.Errorf("partition %s has no leader just now", row.name())
		}
		partitions = append(partitions, row.name())
	}
	if t.at != nil {
		t.listed, err = c.ListOffsets(ctx, partitions, *t.at, committed)
	}
	return err
}

// offsetFor refuses an offset outside the log. Stored, it would leave the next
// reader's start to -AOR, which may skip everything.
func (t *target) offsetFor(row GroupOffset) (offset int64, err error) {
	switch {
	case t.at != nil:
		return t.listed[row.name()].Offset, nil
	case t.offset != nil:
		offset = *t.offset
	case t.by != nil && row.Stored == nil:
		return 0, fault.Hint(fault.New(fault.Usage, "the group has no offset in %s to move from", row.name()),
			"use --to, or name other partitions with -TP")
	case t.by != nil:
		offset = *row.Stored + *t.by
	default:
		i := slices.IndexFunc(t.items, Partition{Topic: row.Topic, Partition: row.Partition}.namedBy)
		offset = t.items[i].Offset
		if offset == commands.Unnamed {
			return 0, fault.New(fault.Usage, "-TP gives offsets, but none for %s", row.name())
		}
	}
	if offset < *row.Earliest || offset > *row.End {
		return 0, fault.Hint(
			fault.New(fault.Usage, "offset %d is outside %s, which runs from %d to %d", offset, row.name(), *row.Earliest, *row.End),
			"name single partitions with -TP, or use --to earliest or --to latest")
	}
	return offset, nil
}
