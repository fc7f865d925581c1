package write

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card/kafka/match"
	"kafka-adapter/internal/fault"
)

const (
	// computedTopicLife is how long a topic that -TP does not name is needed after its last message.
	computedTopicLife = 5 * time.Minute
	// maxComputedTopics bounds those topics, since a rule can compute a new one for every message.
	maxComputedTopics = 256
)

// Need is what one output needs of its cluster: the leaders of its partitions,
// and the coordinator of its -TID. It is safe for concurrent use.
type Need struct {
	monitor         *monitor
	named           []commands.Topic
	transactionalID string
	optional        bool     // it needs no cluster unless it has written lately
	written         sync.Map // the other commands.Topic that were written since the monitor last looked

	// The monitor's goroutine owns these.
	computed  map[commands.Topic]time.Time
	misplaced error // why some leader or the coordinator is not known

	// The monitor's lock guards these.
	addrs        []string
	failure      error
	failingSince time.Time
}

// Monitor has the pool look, until it closes, whether the named topics can be written, and any other
// that the target has written lately. Call it before the first Put, and do not release the target.
// A second call returns the same Need.
func (t *Target) Monitor(named []commands.Topic) *Need { return t.monitor(&Need{named: named}) }

// MonitorOnceWritten is Monitor for a target that may never be used. It needs nothing unless it has written lately.
func (t *Target) MonitorOnceWritten() *Need {
	return t.monitor(&Need{optional: true})
}

func (t *Target) monitor(n *Need) *Need {
	if t.need != nil {
		return t.need
	}
	pp := t.route.producers
	n.transactionalID = pp.config.TransactionalID
	n.computed = map[commands.Topic]time.Time{}
	pp.pool.monitors.add(pp, n)
	t.need = n
	return n
}

// CountFor has the topics that t writes count as part of n, which may be nil. Both must be on one cluster.
func (t *Target) CountFor(n *Need) { t.need = n }

func (n *Need) noteWritten(name string, partition int32) {
	if n == nil || match.IsNamed(n.named, name) {
		return
	}
	topic := commands.Topic{Name: name, Partition: partition}
	if _, noted := n.written.Load(topic); !noted {
		topic.Name = strings.Clone(name)
		n.written.Store(topic, struct{}{})
	}
}

// updateComputed takes in the topics that were written, and reports whether one is new. It needs the monitor's lock.
func (n *Need) updateComputed() (grown bool) {
	if n.failure == nil { // nothing is written during an outage, which must not end for that
		maps.DeleteFunc(n.computed, func(_ commands.Topic, at time.Time) bool { return time.Since(at) > computedTopicLife })
	}
	for key := range n.written.Range {
		n.written.Delete(key)
		topic := key.(commands.Topic)
		_, known := n.computed[topic]
		if known || len(n.computed) < maxComputedTopics {
			n.computed[topic] = time.Now()
			grown = grown || !known
		}
	}
	return grown
}

func (n *Need) topics() []commands.Topic {
	return slices.AppendSeq(slices.Clone(n.named), maps.Keys(n.computed))
}

// dormant reports whether the monitor has nothing to look at for n.
func (n *Need) dormant() bool { return n.optional && len(n.computed) == 0 }

// Outage returns why the output cannot be written, once that has lasted a while. It does not block, and n may be nil.
func (n *Need) Outage() error {
	if n == nil {
		return nil
	}
	m := n.monitor
	m.mu.Lock()
	defer m.mu.Unlock()
	if n.failure != nil && time.Since(n.failingSince) >= outageDelay {
		return fault.Default(fault.TargetDown, n.failure)
	}
	// A broker that enforces a quota keeps its answers back on purpose.
	if len(m.awaited) == 0 || time.Since(m.began) < outageDelay || m.pool.Throttled() != "" {
		return nil
	}
	if m.awaited[anyBroker] && slices.Contains(m.probed, n) {
		return silent(errors.New("no broker answers at " + strings.Join(m.cluster.Config().Seeds, ",")))
	}
	for _, addr := range n.addrs {
		if m.awaited[addr] {
			return silent(fmt.Errorf("the broker at %s has not answered for %v", addr, time.Since(m.began).Round(time.Second)))
		}
	}
	return nil
}

func silent(err error) error {
	return fault.Hint(fault.Default(fault.TargetDown, err), "check the broker and the network")
}
