package kafkatest

import (
	"os"
	"testing"

	"kafka-adapter/internal/test/kafkatest/apache"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

const profileVariable, eventHubs = "KAFKA_TEST_PROFILE", "eventhubs"

// LikeEventHubs reports whether the code under test meets every broker through
// a fault proxy with the versions and the size limit of Azure Event Hubs.
func LikeEventHubs() bool { return os.Getenv(profileVariable) == eventHubs }

// NotOnEventHubs skips the test under that profile. What completes "Event Hubs lacks".
func NotOnEventHubs(t testing.TB, what string) {
	t.Helper()
	if LikeEventHubs() {
		t.Skip("the profile of Event Hubs lacks " + what)
	}
}

// HasKafka reports whether the broker is kfake, or Apache Kafka of at least the given release, such as "3.0".
func HasKafka(t testing.TB, release string) bool {
	t.Helper()
	if !IsReal() {
		return true
	}
	has, err := apache.AtLeast(release)
	must(t, err)
	return has
}

// NeedKafka skips the test on an Apache Kafka that is older than the release that brought what it needs.
func NeedKafka(t testing.TB, release, what string) {
	t.Helper()
	if !HasKafka(t, release) {
		t.Skipf("needs Kafka %s or later, for %s", release, what)
	}
}

// NeedConsumerProtocol skips the test unless the broker has group.protocol=consumer (KIP-848).
func NeedConsumerProtocol(t testing.TB) {
	t.Helper()
	const what = "the consumer protocol (KIP-848)"
	NeedKafka(t, "4.0", what)
	NotOnEventHubs(t, what)
}

// startProxy starts a fault proxy that has the profile, if one is chosen.
func startProxy(brokers string) (*Proxy, error) {
	proxy, err := faultproxy.Start(brokers)
	if err == nil && LikeEventHubs() {
		proxy.LikeEventHubs()
	}
	return proxy, err
}

// profiled returns a broker of the test's own, behind the profile if one is chosen.
func profiled(t testing.TB, addr string) *Broker {
	t.Helper()
	b := At(addr)
	if LikeEventHubs() {
		b, _ = b.Proxied(t)
	}
	return b
}
