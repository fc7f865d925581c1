package feed

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// A gap lies between a reader's position and its partition's first offset, when Kafka has deleted messages that were
// not read. Compaction makes none, since it leaves the first offset where it is.

// refusesGaps reports whether a gap ends the reading. A GET that stores nothing and waits for nothing only asks what
// the topic holds.
func (f *Feed) refusesGaps() bool {
	return !f.settings.ResetGiven && (f.commits || f.options.Watch || f.settings.Listen != 0)
}

// checkGaps refuses the stored offsets that have a gap, all at once and before anything is read.
func (f *Feed) checkGaps(ctx context.Context, starts, stored work.Offsets) error {
	if !f.refusesGaps() {
		return nil
	}
	behind := maps.Clone(stored)
	maps.DeleteFunc(behind, func(p work.Partition, position work.Position) bool {
		start, read := starts[p]
		return !read || start.Offset != position.Offset
	})
	firsts, err := f.cluster.ListOffsets(ctx, logpos.Sorted(behind), cluster.Earliest, false)
	if err != nil {
		return err
	}
	maps.DeleteFunc(behind, func(p work.Partition, position work.Position) bool { return position.Offset >= firsts[p].Offset })
	if len(behind) == 0 {
		return nil
	}
	return f.gapError(behind, firsts)
}

var errGap = fault.Sentinel(fault.NeedsPerson, "Kafka has deleted messages that were not read")

// gapError gives an upper bound, because transaction markers and compacted messages have offsets too.
func (f *Feed) gapError(behind, firsts work.Offsets) error {
	var lost int64
	var ranges, names []string
	for _, p := range logpos.Sorted(behind) {
		lost += firsts[p].Offset - behind[p].Offset
		ranges = append(ranges, fmt.Sprintf("%d to %d of %s", behind[p].Offset, firsts[p].Offset-1, p))
		names = append(names, p.String())
	}
	fix := "check the topic's retention; to accept the loss and read on from the oldest message, give -AOR earliest"
	if f.commits && f.options.Store == nil && f.positioner() == nil { // a table takes a move for a wish to write rows again
		fix += fmt.Sprintf(", or run: kafka-adapter offsets set -SRV %s -GID %s -TP %s --to earliest --execute",
			f.settings.Connection.Servers, f.settings.Group, strings.Join(names, " "))
	}
	err := fmt.Errorf("%w: up to %d, at offsets %s", errGap, lost, strings.Join(ranges, ", "))
	return fault.Hint(err, "%s", fix)
}

// finishBeforeGap makes a wait of a gap while a watch still works on messages from before it.
// A stop would drop those, and Kafka no longer has them.
func (c *Claim) finishBeforeGap(d fetch.Displacement, gap error) error {
	done := c.lastStored(work.Offsets{d.Partition: d.Position})
	if c.feed.options.Watch && done[d.Partition].Offset < d.Position.Offset {
		return fault.Mark(fault.Wait, gap)
	}
	return gap
}
