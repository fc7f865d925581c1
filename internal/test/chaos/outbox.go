package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/message"
	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/wait"
)

const (
	outboxErrorTopic = "outbox-failed"
	// One transaction in lateEvery stays open for lateSeconds, while those with higher ids commit and are sent.
	lateEvery   = 5
	lateSeconds = 1
)

var outboxTables = []string{
	`CREATE TABLE placed (id BIGINT PRIMARY KEY, bad BOOLEAN, text TEXT)`,
	`CREATE TABLE events (LIKE placed INCLUDING ALL)`,
}

// placing writes each row to the outbox once, however often it is repeated after a restart.
const placing = `WITH new AS (INSERT INTO placed SELECT * FROM json_populate_recordset(NULL::placed, '[%s]') ON CONFLICT DO NOTHING RETURNING *),
	queued AS (INSERT INTO events SELECT * FROM new RETURNING 1)
SELECT pg_sleep(%d) FROM (SELECT count(*) FROM queued) counted`

const outboxMapFile = `databases:
  shop: {url: %q}
inputs:
  - {name: event, database: shop, outbox: events, done: delete, poll: 50ms, failed: %s}
outputs:
  - kafka: %s
    format: json
    key: '"k" + string(event.value.id %% %d)'
    rule: |
      event.value.bad ? FAIL("bad on purpose") : event.value
`

// application fills the outbox. It takes ids in blocks, as a partner's files do, and no block is split between transactions.
type application struct {
	db      *dbtest.Database
	begun   atomic.Int64
	stop    context.CancelFunc
	working sync.WaitGroup
}

func (r *run) outboxCommand(s seat) (*exec.Cmd, error) {
	return r.launch(s, fmt.Sprintf(outboxMapFile, r.database.URL, outboxErrorTopic, s.transactor(s.workload.name), message.Keys), launcherFile)
}

func (r *run) startApplication(ctx context.Context) (*application, error) {
	db, err := r.openDatabase()
	if err != nil {
		return nil, err
	}
	for _, statement := range outboxTables {
		if _, err := db.Query(statement); err != nil {
			return nil, err
		}
	}
	a := &application{db: db}
	going, stop := context.WithCancel(ctx)
	a.stop = stop
	a.working.Go(func() {
		for round := 0; ; round++ {
			due := r.pace.Next(going, a.begun.Load()*fileMessages)
			if due == 0 || going.Err() != nil {
				return
			}
			var ids []message.ID
			for range (due + fileMessages - 1) / fileMessages {
				ids = append(ids, fileIDs(a.begun.Add(1)-1)...)
			}
			if round%lateEvery == 0 {
				a.working.Go(func() { a.place(ctx, ids, lateSeconds) })
			} else {
				a.place(ctx, ids, 0)
			}
		}
	})
	return a, nil
}

// place tries until the transaction has committed, since the database may be restarting.
func (a *application) place(ctx context.Context, ids []message.ID, seconds int) {
	var rows []string
	for _, id := range ids {
		rows = append(rows, string(id.Value()))
	}
	for {
		_, err := a.db.Query(fmt.Sprintf(placing, strings.Join(rows, ","), seconds))
		if err == nil || !wait.Sleep(ctx, 100*time.Millisecond) {
			return
		}
	}
}

// sent returns how many rows have left the outbox.
func (a *application) sent() (count int64, err error) {
	rows, err := a.db.Query(`SELECT (SELECT count(*) FROM placed) - (SELECT count(*) FROM events)`)
	if err != nil {
		return 0, err
	}
	_, err = fmt.Sscan(rows[0], &count)
	return count, err
}

func (a *application) hasSent(least int64) error {
	sent, err := a.sent()
	if err == nil && sent < least {
		return fmt.Errorf("only %d rows are sent", sent)
	}
	return err
}

// finishRows waits for the least number of messages, stops the application, and waits for the outbox to be empty.
func (r *run) finishRows(ctx context.Context, w *workload) {
	a := w.application
	err := r.await(ctx, func(context.Context) error { return a.hasSent(r.messages) })
	a.stop()
	a.working.Wait()
	if err == nil {
		err = r.await(ctx, func(context.Context) error { return a.hasSent(a.begun.Load() * fileMessages) })
	}
	if err != nil {
		w.note(check.Stuck, err)
	}
	r.dismiss(ctx, w)
}

// verifyOutbox checks that each sound row is once in the topic, and each bad one once in the error topic.
func (r *run) verifyOutbox(w *workload, topics map[string][]check.Record) error {
	var all []check.Record
	for number := range w.application.begun.Load() {
		for i, id := range fileIDs(number) {
			// Each block counts as a partition, since order holds only within one.
			all = append(all, check.Record{ID: id, Partition: int32(number), Offset: int64(i)})
		}
	}
	w.findings.ExactlyOnce(check.NewSharedTopic(all, all),
		check.Outlet{Name: w.name, Records: topics[w.name], Takes: func(id message.ID) bool { return !id.Bad() }},
		check.Outlet{Name: outboxErrorTopic, Records: topics[outboxErrorTopic], Takes: message.ID.Bad})
	w.tally.messages = int64(len(all))
	w.tally.remark = fmt.Sprintf("%d in the output and %d in the error topic", len(topics[w.name]), len(topics[outboxErrorTopic]))
	return nil
}
