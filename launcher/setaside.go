package launcher

import (
	"context"
	"fmt"

	"kafka-adapter/internal/card/kafka/replay"
	"kafka-adapter/internal/config/suggest"
)

// SetAsideQuery chooses a page of the messages in a topic.
type SetAsideQuery struct {
	Topic string
	// Group is the ID of a SetAsideGroup, or "" for all messages.
	Group string
	// Before is the Next of the previous page, or "" for the first.
	Before string
}

// SetAsideListing is what a watch has saved in one topic.
type SetAsideListing struct {
	Summary SetAsideSummary
	// Messages holds up to 20 of the chosen messages, newest first.
	Messages []SetAside
	// Next leads to the next page, and is "" on the last.
	Next string
}

// SetAsideCounts is how many messages have each SetAside.State.
type SetAsideCounts struct {
	Waiting  int `json:"waiting"`
	Unsure   int `json:"unsure"`
	Replayed int `json:"replayed"`
}

// SetAsideSummary counts all of a watch's messages in a topic.
type SetAsideSummary struct {
	SetAsideCounts
	// Missing says that the topic does not exist, as before the first message is set aside.
	Missing bool `json:"missing,omitempty"`
	// Groups holds up to 500 groups, those with the most waiting first.
	Groups []SetAsideGroup `json:"groups"`
}

// SetAsideGroup is the messages whose reasons differ only in quoted text and in words with a digit.
type SetAsideGroup struct {
	SetAsideCounts
	ID string `json:"id"`
	// Reason has "…" where the reasons differ.
	Reason string `json:"reason"`
	// Newest names its newest message, for ReplayGroup.
	Newest string `json:"newest"`
}

// ListSetAside counts the messages that a watch has saved in a topic, and lists a page of them. It reads the whole topic.
func (l *Launcher) ListSetAside(ctx context.Context, watch string, query SetAsideQuery) (SetAsideListing, error) {
	var found replay.Listing
	err := l.onShelf(watch, func(_ *runner, shelf *replay.Shelf) (err error) {
		found, err = shelf.List(ctx, query.Topic, query.Group, query.Before)
		return err
	})
	if err != nil {
		return SetAsideListing{}, err
	}
	summary := SetAsideSummary{SetAsideCounts: SetAsideCounts(found.Counts), Missing: found.Missing, Groups: []SetAsideGroup{}}
	for _, g := range found.Groups {
		summary.Groups = append(summary.Groups, SetAsideGroup{SetAsideCounts: SetAsideCounts(g.Counts), ID: g.ID, Reason: g.Reason(), Newest: g.Newest()})
	}
	listing := SetAsideListing{Summary: summary, Messages: []SetAside{}, Next: found.Next}
	for _, e := range found.Entries {
		listing.Messages = append(listing.Messages, SetAside{Place: e.Place, Origin: e.Origin, Time: e.Time, Reason: e.Reason, State: string(e.State)})
	}
	return listing, nil
}

// ReplayGroup is Replay for the waiting messages of a SetAsideGroup, given its ID and Newest. Those
// that were set aside after the listing stay. It returns how many it sent, also with an error.
func (l *Launcher) ReplayGroup(ctx context.Context, watch, topic, group, newest string) (sent int, err error) {
	l.replaying.Lock()
	defer l.replaying.Unlock()
	err = l.onShelf(watch, func(r *runner, shelf *replay.Shelf) (err error) {
		sent, err = shelf.SendGroup(ctx, topic, group, newest)
		if err != nil {
			r.log.Warn("a replay was refused or failed", "topic", topic, "group", group, "sent", sent, "reason", err.Error())
			return fmt.Errorf("after replaying %s: %w", suggest.Count(sent, "message"), err)
		}
		r.log.Warn("replayed a group of messages", "topic", topic, "group", group, "sent", sent)
		return nil
	})
	return sent, err
}
