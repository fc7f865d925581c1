//go:build unix

package launcher_test

import (
	"fmt"
	"testing"

	"kafka-adapter/internal/test/dbtest"
)

func TestADeferredConstraintWaitsOnlyWithinAMessage(t *testing.T) {
	for name, c := range map[string]struct {
		messages []string
		rows     string
		failed   int
	}{
		"a parent in the same message": {[]string{`[{"id":1}]`, `[{"id":2,"up":3},{"id":3}]`, `[{"id":4}]`}, "1 2 3 4", 0},
		"a parent in the next message": {[]string{`[{"id":1}]`, `[{"id":2,"up":3}]`, `[{"id":3}]`}, "1 3", 1},
	} {
		t.Run(name, func(t *testing.T) {
			o, db := newOffice(newRig(t, 1)), dbtest.New(t, dbtest.SQLite)
			db.Exec(t, "CREATE TABLE parts (id int PRIMARY KEY, up int REFERENCES parts (id) DEFERRABLE INITIALLY DEFERRED)")
			o.put(0, c.messages...)
			r := start(t, o.watchOf(fmt.Sprintf(`
databases: {shop: {url: %q}}
inputs: [{name: parts, kafka: -SRV $SRV -TP $IN -GID $GROUP -ETP $FAILED, format: json}]
outputs: [{database: shop, table: parts, split: true, rule: parts.value}]`, db.URL)))
			r.awaitMessages(3)
			r.stop()
			equal(t, "the rows", db.Rows(t, "SELECT id FROM parts ORDER BY id"), words(c.rows))
			equal(t, "the messages that were set aside", len(o.values(o.failed)), c.failed)
		})
	}
}
