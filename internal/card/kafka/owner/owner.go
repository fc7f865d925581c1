// Package owner makes one process the only one that works on a register.
//
// Two things of Kafka's do that. A group elects its leader, and notices when that has
// gone. And the register's name is a transactional id, which only its latest taker can
// commit under. The election alone would leave a frozen owner at work, and the id alone
// would have two processes take it from each other for ever. The steps are:
//
//  1. Elect, until it no longer says to stand by. No output may connect before that.
//  2. Connect the outputs, which takes the id and ends a predecessor's open transaction.
//  3. Read. It commits a mark, while the group confirms this member's generation, and
//     reads up to it. Any later owner is elected after that, so it takes the id after us.
//  4. Work, and write the register in each commit's transaction, until the Tenure ends
//     or a commit fails in doubt. Then go back to 3.
//
// The id is taken once for each Owner. After fault.ErrFenced, close everything and begin again.
package owner

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/group"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// These are for a group that no command describes.
const (
	sessionTimeout = 10 * time.Second
	heartbeat      = time.Second
)

// MarkKey is the key of the marks in a register. Read does not visit them.
const MarkKey = "mark"

// Config says what is to be owned.
type Config struct {
	// Name is that of the register's topic, and the transactional id.
	Name       string
	Connection commands.Connection
	// Input, if input 1 is on Kafka, has the group that elects. Otherwise the group has the Name too.
	Input *commands.Consumer
	// Watch says that the process is a launcher, and not a run.
	Watch bool
}

// Owner is one process's candidacy. It serves one goroutine at a time.
type Owner struct {
	group   string
	cluster *cluster.Cluster
	member  *group.Member
	seat    *group.Assignment
	config  Config
}

// New returns a candidate that has not joined yet. Call it before the pool has any target with the id.
func New(pool *write.Pool, c Config) (*Owner, error) {
	brokers, err := pool.Cluster(c.Connection)
	if err != nil {
		return nil, err
	}
	pool.TakeOnce(c.Name)
	config := group.Config{
		Group: c.Name, Topics: []string{c.Name}, Incremental: true,
		SessionTimeout: sessionTimeout, Heartbeat: heartbeat, RebalanceTimeout: sessionTimeout,
	}
	if s := c.Input; s != nil {
		config = group.Config{
			Group: s.Group, InstanceID: s.InstanceID, Topics: match.In(s, nil, nil).Names(), Incremental: c.Watch,
			SessionTimeout: s.SessionTimeout, Heartbeat: s.Heartbeat, RebalanceTimeout: s.RebalanceTimeout,
		}
	}
	config.Assignors = []string{group.SoleAssignor}
	config.Log = pool.Log
	return &Owner{group: config.Group, cluster: brokers, member: group.NewMember(brokers, config), config: c}, nil
}

// Name returns the transactional id.
func (o *Owner) Name() string { return o.config.Name }

// Cluster returns where the group, the id and the register are.
func (o *Owner) Cluster() *cluster.Cluster { return o.cluster }

// Member returns its place in the group, through which an input on Kafka gets its partitions.
func (o *Owner) Member() *group.Member { return o.member }

// Elect joins the group. While another process is the owner it fails, in a watch with a card.Standby, and may be called again.
func (o *Owner) Elect(ctx context.Context) error {
	elected, err := o.join(ctx)
	if err != nil || elected {
		return err
	}
	busy := fault.New(fault.SourceDown, "another process in group %s owns %s", o.group, o.Name())
	if o.config.Watch {
		return card.Standby(busy)
	}
	return fault.Hint(busy, "stop it, or wait for it to end")
}

func (o *Owner) join(ctx context.Context) (elected bool, err error) {
	if o.seat == nil || o.seat.Revoked.Err() != nil {
		seat, err := o.member.Join(ctx)
		if err != nil {
			return false, fault.Default(fault.SourceDown, fault.UnlessOutage(err))
		}
		o.seat = seat
	}
	elected, _ = o.seat.Leader()
	return elected, nil
}

// Tenure ends when another process may have been elected since the latest Read.
// With an input on Kafka it never does, since that input's claim ends then.
func (o *Owner) Tenure() context.Context {
	if o.config.Input != nil {
		return context.Background()
	}
	return o.seat.Lost
}

// Read commits a mark in a register, and visits all that was committed before it. The target must have the
// Name as its -TID. It fails with fault.ErrFenced if another process has become the owner.
func (o *Owner) Read(ctx context.Context, r register.Register, target *write.Target, visit register.Visit) error {
	elected, err := o.join(ctx)
	if err != nil {
		return err
	}
	if !elected {
		return fmt.Errorf("%s: %w", o.Name(), fault.ErrDeposed)
	}
	var unit work.Unit
	target.Declare(&unit)
	unit.Enlist(confirmation{o})
	value, _ := json.Marshal(mark{Version: 1, Mark: rand.Text()}) // a string and a number cannot fail
	return r.ReadToMark(ctx, &unit, register.Record{Key: []byte(MarkKey), Value: value}, func(m *header.Message) error {
		if string(m.Key) == MarkKey {
			return nil
		}
		return visit(m)
	})
}

// Latest is Read for a small register, which it creates if need be. It returns each key's latest value.
func (o *Owner) Latest(ctx context.Context, r register.Register, target *write.Target) (map[string][]byte, error) {
	if err := r.Create(ctx); err != nil {
		return nil, r.Explain(err)
	}
	if err := r.CheckCompacted(ctx); err != nil {
		return nil, err
	}
	latest := map[string][]byte{}
	err := o.Read(ctx, r, target, func(m *header.Message) error {
		latest[string(m.Key)] = bytes.Clone(m.Value)
		return nil
	})
	return latest, err
}

// Admit is write.Rider's, for progress that must commit under the owner's Name. The user is as in register.New.
func (o *Owner) Admit(user, transactionalID string) error {
	if transactionalID == o.Name() {
		return nil
	}
	return fault.Refuse(user+" cannot commit under -TID "+transactionalID, "remove that -TID from the PUT")
}

type mark struct {
	Version int    `json:"version"`
	Mark    string `json:"mark"`
}

// Leave leaves the group, so that a standby need not wait for the session to time out.
func (o *Owner) Leave() { o.member.Leave() }

// confirmation is the work.Input and work.Committer that lets a mark commit only in this member's generation.
// It asks with a heartbeat, since an offset for the register would show as lag in the input's group.
type confirmation struct{ *Owner }

func (c confirmation) Progress() (work.Committer, work.Offsets) {
	return c, work.Offsets{{Topic: c.Name()}: {}}
}

func (confirmation) Settle(bool)                {}
func (confirmation) Check(*work.Progress) error { return nil }

// Begin runs when the id has been taken.
func (c confirmation) Begin(ctx context.Context, _ *work.Progress) error {
	confirmed := c.seat.Confirm(ctx)
	if elected, _ := c.seat.Leader(); confirmed && elected {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fault.New(fault.SourceDown, "group %s: %w", c.group, fault.ErrRebalanced)
}

func (confirmation) Commit(context.Context, *work.Progress) (bool, error) { return true, nil }
