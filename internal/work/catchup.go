package work

import (
	"context"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/catchup"
)

type setKey struct {
	connection   commands.Connection
	name, topics string
}

// CatchUpSet returns the set that -CU and -TP describe. It does not connect.
func (p *Pool) CatchUpSet(connection commands.Connection, name string, topics []commands.Topic) (*catchup.Set, error) {
	c, err := p.Cluster(connection)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(topics))
	for i, topic := range topics {
		names[i] = topic.Name
	}
	key := setKey{connection, name, strings.Join(names, " ")}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sets[key] == nil {
		p.sets[key] = catchup.NewSet(c, p.log, name, names)
	}
	return p.sets[key], nil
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
