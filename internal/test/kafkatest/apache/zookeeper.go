package apache

import (
	"net"
	"strconv"
	"strings"
)

// program is what a Node runs.
type program struct {
	class string
	// logger prints readyLine at the level info, once the node serves.
	logger, readyLine string
}

var (
	kraftServer     = program{"kafka.Kafka", "kafka.server.KafkaRaftServer", "Kafka Server started"}
	zooKeeperBroker = program{"kafka.Kafka", "kafka.server.KafkaServer", "] started"}
	zooKeeperServer = program{"org.apache.zookeeper.server.ZooKeeperServerMain", "org.apache.zookeeper.server.NIOServerCnxnFactory", "binding to port"}
)

// needsZooKeeper reports whether the Kafka in use is older than production-ready KRaft (KIP-833).
func needsZooKeeper() (bool, error) {
	kraft, err := AtLeast("3.3")
	return !kraft, err
}

// startZooKeeper runs the ZooKeeper that comes with Kafka's jars, and waits until it listens.
func startZooKeeper() (*Node, error) {
	n, err := newNode(Config{}, "PLAINTEXT")
	if err != nil {
		return nil, err
	}
	n.program = zooKeeperServer
	host, port, err := net.SplitHostPort(n.Addr())
	if err == nil {
		err = n.writeProperties(map[string]string{
			"dataDir": n.path("data"), "clientPortAddress": host, "clientPort": port,
			"admin.enableServer": "false", // it would listen on port 8080 of every interface
			"forceSync":          "no",
			"tickTime":           "500",
			"maxSessionTimeout":  "60000",
		})
	}
	if err == nil {
		err = n.Restart()
	}
	if err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

// joinZooKeeper configures a node as a broker of the cluster that zooKeeper holds.
func (n *Node) joinZooKeeper(zooKeeper *Node, id int, layers ...map[string]string) error {
	n.program = zooKeeperBroker
	return n.configure(append(layers, map[string]string{
		"broker.id":                       strconv.Itoa(id),
		"zookeeper.connect":               zooKeeper.Addr(),
		"zookeeper.connection.timeout.ms": strconv.FormatInt(startTimeout.Milliseconds(), 10),
	})...)
}

// stillRegistered reports whether a broker gave up because ZooKeeper still
// holds the session of its killed predecessor, which expires within seconds.
func (n *Node) stillRegistered() bool {
	return n.program == zooKeeperBroker && strings.Contains(n.Log(), "NodeExistsException")
}
