package main

import (
	"fmt"
	"os/exec"
	"strings"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/message"
	"kafka-adapter/internal/test/dbtest"
)

const tableErrorTopic = "table-failed"

// ordersTable has no key, so that a row which is written twice shows. It is the database that refuses the bad messages.
const ordersTable = `CREATE TABLE orders (place BIGSERIAL, id BIGINT NOT NULL, bad BOOLEAN NOT NULL CHECK (NOT bad), text TEXT NOT NULL)`

const tableMapFile = `databases:
  shop: {url: %q}
inputs:
  - name: order
    kafka: %s -ETP %s
    format: json
outputs:
  - database: shop
    table: orders
    rule: order.value
  - kafka: %s
    format: json
    rule: order.value
`

// openDatabase returns the run's one database, and starts its server when it is first asked for.
func (r *run) openDatabase() (_ *dbtest.Database, err error) {
	if r.server == nil {
		r.server, err = dbtest.Start(dbtest.Postgres, "")
	}
	if err == nil && r.database == nil {
		r.database, err = r.server.Create()
	}
	return r.database, err
}

func (r *run) createOrders() error {
	db, err := r.openDatabase()
	if err != nil {
		return err
	}
	_, err = db.Query(ordersTable)
	return err
}

func (r *run) tableCommand(s seat) (*exec.Cmd, error) {
	reader, writer := s.reader(), s.transactor(s.workload.name)
	if r.sabotage == noPosition {
		reader, writer = reader+" -OCS never", s.writer()
	}
	return r.launch(s, fmt.Sprintf(tableMapFile, r.database.URL, reader, tableErrorTopic, writer), launcherFile)
}

// hasRows fails unless so many inputs are in the table. It shows the progress of watches that store no position, which join no group.
func (r *run) hasRows(least int) error {
	enough, err := r.database.Query(fmt.Sprint(`SELECT 1 FROM orders HAVING count(DISTINCT id) >= `, least))
	if err == nil && len(enough) == 0 {
		return fmt.Errorf("the table has fewer than %d inputs", least)
	}
	return err
}

// verifyTable checks that each sound input is once in the table and once in the topic, and each bad one once in the error topic.
func (r *run) verifyTable(w *workload, topics map[string][]check.Record) error {
	lines, err := r.database.Query(`SELECT format('{"id":%s,"bad":%s,"text":"%s"}', id, bad::text, text) FROM orders ORDER BY place`)
	if err != nil {
		return err
	}
	rows := appendLines(nil, strings.Join(lines, "\n"), "", "\n")
	sound := func(id message.ID) bool { return !id.Bad() }
	failed := check.Outlet{Name: tableErrorTopic, Records: topics[tableErrorTopic], Takes: message.ID.Bad}
	w.findings.ExactlyOnce(r.input, check.Outlet{Name: "the table", Records: rows, Takes: sound}, failed)
	w.findings.ExactlyOnce(r.input, check.Outlet{Name: "the topic " + w.name, Records: topics[w.name], Takes: sound}, failed)
	w.tally.remark = fmt.Sprintf("%d rows, %d in the output and %d in the error topic", len(rows), len(topics[w.name]), len(failed.Records))
	return nil
}
