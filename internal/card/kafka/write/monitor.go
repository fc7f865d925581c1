package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/wait"
)

const (
	// probeInterval and outageDelay, with the second that a launcher may take to ask, must stay below 5 s.
	probeInterval = time.Second
	// outageDelay lets a leader move, or a connection be made again, without an outage.
	outageDelay = 2500 * time.Millisecond
	// locateInterval is how often leaders are looked up while all of them answer.
	locateInterval = 10 * time.Second
	// anyBroker stands in for an address while the monitor asks where things are.
	anyBroker = ""
)

// monitors holds a pool's monitor for each cluster. The zero value has none.
type monitors struct {
	mu        sync.Mutex
	byCluster map[*cluster.Cluster]*monitor
	running   sync.WaitGroup
}

func (ms *monitors) add(pp *producerPool, n *Need) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m := ms.byCluster[pp.cluster]
	if m == nil {
		ctx, stop := context.WithCancel(context.Background())
		m = &monitor{pool: pp.pool, cluster: pp.cluster, stop: stop, awaited: map[string]bool{}}
		if ms.byCluster == nil {
			ms.byCluster = map[*cluster.Cluster]*monitor{}
		}
		ms.byCluster[pp.cluster] = m
		ms.running.Go(func() { m.run(ctx) })
	}
	n.monitor = m
	m.update(func() { m.needs = append(m.needs, n) })
}

func (ms *monitors) close() {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, m := range ms.byCluster {
		m.stop()
	}
	ms.running.Wait()
}

// monitor pings the brokers of one cluster that some Need names. It runs beside the
// commits, since a commit says nothing until delivery.timeout.ms has passed.
type monitor struct {
	pool    *Pool
	cluster *cluster.Cluster
	stop    context.CancelFunc

	// The monitor's goroutine owns this.
	located time.Time // zero if the leaders must be looked up again

	mu      sync.Mutex
	needs   []*Need
	probed  []*Need         // those that the latest probe concerns
	began   time.Time       // of the latest probe
	awaited map[string]bool // the addresses that have yet to answer it
}

func (m *monitor) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *monitor) run(ctx context.Context) {
	for pause := probeInterval; wait.Sleep(ctx, pause); {
		err := m.probe(ctx)
		switch {
		case err == nil:
			pause = probeInterval
		case errors.Is(err, wire.ErrLogin):
			pause = wait.AfterRefusal
		default:
			pause = probeInterval / 2
		}
	}
}

// probe finds out how each Need stands, and returns all that has failed.
func (m *monitor) probe(ctx context.Context) (failures error) {
	ctx, cancel := context.WithTimeout(ctx, max(m.cluster.Config().ConnectTimeout, 2*outageDelay))
	defer cancel()
	needs := m.begin()
	if len(needs) == 0 {
		return nil
	}

	unreachable := m.locate(ctx, needs)
	var pings map[string]error
	if unreachable == nil {
		pings = m.ping(ctx, needs)
	}
	setbacks := m.pool.setbacks()
	throttled := ctx.Err() != nil && m.pool.Throttled() != ""

	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.awaited)
	for _, n := range needs {
		err := cmp.Or(unreachable, n.misplaced)
		for _, addr := range n.addrs {
			err = cmp.Or(err, pings[addr])
		}
		for _, topic := range n.topics() {
			err = cmp.Or(err, setbacks[topic.Name])
		}
		if err != nil {
			failures = errors.Join(failures, err)
			m.located = time.Time{}
		}
		// A broker that refuses a new login is up, and the producer's own connections may still work.
		if throttled || errors.Is(err, wire.ErrLogin) {
			err = nil
		}
		if n.failure == nil {
			n.failingSince = m.began
		}
		n.failure = err
	}
	return failures
}

// begin starts a probe, and returns the Needs that it concerns.
func (m *monitor) begin() (needs []*Need) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, n := range m.needs {
		grown := n.updateComputed()
		if n.dormant() {
			n.addrs, n.failure = nil, nil
			continue
		}
		if grown || !slices.Contains(m.probed, n) {
			m.located = time.Time{}
		}
		needs = append(needs, n)
	}
	m.probed, m.began = needs, time.Now()
	return needs
}

// locate finds the brokers that each Need has, unless that was done lately.
func (m *monitor) locate(ctx context.Context, needs []*Need) error {
	if time.Since(m.located) < locateInterval {
		return nil
	}
	m.update(func() { m.awaited[anyBroker] = true })
	var names []string
	for _, n := range needs {
		for _, topic := range n.topics() {
			names = append(names, topic.Name)
		}
	}
	slices.Sort(names)
	topics, brokers, err := m.cluster.Locate(ctx, slices.Compact(names))
	if err != nil {
		return err
	}
	m.located = time.Now()
	for _, n := range needs {
		var addrs []string
		addrs, n.misplaced = n.leaders(topics, brokers)
		if len(addrs) == 0 {
			m.located = time.Time{} // with no leader to ping, only this shows that the cluster is up
		}
		if n.transactionalID != "" && n.misplaced == nil {
			who := cluster.TransactionCoordinator(n.transactionalID)
			if addr, err := m.cluster.LocateCoordinator(ctx, who); err != nil {
				n.misplaced = cluster.Explain(who.String(), err)
			} else {
				addrs = append(addrs, addr)
			}
		}
		m.update(func() { n.addrs = addrs })
	}
	m.update(func() { delete(m.awaited, anyBroker) })
	return nil
}

// leaders returns the addresses of those that lead n's partitions. A topic that is
// missing or denied has none: the first message creates it, or finds out the cause.
func (n *Need) leaders(described []cluster.Topic, brokers map[int32]string) (addrs []string, err error) {
	for _, needed := range n.topics() {
		topic := described[slices.IndexFunc(described, func(t cluster.Topic) bool { return t.Name == needed.Name })]
		for index, partition := range topic.Partitions {
			if needed.Partition >= 0 && int(needed.Partition) != index {
				continue
			}
			addr, known := brokers[partition.Leader]
			if !known {
				return nil, silent(fmt.Errorf("partition %s:%d has no leader", topic.Name, index))
			}
			if !slices.Contains(addrs, addr) {
				addrs = append(addrs, addr)
			}
		}
	}
	return addrs, nil
}

// ping asks all the needed brokers at once, and returns how each has failed.
func (m *monitor) ping(ctx context.Context, needs []*Need) map[string]error {
	failures := map[string]error{}
	var pinging sync.WaitGroup
	m.mu.Lock()
	for _, n := range needs {
		for _, addr := range n.addrs {
			if m.awaited[addr] {
				continue
			}
			m.awaited[addr] = true
			pinging.Go(func() {
				err := m.cluster.Ping(ctx, addr)
				m.update(func() {
					failures[addr] = err
					// One that has failed stays awaited until the probe's outcome is noted.
					m.awaited[addr] = err != nil
				})
			})
		}
	}
	m.mu.Unlock()
	pinging.Wait()
	return failures
}

// setbacks returns, by topic, why the commits that are under way must send messages again.
func (p *Pool) setbacks() map[string]error {
	byTopic := map[string]error{}
	for producer := range p.busy.Range {
		producer.(*produce.Producer).Setbacks(byTopic)
	}
	return byTopic
}
