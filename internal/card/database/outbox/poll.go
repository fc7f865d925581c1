package outbox

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
)

const (
	// firstLimit is how many rows a poll asks for until their size is known.
	firstLimit = 100
	// aheadLife is how long rows that were read ahead stay good. During a longer wait, a person may have changed them.
	aheadLife = 5 * time.Second
)

// poller is what a Relay knows from one poll to the next. Only the goroutine that polls uses it.
type poller struct {
	limit int
	// backlog says that more rows wait behind the Window, and asked that readAhead has been called for them.
	backlog, asked bool
	ahead          page
	// inUse holds the values of the Window's rows.
	inUse []*record.Arena
}

// page is the rows that one query has found.
type page struct {
	rows   []row
	arenas []*record.Arena // hold their values
	// more says that it ended at a limit.
	more   bool
	readAt time.Time
}

// spareArenas held the values of rows that have committed. Reusing them spares the garbage collector most of its work.
var spareArenas = sync.Pool{New: func() any { return new(record.Arena) }}

// pooledRows puts the values of its rows into spareArenas.
type pooledRows struct {
	*sqldb.Rows
	read   int
	arenas []*record.Arena
}

func (p *pooledRows) Next() (record.Value, error) {
	const rowsPerArena = 256 // an arena keeps only one block for reuse
	if p.read%rowsPerArena == 0 {
		p.Arena = spareArenas.Get().(*record.Arena)
		p.Arena.Reset()
		p.arenas = append(p.arenas, p.Arena)
	}
	p.read++
	return p.Rows.Next()
}

// Poll fills the Window, and reports whether more rows may be waiting. Every row that it held must have committed.
func (r *Relay) Poll(ctx context.Context) (more bool, err error) {
	if err := r.Settle(ctx); err != nil {
		return false, err
	}
	if r.sent.Load() != r.Window.End() {
		return false, r.failure(fault.Mark(fault.NeedsPerson, errors.New("rows that were read have not committed, and would be read again")))
	}
	more, err = r.poll(ctx)
	return more, r.failure(err)
}

func (r *Relay) poll(ctx context.Context) (more bool, err error) {
	next, early, err := r.takeAhead(ctx)
	if err == nil && !early {
		// To go on from the last id that was sent would skip a row whose transaction commits late.
		next, err = r.readPage(ctx, r.Table.inOrder("*"))
	}
	if err != nil {
		return false, err
	}
	if len(next.rows) > 0 {
		// A database that was restored under a running watch must not have its old rows sent again.
		if err := r.checkCounter(ctx); err != nil {
			return false, err
		}
	}
	r.Window.replace(next.rows)
	for _, arena := range r.poller.inUse {
		spareArenas.Put(arena)
	}
	r.poller.inUse = next.arenas
	r.poller.backlog = next.more
	r.poller.asked = false
	return next.more || early, nil
}

// readPage reads as many of a query's rows as the Window may hold.
func (r *Relay) readPage(ctx context.Context, sql string) (page, error) {
	limit := r.poller.limit
	found, err := r.Table.query(ctx, r.Table.db, sql+" LIMIT "+strconv.Itoa(limit))
	if err != nil {
		return page{}, err
	}
	defer found.Close()
	pooled := &pooledRows{Rows: found}
	rows, size, full, err := r.Window.read(pooled, r.Table.id.Type == sqldb.Integer)
	if len(rows) == 0 {
		return page{}, err
	}
	// Rows that are asked for and do not fit are read in vain.
	r.poller.limit = min(maxRows, max(1, int(int64(len(rows))*maxBytes/int64(size))))
	if full {
		r.poller.limit = min(r.poller.limit, len(rows))
	}
	return page{rows: rows, arenas: pooled.arenas, more: full || len(rows) == limit, readAt: time.Now()}, nil
}

// readAhead reads the rows behind the Window's last, while those in it are being sent. That is no cursor,
// since takeAhead drops them if a row with a lower id turns up. A failure is left for the next poll to meet.
func (r *Relay) readAhead(ctx context.Context) {
	r.poller.asked = true
	id, _ := r.Window.ID(r.Window.End() - 1)
	last, err := strconv.ParseInt(id, 10, 64)
	if err == nil && r.Table.id.Type == sqldb.Integer {
		r.poller.ahead, _ = r.readPage(ctx, r.Table.after(last))
	}
}

// takeAhead returns the rows that were read ahead, if they start with the lowest that waits now.
// They are then what a poll from the lowest id would have found, without the rows that have been sent since.
func (r *Relay) takeAhead(ctx context.Context) (_ page, good bool, _ error) {
	ahead := r.poller.ahead
	r.poller.ahead = page{}
	if len(ahead.rows) == 0 || time.Since(ahead.readAt) > aheadLife {
		return page{}, false, nil
	}
	lowest, err := r.Table.lowest(ctx)
	if err != nil || lowest != ahead.rows[0].id() {
		return page{}, false, err
	}
	return ahead, true, nil
}
