// Package statetopic keeps a map's state in the register NAME.state. Start with Topic.Load, and then commit.go.
//
// Beside the records of package state, the topic holds two sorts of its own: where
// an input on Kafka has come to, and which notes of rolled files an owner must find.
package statetopic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/feed"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/card/kafka/owner"
	"kafka-adapter/internal/card/kafka/register"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
)

// checkInterval is how often an owner looks whether the topic is still there.
const checkInterval = 5 * time.Second

// Name returns the topic of the state that has this name.
func Name(state string) string { return register.TopicFor(state, match.StateSuffix) }

// Topic is the state topic of one open map.
type Topic struct {
	env      *card.Env
	register register.Register
	owner    *owner.Owner  // nil in a dry run
	target   *write.Target // through which the owner commits
	// notes are the paths of those notes of rolled files that the topic does not name yet.
	notes        []string
	stopChecking func()
	// rider goes with every burst, and is made once to spare each an allocation.
	rider work.Input

	mu        sync.Mutex
	positions feed.Bookmarks
	moving    feed.Bookmarks // in the commit that is being tried
}

// New returns the topic of the Env's state on a cluster. Close it.
func New(env *card.Env, brokers *cluster.Cluster) *Topic {
	name := Name(env.Deck.State)
	explain := func(err error) error {
		err = fault.Default(fault.SourceDown, fmt.Errorf("the state in topic %s: %w", name, err))
		if fault.Classify(err) != fault.NeedsPerson {
			return err
		}
		return fault.Hint(err, "state needs Read, Write and DescribeConfigs on topic %s", name)
	}
	return &Topic{env: env, register: register.Register{Cluster: brokers, Topic: name, Explain: explain}, stopChecking: func() {}}
}

// Load fills the Env's State as its owner, who commits through target. The tenure ends with the owner's, or with the topic.
func (t *Topic) Load(ctx context.Context, o *owner.Owner, target *write.Target, resumers []work.Resumer) (tenure context.Context, err error) {
	t.stopChecking()
	t.owner, t.target = o, target
	t.rider = rider{Topic: t, withOutputs: true}
	began := time.Now()
	witnessed, err := t.find(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.register.CheckCompacted(ctx); err != nil {
		return nil, err
	}
	r := t.newReading()
	if err := o.Read(ctx, t.register, target, r.visit); err != nil {
		return nil, err
	}
	if err := t.finish(r); err != nil {
		return nil, err
	}
	t.notes, err = r.checkNotes(resumers)
	if err != nil {
		return nil, err
	}
	if witness := t.witness(); witness != nil && !witnessed {
		if err := witness.Witness(t.env, t.Place()); err != nil {
			return nil, err
		}
	}
	t.markUsed(ctx)
	t.env.Log.Info("read the state", "topic", t.register.Topic, "entries", t.env.State.Len(), "took", time.Since(began).Round(time.Millisecond))
	return t.keepChecking(o.Tenure()), nil
}

// Peek fills the Env's State for a dry run. It creates nothing, and joins nothing.
func (t *Topic) Peek(ctx context.Context) error {
	_, err := t.find(ctx)
	if errors.Is(err, errNotYet) {
		return nil
	}
	if err != nil {
		return err
	}
	r := t.newReading()
	if err := t.register.ReadToEnd(ctx, r.visit); err != nil {
		return err
	}
	return t.finish(r)
}

// Place implements feed.Keeper.
func (t *Topic) Place() card.StatePlace {
	place := card.StatePlace{Name: t.register.Topic}
	if t.register.ID.Known() {
		place.ID = t.register.ID.String()
	}
	return place
}

func (t *Topic) witness() card.Witness {
	if len(t.env.Deck.Inputs) == 0 {
		return nil
	}
	witness, _ := t.env.Deck.Inputs[0].Card.(card.Witness)
	return witness
}

var errNotYet = errors.New("the topic has not been created yet")

// find learns the topic's id, and reports whether input 1 knew of the topic. It creates one only for state that is new.
func (t *Topic) find(ctx context.Context) (witnessed bool, err error) {
	var ids []string
	if witness := t.witness(); witness != nil {
		ids, err = witness.Witnessed(ctx, t.env, t.register.Topic)
		if err != nil {
			return false, err
		}
	}
	witnessed = len(ids) > 0
	if t.register.ID.Known() {
		ids = append(ids, t.register.ID.String())
	}
	used, err := t.markedUsed(ctx)
	if err != nil {
		return false, err
	}
	topic, err := t.register.Find(ctx)
	if err == nil && topic == nil && len(ids) == 0 && !used {
		topic, err = t.create(ctx)
	}
	switch {
	case errors.Is(err, errNotYet):
		return false, err
	case err != nil:
		return false, fault.Default(fault.SourceDown, err)
	case topic == nil:
		return false, t.lost("is gone")
	case topic.Err != nil:
		return false, t.register.Explain(topic.Err)
	case topic.ID.Known() && slices.ContainsFunc(ids, func(id string) bool { return id != "" && id != topic.ID.String() }):
		return false, t.lost("was deleted and created again")
	case len(topic.Partitions) != 1:
		return false, fault.Refuse(fmt.Sprintf("topic %s has %d partitions, and state is kept in one", topic.Name, len(topic.Partitions)),
			"give state another name, or create the topic with one partition")
	}
	if used {
		if err := t.checkNotBlank(ctx); err != nil {
			return false, err
		}
	}
	t.register.ID = topic.ID
	return witnessed, nil
}

func (t *Topic) create(ctx context.Context) (*cluster.Topic, error) {
	if !t.env.Live() {
		return nil, errNotYet
	}
	if err := t.register.Create(ctx); err != nil {
		return nil, err
	}
	topic, err := t.register.Find(ctx)
	if err == nil && topic == nil { // some broker has not heard of it yet
		err = fault.Mark(fault.Wait, fmt.Errorf("topic %s is still being created", t.register.Topic))
	}
	return topic, err
}

func (t *Topic) lost(how string) error {
	err := fault.New(fault.SourceDown, "topic %s, which held this map's state, %s", t.register.Topic, how)
	return fault.Mark(fault.NeedsPerson, fault.Hint(err, "to go on without what it held, give state a new name, and set the counters there first"))
}

// keepChecking returns a context that ends with tenure, or when the topic goes. A watch would otherwise notice only at its next commit.
func (t *Topic) keepChecking(tenure context.Context) context.Context {
	ctx, end := context.WithCancel(tenure)
	var checking sync.WaitGroup
	t.stopChecking = func() {
		end()
		checking.Wait()
	}
	checking.Go(func() {
		defer end()
		for wait.Sleep(ctx, min(checkInterval, max(t.register.Cluster.Config().MetadataMaxAge, 100*time.Millisecond))) {
			topic, err := t.register.Find(ctx) // an outage shows elsewhere
			if err == nil && (topic == nil || topic.ID.Differs(t.register.ID)) {
				return
			}
		}
	})
	return ctx
}

// Close ends the checking.
func (t *Topic) Close() { t.stopChecking() }
