package work

import (
	"context"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/work/catchup"
)

type setKey struct {
	connection   commands.Connection
	name, topics string
}

type pooledSet struct {
	*catchup.Set
	lease
}

// CatchUpSet returns the set that -CU and -TP describe, which stays open until Close. It does not connect.
func (p *Pool) CatchUpSet(connection commands.Connection, name string, topics []commands.Topic) (*catchup.Set, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c, err := p.cluster(connection)
	if err != nil {
		return nil, err
	}
	set := p.set(c, newSetKey(connection, name, topics))
	set.hold()
	return set.Set, nil
}

func newSetKey(connection commands.Connection, name string, topics []commands.Topic) setKey {
	names := make([]string, len(topics))
	for i, topic := range topics {
		names[i] = topic.Name
	}
	return setKey{connection, name, strings.Join(names, " ")}
}

// set finds or makes a set. The lock is held.
func (p *Pool) set(c *pooledCluster, key setKey) *pooledSet {
	if set := p.sets[key]; set != nil {
		return set
	}
	set := &pooledSet{Set: catchup.NewSet(c.Cluster, p.log, key.name, strings.Fields(key.topics))}
	set.need(&c.lease)
	set.close = func() error {
		delete(p.sets, key)
		set.Close()
		return nil
	}
	p.sets[key] = set
	return set
}

// follow makes sure that a route under -CU knows the active topic.
func (r *route) follow(ctx context.Context) error {
	if r.set == nil {
		return nil
	}
	return r.set.Follow(ctx)
}

// aim sends a message under -CU to the topic that is active as it goes out.
func (r *route) aim(m *header.Message) {
	if r.set != nil {
		m.Topic = r.set.Active()
	}
}
