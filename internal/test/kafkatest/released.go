package kafkatest

import (
	"errors"
	"testing"

	"kafka-adapter/internal/test/kafkatest/release"
)

// ReleaseBinary returns the path of the released kafka-adapter, built from git unless
// KAFKA_RELEASE_BINARY names one. It skips the test in a copy of the source that lacks the history.
func ReleaseBinary(t testing.TB) string {
	t.Helper()
	path, err := release.Binary()
	if errors.Is(err, release.ErrNoHistory) {
		t.Skip(err)
	}
	must(t, err)
	return path
}
