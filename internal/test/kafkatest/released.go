package kafkatest

import (
	"errors"
	"io/fs"
	"testing"

	"kafka-adapter/internal/test/kafkatest/release"
)

// ReleaseBinary returns the path of the released kafka-adapter, built from git unless
// KAFKA_RELEASE_BINARY names one. It skips the test in a copy of the source that lacks the history.
func ReleaseBinary(t testing.TB) string {
	t.Helper()
	path, err := release.Binary()
	needHistory(t, err)
	return path
}

// ReleaseSource returns the release's files from git, or skips the test as ReleaseBinary does.
func ReleaseSource(t testing.TB) fs.FS {
	t.Helper()
	source, err := release.Source()
	needHistory(t, err)
	return source
}

func needHistory(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, release.ErrNoHistory) {
		t.Skip(err)
	}
	must(t, err)
}
