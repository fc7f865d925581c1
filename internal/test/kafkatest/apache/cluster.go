package apache

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const brokerCount = 3

// quickFailover replaces a dead leader within seconds. Any shorter, and a busy machine looks dead too.
var quickFailover = map[string]string{
	"broker.heartbeat.interval.ms": "500",
	"broker.session.timeout.ms":    "4000",
	"zookeeper.session.timeout.ms": "6000",
	"replica.lag.time.max.ms":      "10000",
	"replica.fetch.backoff.ms":     "100",
}

// Cluster is three brokers and a separate controller, or ZooKeeper. Topics have
// three replicas, of which two must be in sync, so any one broker may fail.
type Cluster struct {
	// Brokers holds each broker at the index of its node id.
	Brokers    []*Node
	controller *Node // or ZooKeeper
}

// StartCluster runs a cluster and waits until every broker serves. The Config applies to every node.
func StartCluster(config Config) (*Cluster, error) {
	c := &Cluster{}
	if err := c.start(config); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Addr returns the brokers' addresses, separated by commas.
func (c *Cluster) Addr() string {
	addrs := make([]string, len(c.Brokers))
	for id, broker := range c.Brokers {
		addrs[id] = broker.Addr()
	}
	return strings.Join(addrs, ",")
}

// Close kills every node and deletes its data.
func (c *Cluster) Close() {
	for _, broker := range c.Brokers {
		broker.Close()
	}
	if c.controller != nil {
		c.controller.Close()
	}
}

func (c *Cluster) start(config Config) error {
	old, err := needsZooKeeper()
	if err != nil {
		return err
	}
	if old {
		c.controller, err = startZooKeeper()
	} else {
		err = c.startController(config)
	}
	if err != nil {
		return err
	}
	for id := range brokerCount {
		if err := c.launchBroker(id, config); err != nil {
			return err
		}
	}
	for _, broker := range c.Brokers {
		if err := broker.awaitReady(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) startController(config Config) (err error) {
	config.Listeners = nil
	if c.controller, err = newNode(config, "CONTROLLER"); err != nil {
		return err
	}
	if err := c.configure(c.controller, brokerCount, "controller"); err != nil {
		return err
	}
	if err := c.controller.format(); err != nil {
		return err
	}
	return c.controller.Restart()
}

func (c *Cluster) launchBroker(id int, config Config) error {
	broker, err := newNode(config, "PLAINTEXT")
	if err != nil {
		return err
	}
	c.Brokers = append(c.Brokers, broker)
	if c.controller.program == zooKeeperServer {
		err = broker.joinZooKeeper(c.controller, id, replication(brokerCount, 2), quickFailover)
	} else {
		err = c.joinController(broker, id)
	}
	if err != nil {
		return err
	}
	return broker.launch()
}

func (c *Cluster) joinController(broker *Node, id int) error {
	if err := c.configure(broker, id, "broker"); err != nil {
		return err
	}
	// A broker learns all else from the controller, so this file saves a JVM for the storage tool.
	if err := os.Mkdir(broker.path("data"), 0o700); err != nil {
		return err
	}
	identity := fmt.Appendf(nil, "version=1\ncluster.id=%s\nnode.id=%d\n", clusterID, id)
	return os.WriteFile(broker.path(filepath.Join("data", "meta.properties")), identity, 0o600)
}

func (c *Cluster) configure(n *Node, id int, role string) error {
	return n.configure(replication(brokerCount, 2), quickFailover, map[string]string{
		"node.id":                                strconv.Itoa(id),
		"process.roles":                          role,
		"controller.quorum.voters":               fmt.Sprintf("%d@%s", brokerCount, c.controller.Listener("CONTROLLER")),
		"initial.broker.registration.timeout.ms": strconv.FormatInt(startTimeout.Milliseconds(), 10),
	})
}
