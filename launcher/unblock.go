package launcher

import (
	"context"
	"fmt"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
)

// BlockedMessage is a message that blocks one of a watch's partitions. Its methods fail
// if the watch has moved on, or if another launcher owns the partition.
type BlockedMessage struct {
	place    string
	launcher *Launcher
	runner   *runner
	engine   *engine.Engine
	skipper  card.Skipper
	// Message is a copy, as Kafka holds it.
	Message header.Message
}

// Blocked finds the blocked message at a place, which is written as topic:partition-offset.
func (l *Launcher) Blocked(watch, place string) (_ *BlockedMessage, err error) {
	r, skipper, err := findWatch[card.Skipper](l, watch)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	b := &BlockedMessage{place: place, launcher: l, runner: r, engine: r.engine, skipper: skipper}
	r.mu.Unlock()
	err = engine.ErrNotBlocked
	if b.engine != nil {
		b.Message, err = b.engine.Blocked(place)
	}
	if err != nil {
		return nil, fault.Hint(fmt.Errorf("%s: %w", place, err), "status names each as topic:partition-offset; the watch may have moved on, or another launcher may own the partition")
	}
	return b, nil
}

// findWatch finds a watch whose feed is a T, as those are whose events are messages.
func findWatch[T any](l *Launcher, watch string) (_ *runner, feed T, _ error) {
	runners := l.current()
	at := slices.IndexFunc(runners, func(r *runner) bool { return r.watch.Name == watch })
	if at < 0 {
		return nil, feed, unknownWatch(watch, runners)
	}
	feed, ok := runners[at].feed.(T)
	if !ok {
		return nil, feed, fault.Refuse("the watch "+watch+" takes files, and not messages", "mend or remove the file")
	}
	return runners[at], feed, nil
}

// Retry has the message tried again now.
func (b *BlockedMessage) Retry() error { return b.engine.Retry(b.place) }

// SkipTo tries the message once more, and if that fails saves it in a topic as -ETP would, in the
// commit of its offset. It waits for that commit, and reports false if the try succeeded.
func (b *BlockedMessage) SkipTo(ctx context.Context, topic string) (skipped bool, err error) {
	sink, err := b.skipper.SkipTo(topic)
	if err != nil {
		return false, err
	}
	// A skip that ends with an error may still commit.
	b.launcher.noteSkippedTo(b.runner.watch.Name, topic)
	return b.skip(ctx, sink, topic)
}

// Discard is SkipTo for a message that is not to be saved.
func (b *BlockedMessage) Discard(ctx context.Context) (skipped bool, err error) {
	return b.skip(ctx, nil, "nowhere")
}

func (b *BlockedMessage) skip(ctx context.Context, sink engine.ErrorSink, to string) (skipped bool, err error) {
	b.runner.log.Warn("asked to skip a message", "message", b.place, "saved_in", to)
	if skipped, err = b.engine.Skip(ctx, b.place, sink); skipped {
		b.runner.log.Warn("skipped a message", "message", b.place, "saved_in", to)
	}
	return skipped, err
}
