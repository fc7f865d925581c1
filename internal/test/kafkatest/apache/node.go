package apache

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"kafka-adapter/internal/test/kafkatest/ports"
)

const (
	clusterID    = "a2Fma2EtYWRhcHRlci0wMQ"
	startTimeout = 4 * time.Minute // a start takes seconds, but many times that on a busy machine
)

// Config adjusts a node. The zero value suits tests.
type Config struct {
	// Listeners adds listeners on free ports: each name with its security protocol.
	// Node.Listener gives their addresses. A PLAINTEXT listener is always there.
	Listeners map[string]string
	// Properties add to the server's properties, or replace them.
	Properties map[string]string
	// ACLs has the node check rights. A resource is open to all until it has an ACL.
	ACLs bool
	// JVM holds the options for java. Nil means LightJVM; append to a copy of it to add some.
	JVM []string
	// Env adds NAME=value pairs to the server's environment.
	Env []string
}

// Node is one Kafka or ZooKeeper process and its data. Use it from one goroutine at a time.
type Node struct {
	config    Config
	program   program
	zooKeeper *Node // a single node's own, which closes with it
	dir       string
	listeners map[string]string // name to address
	process   *os.Process
	exited    chan struct{}
}

// Start runs a single node that is both broker and controller, and waits until it serves.
func Start(c Config) (*Node, error) {
	old, err := needsZooKeeper()
	if err != nil {
		return nil, err
	}
	n, err := newNode(c, "PLAINTEXT")
	if err != nil {
		return nil, err
	}
	if old {
		err = n.prepareWithZooKeeper()
	} else {
		err = n.prepareWithKRaft()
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

func (n *Node) prepareWithZooKeeper() (err error) {
	if n.zooKeeper, err = startZooKeeper(); err != nil {
		return err
	}
	return n.joinZooKeeper(n.zooKeeper, 1, replication(1, 1))
}

func (n *Node) prepareWithKRaft() (err error) {
	if n.listeners["CONTROLLER"], err = ports.Free(); err != nil {
		return err
	}
	err = n.configure(map[string]string{
		"node.id":                  "1",
		"process.roles":            "broker,controller",
		"controller.quorum.voters": "1@" + n.Listener("CONTROLLER"),
	}, replication(1, 1))
	if err != nil {
		return err
	}
	return n.format()
}

// Addr returns the address of the PLAINTEXT listener.
func (n *Node) Addr() string { return n.Listener("PLAINTEXT") }

// Listener returns the address of a listener named in Config.Listeners.
func (n *Node) Listener(name string) string { return n.listeners[name] }

// Running reports whether the process exists. A paused one does.
func (n *Node) Running() bool {
	select {
	case <-n.exited:
		return false
	default:
		return n.process != nil
	}
}

// Kill ends the process with no chance to clean up, and returns when it is gone. The data stays.
func (n *Node) Kill() {
	if n.Running() {
		_ = n.process.Kill() // fails only if it has just ended
		<-n.exited
	}
}

// Stop shuts the node down in good order, which hands its partitions over first.
func (n *Node) Stop() error {
	if err := n.process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-n.exited:
		return nil
	case <-time.After(startTimeout):
		return n.failure("did not stop")
	}
}

// Restart kills the node if it runs, starts it on the same ports and data, and waits until it serves.
func (n *Node) Restart() error {
	n.Kill()
	if err := n.launch(); err != nil {
		return err
	}
	return n.awaitReady()
}

// Close kills the node and deletes its data.
func (n *Node) Close() {
	n.Kill()
	if n.zooKeeper != nil {
		n.zooKeeper.Close()
	}
	_ = os.RemoveAll(n.dir) // a leftover temporary folder is no reason to fail
}

// Log returns what the server has printed since it last started.
func (n *Node) Log() string {
	log, _ := os.ReadFile(n.path("server.log")) // missing until the first start
	return string(log)
}

func newNode(c Config, listeners ...string) (n *Node, err error) {
	n = &Node{config: c, program: kraftServer, listeners: map[string]string{}}
	for _, name := range slices.AppendSeq(listeners, maps.Keys(c.Listeners)) {
		if n.listeners[name], err = ports.Free(); err != nil {
			return nil, err
		}
	}
	if n.dir, err = os.MkdirTemp("", "kafka-node-"); err != nil {
		return nil, err
	}
	return n, nil
}

func (n *Node) path(name string) string { return filepath.Join(n.dir, name) }

func (n *Node) format() error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	cmd, err := Java(ctx, nil, "kafka.tools.StorageTool", "format", "-t", clusterID, "-c", n.path("server.properties"))
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot format Kafka's storage: %w\n%s", err, output)
	}
	return nil
}

func (n *Node) launch() error {
	options := n.config.JVM
	if options == nil {
		options = LightJVM
	}
	options = slices.Concat(options, []string{
		"-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-Dorg.slf4j.simpleLogger.log." + n.program.logger + "=info",
	})
	cmd, err := Java(context.Background(), options, n.program.class, n.path("server.properties"))
	if err != nil {
		return err
	}
	log, err := os.Create(n.path("server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = n.dir, log, log
	cmd.Env = append(os.Environ(), n.config.Env...)
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	n.process, n.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // the log says why it ended
		close(exited)
	}()
	return nil
}

// awaitReady reads the log, since a node opens its ports before it serves.
func (n *Node) awaitReady() error {
	deadline := time.After(startTimeout)
	for !strings.Contains(n.Log(), n.program.readyLine) {
		select {
		case <-n.exited:
			if !n.stillRegistered() {
				return n.failure("ended while starting")
			}
			if err := n.launch(); err != nil {
				return err
			}
		case <-deadline:
			return n.failure("did not start in time")
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

func (n *Node) failure(what string) error {
	log := n.Log()
	tail := strings.TrimSpace(log[max(0, len(log)-8000):])
	return errors.New(n.program.class + " " + what + "; its log ends:\n" + tail)
}
