// Package devbroker runs a Kafka-compatible broker inside the process, for
// demos and development. It is franz-go's kfake: one node, on loopback, with
// no authentication. A schema registry can run beside it.
package devbroker

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

// Config describes a broker. The zero value keeps its messages in memory and takes any free port.
type Config struct {
	Port int
	// RegistryPort, unless nil, is the port of a schema registry. Zero takes any free one.
	RegistryPort *int
	// DataDir keeps topics, messages, group offsets and schemas from one run to the next.
	DataDir string
	// Topics are created at the start, each with its number of partitions.
	// Any other topic gets one partition when a producer first asks for it.
	Topics map[string]int32
}

// Broker is a running embedded broker.
type Broker struct {
	cluster  *kfake.Cluster
	addr     string
	lock     *flock.Flock // nil without a data folder
	registry *registry    // nil without a RegistryPort
}

const maxPartitions = 10000

// never is a hundred years, in milliseconds.
const never = "3153600000000"

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

func isTopicName(name string) bool {
	return len(name) <= 249 && topicName.MatchString(name) && name != "." && name != ".."
}

// Start returns a broker that already accepts connections.
func Start(c Config) (*Broker, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	listener, err := listen("broker", "--port", c.Port)
	if err != nil {
		return nil, err
	}
	b := &Broker{addr: listener.Addr().String()}
	if err := b.open(c, listener); err != nil {
		listener.Close()
		b.Close()
		return nil, fault.Default(fault.Usage, err)
	}
	return b, nil
}

// Addr returns the host and port to give to -SRV.
func (b *Broker) Addr() string { return b.addr }

// RegistryURL returns the URL to give to -REGISTRY, or "" if there is no registry.
func (b *Broker) RegistryURL() string {
	if b.registry == nil {
		return ""
	}
	return b.registry.url
}

// Close stops the broker, after saving its state if it has a data folder.
func (b *Broker) Close() {
	if b.registry != nil {
		b.registry.close()
	}
	if b.cluster != nil {
		b.cluster.Close()
	}
	if b.lock != nil {
		b.lock.Close()
	}
}

func listen(server, option string, port int) (net.Listener, error) {
	if port < 0 || port > 65535 {
		return nil, fault.New(fault.Usage, "port %d is not between 0 and 65535", port)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fault.Hint(fault.New(fault.Usage, "cannot start the %s: %w", server, err),
			"stop what uses port %d, or choose another with %s", port, option)
	}
	return listener, nil
}

func (c Config) check() error {
	for name, partitions := range c.Topics {
		if !isTopicName(name) {
			return fault.Hint(fault.New(fault.Usage, "%q is not a topic name", name),
				"use up to 249 letters, digits, dots, underscores and hyphens")
		}
		if partitions < 1 || partitions > maxPartitions {
			return fault.New(fault.Usage, "topic %s needs 1 to %d partitions, not %d", name, maxPartitions, partitions)
		}
	}
	return nil
}

func (b *Broker) open(c Config, listener net.Listener) (err error) {
	options := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return listener, nil }),
		// Clients tell clusters apart by this id. A data folder keeps the one that it was made with.
		kfake.ClusterID(fmt.Sprint("kafka-adapter-dev-", listener.Addr().(*net.TCPAddr).Port)),
		kfake.DefaultNumPartitions(1),
		kfake.GroupMinSessionTimeout(time.Second),
		kfake.GroupMaxSessionTimeout(30 * time.Minute), // Kafka's default
		// kfake's cleaner lets a record of an open transaction replace a committed one, and an abort then loses both.
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": never}),
	}
	if c.DataDir != "" {
		if b.lock, err = lockFolder(c.DataDir); err != nil {
			return err
		}
		options = append(options, kfake.DataDir(c.DataDir))
	}
	if b.cluster, err = kfake.NewCluster(options...); err != nil {
		return fault.Hint(fmt.Errorf("cannot start the broker from %s: %w", c.DataDir, err),
			"give --data an empty folder, or one that this broker wrote")
	}
	MendFetch(b.cluster)
	b.cluster.ControlKey(int16(kmsg.Metadata), b.createOnDemand)
	for name, partitions := range c.Topics {
		if err := b.ensureTopic(name, partitions); err != nil {
			return err
		}
	}
	return b.openRegistry(c)
}

func (b *Broker) openRegistry(c Config) error {
	if c.RegistryPort == nil {
		return nil
	}
	listener, err := listen("registry", "--registry-port", *c.RegistryPort)
	if err != nil {
		return err
	}
	var path string
	if c.DataDir != "" {
		path = filepath.Join(c.DataDir, registryFileName)
	}
	if b.registry, err = startRegistry(listener, path); err != nil {
		listener.Close()
	}
	return err
}

// lockFolder keeps a second broker out: two would write over each other's logs.
func lockFolder(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("cannot use %s for the broker's data: %w", dir, err)
	}
	lock := safefile.NewLock(filepath.Join(dir, "lock"), 0o600)
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot use %s for the broker's data: %w", dir, err)
	}
	if !locked {
		return nil, fault.Hint(errors.New("another broker is using "+dir), "stop it, or give --data another folder")
	}
	return lock, nil
}

func (b *Broker) ensureTopic(name string, partitions int32) error {
	have := len(b.cluster.PartitionInfos(name))
	if have == 0 {
		if err := b.cluster.CreateTopic(name, partitions, nil); err != nil {
			return fmt.Errorf("cannot create topic %s: %w", name, err)
		}
	} else if have != int(partitions) {
		return fault.Hint(fmt.Errorf("topic %s has %d partitions in the data folder, not %d", name, have, partitions),
			"leave out its --topic, or give --data another folder")
	}
	return nil
}

// createOnDemand creates the topics that a Metadata request asks for, and then
// lets kfake answer it. kfake's own way saves such a topic only at a clean
// stop, so that a killed broker would forget it and its messages.
func (b *Broker) createOnDemand(request kmsg.Request) (kmsg.Response, error, bool) { //nolint:revive // kfake sets the order
	metadata, ok := request.(*kmsg.MetadataRequest)
	if !ok || !metadata.AllowAutoTopicCreation {
		return nil, nil, false
	}
	b.cluster.SleepControl(func() {
		for _, topic := range metadata.Topics {
			if topic.Topic != nil && isTopicName(*topic.Topic) {
				_ = b.cluster.CreateTopic(*topic.Topic, 1, nil) // it exists, or the reply will say that it does not
			}
		}
	})
	return nil, nil, false
}
