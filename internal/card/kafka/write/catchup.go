package write

import (
	"context"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/catchup"
	"kafka-adapter/internal/card/kafka/conn"
)

type setKey struct {
	connection   commands.Connection
	name, topics string
}

type pooledSet struct {
	*catchup.Set
	lease conn.Lease
}

// CatchUpSet returns the set that -CU and -TP describe, which stays open until Close. It does not connect.
func (p *Pool) CatchUpSet(connection commands.Connection, name string, topics []commands.Topic) (*catchup.Set, error) {
	p.leases.Lock()
	defer p.leases.Unlock()
	set, err := p.set(newSetKey(connection, name, topics))
	if err != nil {
		return nil, err
	}
	set.lease.Hold()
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
func (p *Pool) set(key setKey) (*pooledSet, error) {
	if set := p.sets[key]; set != nil {
		return set, nil
	}
	loan, err := p.Borrow(key.connection)
	if err != nil {
		return nil, err
	}
	set := &pooledSet{Set: catchup.NewSet(loan.Cluster, p.Log, key.name, strings.Fields(key.topics))}
	set.lease.Close = func() error {
		delete(p.sets, key)
		set.Close()
		return loan.Drop()
	}
	p.sets[key] = set
	return set, nil
}

// follow makes sure that a route with -CU knows which of its topics is active.
func (r *route) follow(ctx context.Context) error {
	if r.set == nil {
		return nil
	}
	return r.set.Follow(ctx)
}

// aim sets a message's topic to the one that is active at the time of sending, if the route has -CU.
func (r *route) aim(m *header.Message) {
	if r.set != nil {
		m.Topic = r.set.Active()
	}
}
