package kafka

import (
	"slices"

	"kafka-adapter/adapter"
	"kafka-adapter/internal/card"
)

// TryOffsetFile is card.Feed.Try for a watch that may have an offset file. One that a running feed holds will be free in time.
func TryOffsetFile(w *card.Watch, running []card.Feed) error {
	if w.OffsetFile == "" || slices.ContainsFunc(running, w.SharesOffsetFile) {
		return nil
	}
	file, err := adapter.OpenFileStore(w.OffsetFile)
	if err != nil {
		return err
	}
	return file.Close()
}
