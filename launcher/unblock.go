package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
)

// BlockedMessage is a message that blocks one of a watch's partitions, waits out an outage or is running. Its methods fail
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
		return nil, b.explain(err)
	}
	return b, nil
}

// findWatch finds a watch whose feed is a T, as those are whose events are messages.
func findWatch[T any](l *Launcher, watch string) (_ *runner, feed T, _ error) {
	r, err := l.runnerOf(watch)
	if err != nil {
		return nil, feed, err
	}
	feed, ok := r.feed.(T)
	if !ok {
		return nil, feed, fault.Refuse("the watch "+watch+" takes files, and not messages", "mend or remove the file")
	}
	return r, feed, nil
}

// Retry has the message tried again now. It fails while the watch is paused.
func (b *BlockedMessage) Retry() error { return b.explain(b.engine.Retry(b.place)) }

// SkipTo tries the message once more, and if that fails saves it in a topic as -ETP would, in the
// commit of its offset. It waits for that commit, and reports false if the try succeeded.
// A try that has run for 2 s is cancelled.
func (b *BlockedMessage) SkipTo(ctx context.Context, topic string) (skipped bool, err error) {
	asider, err := b.skipper.SkipTo(topic)
	if err != nil {
		return false, err
	}
	return b.skip(ctx, asider, topic)
}

// Discard is SkipTo for a message that is not to be saved.
func (b *BlockedMessage) Discard(ctx context.Context) (skipped bool, err error) {
	return b.skip(ctx, nil, "")
}

func (b *BlockedMessage) skip(ctx context.Context, asider engine.SetAsider, topic string) (skipped bool, err error) {
	request, err := b.runner.skips.begin(b.place, topic)
	if err != nil {
		return false, fmt.Errorf("%s: %w", b.place, err)
	}
	b.runner.log.Warn("asked to skip a message", "message", b.place, "saved_in", cmp.Or(topic, "nowhere"))
	skipped, err = b.engine.Skip(ctx, b.place, asider)
	b.settle(request, skipped, err)
	return skipped, b.explain(err)
}

// settle records what has come of a skip. For one that is pending, it does so once that is known.
func (b *BlockedMessage) settle(request *skipRequest, skipped bool, err error) {
	if pending, ok := errors.AsType[*engine.PendingError](err); ok {
		go func() {
			skipped, err := pending.Wait()
			b.settle(request, skipped, err)
		}()
		return
	}
	b.runner.skips.end(request, skipped)
	// After a move it is not known whether the message was saved.
	if request.topic != "" && (skipped || errors.Is(err, engine.ErrMoved)) {
		b.launcher.noteSkippedTo(b.runner.watch.Name, request.topic)
	}
	if skipped {
		b.runner.log.Warn("skipped a message", "message", b.place, "saved_in", cmp.Or(request.topic, "nowhere"))
	}
}

// explain adds the place to an error of the engine. If the message is gone, it adds where to, as far as that is known.
func (b *BlockedMessage) explain(err error) error {
	if err == nil {
		return nil
	}
	gone := errors.Is(err, engine.ErrNotBlocked)
	if fate := b.runner.skips.fate(b.place); gone && fate != "" {
		return fmt.Errorf("%s: %s", b.place, fate)
	}
	err = fmt.Errorf("%s: %w", b.place, err)
	if !gone && !errors.Is(err, engine.ErrMoved) {
		return err
	}
	if owner := ownerOf(b.runner.feed.Status().Group, b.place); owner != "" {
		return fault.Hint(err, "the partition now belongs to %s; ask that launcher", owner)
	}
	if status := b.runner.status(); !status.Ready {
		return fault.Hint(err, "the watch's state is %s; look again when it runs", status.State)
	}
	return fault.Hint(err, "status names each as topic:partition-offset; the watch may have moved on, or another launcher may own the partition")
}
