// Package kafkatest gives tests their brokers, and clients other than ours to judge by.
//
// Call Main from TestMain, and start with Shared. One suite runs on two back
// ends: kfake by default, and Apache Kafka when KAFKA_TEST=real. Tests share
// a broker, so each uses topics and groups of its own (Topic, Name).
package kafkatest

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/test/kafkatest/apache"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/internal/test/testkit"
)

// Proxy injects faults; package faultproxy has its rules.
type Proxy = faultproxy.Proxy

// Main runs a package's tests, stops what they shared, and fails if a goroutine is left.
func Main(m *testing.M) { os.Exit(Suite{M: m}.Run()) }

// Suite is Main for callers that exit by themselves: testscript.Main(kafkatest.Suite{M: m}, commands).
type Suite struct{ M *testing.M }

// Run returns the exit code.
func (s Suite) Run() int {
	if mode := os.Getenv("KAFKA_TEST"); mode != "" && mode != "real" {
		fmt.Fprintf(os.Stderr, "KAFKA_TEST is %q; set it to real, or leave it empty for kfake\n", mode)
		return 2
	}
	if profile := os.Getenv(profileVariable); profile != "" && !LikeEventHubs() {
		fmt.Fprintf(os.Stderr, "%s is %q; set it to %s, or leave it empty\n", profileVariable, profile, eventHubs)
		return 2
	}
	return testkit.Run(s.M, func() {
		for _, cleanup := range exit.cleanups {
			cleanup()
		}
	})
}

var exit struct {
	sync.Mutex
	cleanups []func()
}

// AtExit has Main call cleanup after the last test, for something that tests share.
func AtExit(cleanup func()) {
	exit.Lock()
	defer exit.Unlock()
	exit.cleanups = append(exit.cleanups, cleanup)
}

// IsReal reports whether the tests run against Apache Kafka.
func IsReal() bool { return os.Getenv("KAFKA_TEST") == "real" }

// Rounds returns how often to repeat a seeded test: a few times under make test, which
// must be quick, and more often against Apache Kafka.
func Rounds(few, more int) int {
	if IsReal() {
		return more
	}
	return few
}

// NeedReal skips the test unless it runs against Apache Kafka.
func NeedReal(t testing.TB) {
	t.Helper()
	if !IsReal() {
		t.Skip("needs Apache Kafka: make test-kafka")
	}
}

var sharedAddr = sync.OnceValues(func() (string, error) {
	if !IsReal() {
		fake, err := newFake()
		if err != nil {
			return "", err
		}
		AtExit(fake.Close)
		return fake.ListenAddrs()[0], nil
	}
	if addr := os.Getenv("KAFKA_TEST_BROKER"); addr != "" { // set by withkafka
		return addr, nil
	}
	node, err := apache.Start(apache.Config{})
	if err != nil {
		return "", err
	}
	AtExit(node.Close)
	return node.Addr(), nil
})

var sharedBroker = sync.OnceValues(func() (*Broker, error) {
	addr, err := sharedAddr()
	if err != nil || !LikeEventHubs() {
		return At(addr), err
	}
	proxy, err := startProxy(addr)
	if err != nil {
		return nil, err
	}
	AtExit(proxy.Close)
	return &Broker{addr: proxy.Addr(), direct: addr}, nil
})

// Shared returns the one-node broker that the package's tests share. A topic
// that it creates on demand has one partition.
func Shared(t testing.TB) *Broker {
	t.Helper()
	b, err := sharedBroker()
	must(t, err)
	return b
}

// Real is Shared for a test that only Apache Kafka can show.
func Real(t testing.TB) *Broker {
	t.Helper()
	NeedReal(t)
	return Shared(t)
}

// Proxied is Shared behind a fault proxy of this test's own.
func Proxied(t testing.TB) (*Broker, *Proxy) {
	t.Helper()
	return Shared(t).Proxied(t)
}

// Fake starts a kfake of this test's own on either back end, for tests that
// move leaders, deny rights or use its other controls.
func Fake(t testing.TB, options ...kfake.Opt) (*Broker, *kfake.Cluster) {
	t.Helper()
	fake, err := newFake(options...)
	must(t, err)
	t.Cleanup(fake.Close)
	return profiled(t, fake.ListenAddrs()[0]), fake
}

// Start starts an Apache Kafka node of this test's own, to stop or to configure.
// It costs seconds, and skips the test unless KAFKA_TEST=real.
func Start(t testing.TB, config apache.Config) (*Broker, *apache.Node) {
	t.Helper()
	NeedReal(t)
	node, err := apache.Start(config)
	must(t, err)
	t.Cleanup(node.Close)
	return profiled(t, node.Addr()), node
}

func newFake(options ...kfake.Opt) (*kfake.Cluster, error) {
	fake, err := kfake.NewCluster(append([]kfake.Opt{
		kfake.NumBrokers(1),
		kfake.AllowAutoTopicCreation(),
		kfake.DefaultNumPartitions(1),
		kfake.GroupMinSessionTimeout(time.Second),
		kfake.GroupMaxSessionTimeout(30 * time.Minute),
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": "500", "log.retention.ms": "-1"}),
	}, options...)...)
	if err == nil {
		devbroker.MendFetch(fake)
	}
	return fake, err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
