package replay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/errtopic"
	"kafka-adapter/internal/fault"
)

const (
	pageSize  = 20
	maxGroups = 500
)

// Entry is a message that was set aside.
type Entry struct {
	errtopic.Entry
	Time  time.Time
	State State

	id messageID
}

// Listing is what a watch has set aside in one topic.
type Listing struct {
	Counts
	// Missing says that the topic does not exist, as before the first message is set aside.
	Missing bool
	// Groups has the first 500 groups that are found, those with the most waiting first.
	Groups []*Group
	// Entries is one page of the chosen messages, newest first.
	Entries []Entry
	// Next is what to give as before for the next page, or "" on the last.
	Next string
}

// List counts all the watch's messages in a topic. Its page has those of one group, or of any if
// that is "", and begins after the page whose Next is before, or at the newest if that is "".
func (s *Shelf) List(ctx context.Context, topic, group, before string) (listing Listing, err error) {
	limit := messageID{timestamp: math.MaxInt64}
	if before != "" {
		limit, err = parseBound(before)
		if err != nil {
			return listing, err
		}
	}
	exists, err := s.exists(ctx, topic)
	if !exists {
		return Listing{Missing: err == nil}, err
	}
	ms, err := loadMarks(ctx, s.cluster, topic)
	if err != nil {
		return listing, err
	}
	groups := map[string]*Group{}
	err = s.each(ctx, topic, func(m *header.Message) error {
		entry := Entry{Entry: errtopic.Describe(m), Time: time.UnixMilli(m.Timestamp), State: ms.state(idOf(m)), id: idOf(m)}
		listing.add(entry.State)
		id := groupID(entry.Reason)
		if groups[id] == nil && len(groups) < maxGroups {
			groups[id] = newGroup(entry.Reason, entry.id)
		}
		if g := groups[id]; g != nil {
			g.add(entry.Reason, entry.id, entry.State)
		}
		if (group == "" || group == id) && entry.id.compare(limit) < 0 {
			listing.insert(entry)
		}
		return nil
	})
	listing.Groups = slices.SortedFunc(maps.Values(groups), func(a, b *Group) int {
		return cmp.Or(cmp.Compare(b.Waiting, a.Waiting), b.newest.compare(a.newest))
	})
	return listing, err
}

func (l *Listing) insert(entry Entry) {
	at, _ := slices.BinarySearchFunc(l.Entries, entry, func(a, b Entry) int { return b.id.compare(a.id) })
	l.Entries = slices.Insert(l.Entries, at, entry)
	if len(l.Entries) > pageSize {
		l.Entries = l.Entries[:pageSize]
		l.Next = l.Entries[pageSize-1].id.String()
	}
}

func parseBound(text string) (messageID, error) {
	id, ok := parseID(text)
	if !ok {
		return id, fault.Refuse(fmt.Sprintf("%q names no message of a listing", text), "give the next or newest of a listing as it is")
	}
	return id, nil
}
