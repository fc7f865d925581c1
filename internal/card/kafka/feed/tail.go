package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/conn"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// A tailWindow is the offsets from low up to high, in which the search for a partition's last messages goes on.
type tailWindow struct {
	low, high int64
	wanted    int64   // messages, beyond those found after high
	found     []int64 // the offsets of the window's last messages, no more than wanted
}

// tailStarts finds where each partition's last -TAIL messages begin.
//
// Markers, aborted messages and compaction all leave offsets without a message, and Kafka
// cannot count or read backwards. So it reads a window before the end, and while that holds
// too few, a larger one before it. The cost follows the span of the messages, not the log's size.
func (f *Feed) tailStarts(ctx context.Context, config fetch.Config, partitions []work.Partition, ends work.Offsets) (work.Offsets, error) {
	starts, err := f.cluster.ListOffsets(ctx, partitions, cluster.Earliest, false)
	if err != nil {
		return nil, err
	}
	windows := map[work.Partition]*tailWindow{}
	for _, p := range partitions {
		windows[p] = &tailWindow{low: ends[p].Offset, wanted: f.settings.Tail}
	}
	// A window a little larger than -TAIL usually makes up for the transaction markers, and saves a second round.
	const slack, growth = 16, 4
	for size := min(f.settings.Tail, math.MaxInt64-slack) + slack; len(windows) > 0; size = min(size, math.MaxInt64/growth) * growth {
		for p, w := range windows {
			if left := w.low - starts[p].Offset; left > w.wanted {
				w.low, w.high, w.found = w.low-min(size, left), w.low, nil
			} else {
				delete(windows, p) // all that is left is wanted
			}
		}
		if err := f.scanWindows(ctx, config, windows); err != nil {
			return nil, err
		}
		for p, w := range windows {
			w.wanted -= int64(len(w.found))
			if w.wanted == 0 {
				starts[p] = work.Position{Offset: w.found[0], Epoch: logpos.NoEpoch}
				delete(windows, p)
			}
		}
	}
	return starts, nil
}

// scanWindows reads all the windows side by side.
func (f *Feed) scanWindows(ctx context.Context, config fetch.Config, windows map[work.Partition]*tailWindow) error {
	if len(windows) == 0 {
		return nil
	}
	lows, highs := work.Offsets{}, work.Offsets{}
	for p, w := range windows {
		lows[p], highs[p] = work.Position{Offset: w.low, Epoch: logpos.NoEpoch}, work.Position{Offset: w.high, Epoch: logpos.NoEpoch}
	}
	config.MinBytes, config.Rack, config.Relocate = 1, "", f.relocateWindow
	fetcher := fetch.Start(f.cluster, config, lows, highs)
	defer fetcher.Close()
	patience := f.settings.Connection.APITimeout
	for done := map[work.Partition]bool{}; len(done) < len(windows); {
		limited, cancel := context.WithTimeout(ctx, patience)
		chunk, err := fetcher.Poll(limited)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return conn.Starved(f.cluster, patience, fetcher.Trouble())
		} else if err != nil {
			return err
		}
		p := chunk.Partition
		whole, err := windows[p].scan(chunk)
		chunk.Release()
		if err != nil {
			return err
		}
		if whole {
			done[p] = true
			fetcher.Pause(p)
		}
	}
	return nil
}

// scan notes a chunk's messages, and reports whether the window has been read to its end.
func (w *tailWindow) scan(chunk *fetch.Chunk) (whole bool, err error) {
	var m header.Message
	for chunk.Next(&m) {
		if m.Offset >= w.high {
			return true, nil
		}
		if w.found = append(w.found, m.Offset); int64(len(w.found)) > w.wanted {
			w.found = w.found[1:]
		}
	}
	if chunk.Position().Offset >= w.high {
		return true, nil
	}
	return false, chunk.Err()
}

// relocateWindow moves a window's start past messages that retention has deleted. Any other change to the log makes the
// count so far invalid.
func (f *Feed) relocateWindow(ctx context.Context, d fetch.Displacement) (work.Position, error) {
	changed := fault.Hint(fmt.Errorf("%s was cut or created again during the search for its last messages", d.Partition), "try again")
	if d.Successor != nil || d.Truncated {
		return work.Position{}, changed
	}
	earliest, err := f.cluster.ListOffsets(ctx, []work.Partition{d.Partition}, cluster.Earliest, false)
	if err != nil || earliest[d.Partition].Offset <= d.Position.Offset {
		return work.Position{}, cmp.Or(err, changed)
	}
	return earliest[d.Partition], nil
}
