package launcher

import (
	"context"
	"slices"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/replay"
)

// SetAside is a message that a watch has saved in its error topic, or that was skipped to a topic.
type SetAside struct {
	// Place is where it is now, and Origin where it failed, each as topic:partition-offset.
	Place  string    `json:"place"`
	Origin string    `json:"origin"`
	Time   time.Time `json:"time"`
	Reason string    `json:"reason"`
	// State is "waiting", "replayed" after Replay, or "unsure" after one whose outcome is not known.
	State string `json:"state"`
}

// LatestSetAside lists up to 20 messages that a watch has saved in a topic, newest
// first. It reads the whole topic.
func (l *Launcher) LatestSetAside(ctx context.Context, watch, topic string) (latest []SetAside, err error) {
	listing, err := l.ListSetAside(ctx, watch, SetAsideQuery{Topic: topic})
	return append(latest, listing.Messages...), err
}

// SetAsideMessage returns the message that a watch has saved at a place, with its error headers.
func (l *Launcher) SetAsideMessage(ctx context.Context, watch, place string) (m header.Message, err error) {
	err = l.onShelf(watch, func(_ *runner, shelf *replay.Shelf) (err error) {
		m, err = shelf.Message(ctx, place)
		return err
	})
	return m, err
}

// Replay sends the message that a watch has saved at a place back to the partition where it
// failed. It refuses one that any launcher or the replay verb has sent, and without again one that
// is unsure. The topic whose name is the error topic's followed by "-replay-marks" keeps track.
func (l *Launcher) Replay(ctx context.Context, watch, place string, again bool) error {
	l.replaying.Lock()
	defer l.replaying.Unlock()
	return l.onShelf(watch, func(r *runner, shelf *replay.Shelf) error {
		if err := shelf.Send(ctx, place, again); err != nil {
			r.log.Warn("a replay was refused or failed", "message", place, "reason", err.Error())
			return err
		}
		r.log.Warn("replayed a message", "message", place)
		return nil
	})
}

// shelved is a card.Feed that sets messages aside in topics.
type shelved interface {
	Shelf() (*replay.Shelf, error)
}

func (l *Launcher) onShelf(watch string, use func(*runner, *replay.Shelf) error) error {
	r, feed, err := findWatch[shelved](l, watch)
	if err != nil {
		return err
	}
	shelf, err := feed.Shelf()
	if err != nil {
		return err
	}
	defer shelf.Close()
	return use(r, shelf)
}

// noteSkippedTo has the status name a topic that a message was skipped to.
func (l *Launcher) noteSkippedTo(watch, topic string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if record, ok := l.records[watch]; ok && !slices.Contains(record.skippedTo, topic) {
		record.skippedTo = append(record.skippedTo, topic)
		l.records[watch] = record
	}
}

// errorTopics returns a watch's -ETP, and then the other topics that messages were skipped to.
func errorTopics(own string, skippedTo []string) (topics []string) {
	if own != "" {
		topics = append(topics, own)
	}
	for _, topic := range skippedTo {
		if !slices.Contains(topics, topic) {
			topics = append(topics, topic)
		}
	}
	return topics
}
