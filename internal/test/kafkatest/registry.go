package kafkatest

import (
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/sr/srfake"

	"kafka-adapter/internal/test/kafkatest/apicurio"
)

var sharedRegistry = sync.OnceValues(func() (string, error) {
	if !IsReal() {
		fake := srfake.New()
		AtExit(fake.Close)
		return fake.URL(), nil
	}
	registry, err := apicurio.Start()
	if err != nil {
		return "", err
	}
	AtExit(registry.Close)
	return registry.URL, nil
})

// Registry returns the URL of the schema registry that the package's tests share:
// srfake, or Apicurio when KAFKA_TEST=real. Name subjects after the test's topics.
func Registry(t testing.TB) string {
	t.Helper()
	url, err := sharedRegistry()
	must(t, err)
	return url
}

// FakeRegistry starts an srfake of this test's own on either back end, for tests
// that need GUIDs, choose ids or intercept requests.
func FakeRegistry(t testing.TB, options ...srfake.Option) *srfake.Registry {
	fake := srfake.New(options...)
	t.Cleanup(fake.Close)
	return fake
}
