package mapping

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/wait"
)

// table is an input after the first, read whole. It never changes: a refresh
// puts a new one in its place.
type table struct {
	value  record.Value // for rules
	stream []byte       // for a program
	tally  traffic
	// reader is kept only if its offsets are to commit with the map.
	reader *get.Reader
	// live, under follow, has the contents in place of value.
	live *liveTable

	asOf    time.Time // when reading began
	trouble error     // why the latest refresh failed
}

func (r *Runner) openTables(ctx context.Context) error {
	r.tables = make([]atomic.Pointer[table], len(r.lookups()))
	// Refreshes last until Close, however short-lived the caller's context is.
	refreshCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r.stopRefreshing = cancel
	for i, in := range r.lookups() {
		load := func() error { return r.loadTable(ctx, in, &r.tables[i]) }
		if in.follows() {
			load = func() error { return r.followTable(ctx, refreshCtx, in, &r.tables[i]) }
		}
		if err := r.retrying(ctx, in.ownRetry, load); err != nil {
			return about(in, err)
		}
		if in.refresh > 0 {
			r.refreshing.Go(func() { r.refreshTable(refreshCtx, in, &r.tables[i]) })
		}
	}
	return nil
}

func (r *Runner) refreshTable(ctx context.Context, in *input, slot *atomic.Pointer[table]) {
	for failing := false; wait.Sleep(ctx, in.refresh); {
		err := r.loadTable(ctx, in, slot)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			r.options.Log.Warn(in.String() + " keeps its last contents until a refresh succeeds: " + fault.Describe(err))
		case err == nil && failing:
			r.options.Log.Info(in.String() + " is refreshed again")
		}
		if failing = err != nil; failing {
			stale := *slot.Load()
			stale.trouble = err
			slot.Store(&stale)
		}
	}
}

func (r *Runner) loadTable(ctx context.Context, in *input, slot *atomic.Pointer[table]) error {
	t, err := r.readTable(ctx, in, func() {})
	if err == nil {
		slot.Store(t)
	}
	return err
}

// readTable calls progress for each message or record.
func (r *Runner) readTable(ctx context.Context, in *input, progress func()) (*table, error) {
	t, read := &table{asOf: time.Now()}, r.readFileTable
	if in.medium == onKafka {
		read = r.readKafkaTable
	} else if in.captured {
		read = r.readCapturedTable
	}
	err := read(ctx, in, t, progress)
	if err == nil && t.tally.Messages == 0 {
		err = r.noData(&in.card, fault.SourceDown)
	}
	if t.reader != nil && (err != nil || r.dryRun || !in.consumer.Commits()) {
		err, t.reader = errors.Join(err, t.reader.Close()), nil
	}
	return t, err
}

func (r *Runner) readKafkaTable(ctx context.Context, in *input, t *table, progress func()) (err error) {
	if t.reader, err = get.NewReader(r.pool, r.forDryRun(in.consumer), get.ReaderOptions{}); err != nil {
		return err
	}
	if r.logic == byRules { // rows decodes them, with no JSON in between
		return r.fillTable(ctx, in, t, t.reader.EachStored, progress)
	}
	return r.fillTable(ctx, in, t, t.reader.Each, progress)
}

func (r *Runner) readCapturedTable(ctx context.Context, in *input, t *table, progress func()) error {
	file, err := r.openFile(ctx, in, nil)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.fillTable(ctx, in, t, newCapturedReader(in, file).each, progress)
}

// fillTable makes t of the messages that source visits.
func (r *Runner) fillTable(ctx context.Context, in *input, t *table, source func(context.Context, func(*header.Message) error) error, progress func()) (err error) {
	each := func(visit func(*header.Message) error) error {
		return source(ctx, func(m *header.Message) error {
			progress()
			t.tally.add(len(m.Value))
			return visit(m)
		})
	}
	if r.logic == byProgram {
		var stream bytes.Buffer
		writer := header.NewWriter(&stream, in.streamOptions(r.warnText))
		err := errors.Join(each(writer.Write), writer.Flush())
		t.stream = stream.Bytes()
		return err
	}
	decoder, err := r.pool.Decoder(in.consumer)
	if err != nil {
		return err
	}
	rows := newRows(in, decoder)
	if err := each(func(m *header.Message) error { return rows.addMessage(ctx, m) }); err != nil {
		return err
	}
	t.value, err = rows.finish()
	return err
}

func (r *Runner) readFileTable(ctx context.Context, in *input, t *table, progress func()) error {
	file, err := r.openFile(ctx, in, nil)
	if err != nil {
		return err
	}
	defer file.Close()
	if r.logic == byProgram {
		if t.stream, err = io.ReadAll(file); len(t.stream) > 0 {
			t.tally.add(len(t.stream))
		}
		return fault.Default(fault.SourceDown, err)
	}
	rows, reader := newRows(in, nil), r.newReader(in, in.codec, file)
	for {
		rows.arena.Reset()
		row, err := reader.Read(ctx, rows.arena)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return in.readError(err)
		}
		progress()
		t.tally.add(len(row.Raw))
		if err := rows.add(row.Value); err != nil {
			return fmt.Errorf("%s: line %d: %w", in.location(), row.Line, err)
		}
	}
	if t.tally.Messages == 0 {
		var wanted format.Wanted
		if in.index != "" {
			wanted.Needed = []string{in.index}
		}
		if err := checkRowless(reader, wanted); err != nil {
			return in.readError(err)
		}
	}
	if rows.padded != "" {
		r.warnAboutFile(in, fmt.Sprintf("the %s %s is found only by that very text; remove its spaces or final zeros if they mean nothing", in.index, rows.padded))
	}
	t.value, err = rows.finish()
	return err
}

// tableReaders returns the readers whose offsets commit with the map.
func (r *Runner) tableReaders() []*get.Reader {
	var readers []*get.Reader
	for i := range r.tables {
		if t := r.tables[i].Load(); t != nil && t.reader != nil {
			readers = append(readers, t.reader)
		}
	}
	return readers
}
