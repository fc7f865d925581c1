package register

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/fetch"
)

// Visit is given each committed record, oldest first. The message is valid only
// during the call, and has a nil Value if it is a tombstone. An error ends the reading.
type Visit func(*header.Message) error

// ErrEnough is what a Visit returns to end the reading without a failure.
var ErrEnough = errors.New("enough records have been read")

// Reader streams a register's committed records, and holds only a few megabytes of them at a time.
type Reader struct {
	register Register
	fetcher  *fetch.Fetcher
	position cluster.Position // that it has reached
}

// Open starts to read at the oldest record. Close the Reader.
func (r Register) Open(ctx context.Context) (*Reader, error) {
	start, err := r.offset(ctx, cluster.Earliest, true)
	if err != nil {
		return nil, r.failure(err)
	}
	return r.openAt(start, true), nil
}

func (r Register) openAt(start cluster.Position, committed bool) *Reader {
	starts := cluster.Offsets{r.partition(): start}
	fetcher := fetch.Start(r.Cluster, fetch.Config{
		Committed: committed, MinBytes: 1, MaxBytes: 1 << 20, MaxWait: 500 * time.Millisecond, ReadAhead: 4 << 20,
		TopicIDs: map[string]cluster.TopicID{r.Topic: r.ID},
		Relocate: r.relocate,
	}, starts, starts)
	return &Reader{register: r, fetcher: fetcher, position: start}
}

func (r Register) offset(ctx context.Context, at int64, committed bool) (cluster.Position, error) {
	offsets, err := r.Cluster.ListOffsets(ctx, []cluster.Partition{r.partition()}, at, committed)
	return offsets[r.partition()], err
}

// relocate follows a start that has moved forward. After any other change, what was read so far no longer holds.
func (r Register) relocate(ctx context.Context, d fetch.Displacement) (cluster.Position, error) {
	start, err := r.offset(ctx, cluster.Earliest, true)
	if err == nil && (d.Successor != nil || d.Truncated || start.Offset < d.Position.Offset) {
		err = fmt.Errorf("topic %s was cut or created again while it was read", r.Topic)
	}
	return start, err
}

// Close stops reading.
func (r *Reader) Close() { r.fetcher.Close() }

// ReadToEnd visits all that the register holds, for a reader that cannot write a
// mark. The end lies after any transaction that is open, so it waits for that one.
func (r Register) ReadToEnd(ctx context.Context, visit Visit) error {
	end, err := r.offset(ctx, cluster.Latest, false)
	if err != nil {
		return r.failure(err)
	}
	return r.readTo(ctx, end.Offset, visit)
}

func (r Register) readTo(ctx context.Context, end int64, visit Visit) error {
	reader, err := r.Open(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	return reader.readTo(ctx, end, visit)
}

// CatchUp visits what is committed now. It does not wait for open transactions.
func (r *Reader) CatchUp(ctx context.Context, visit Visit) error {
	end, err := r.register.offset(ctx, cluster.Latest, true)
	if err != nil {
		return r.register.failure(err)
	}
	return r.readTo(ctx, end.Offset, visit)
}

// Peek visits all that has been written after the Reader's place, committed or not, and leaves it at that place.
func (r *Reader) Peek(ctx context.Context, visit Visit) error {
	end, err := r.register.offset(ctx, cluster.Latest, false)
	if err != nil || end.Offset <= r.position.Offset {
		return r.register.failure(err)
	}
	ahead := r.register.openAt(r.position, false)
	defer ahead.Close()
	return ahead.readTo(ctx, end.Offset, visit)
}

// readTo may take any time, but fails if nothing arrives within the cluster's API timeout.
func (r *Reader) readTo(ctx context.Context, end int64, visit Visit) error {
	for r.position.Offset < end {
		patience, cancel := context.WithTimeout(ctx, r.register.Cluster.Config().APITimeout)
		chunk, err := r.fetcher.Poll(patience)
		cancel()
		if err != nil {
			return r.register.failure(cmp.Or(ctx.Err(), r.fetcher.Trouble(), err))
		}
		err = r.visitChunk(chunk, visit)
		if errors.Is(err, ErrEnough) {
			return nil
		}
		if err != nil {
			return r.register.failure(err)
		}
	}
	return nil
}

// Next waits for more records, for as long as it takes, and visits those that arrive together.
func (r *Reader) Next(ctx context.Context, visit Visit) error {
	chunk, err := r.fetcher.Poll(ctx)
	if err != nil {
		return r.register.failure(err)
	}
	return r.register.failure(r.visitChunk(chunk, visit))
}

func (r *Reader) visitChunk(chunk *fetch.Chunk, visit Visit) error {
	defer chunk.Release()
	var m header.Message
	for chunk.Next(&m) {
		if err := visit(&m); err != nil {
			return err
		}
	}
	r.position = chunk.Position()
	return chunk.Err()
}
