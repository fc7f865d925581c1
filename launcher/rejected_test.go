//go:build unix

package launcher_test

import (
	"fmt"
	"testing"

	"kafka-adapter/internal/test/dbtest"
)

func TestARejectedSetIsCountedAndDoesNotSetItsMessageAside(t *testing.T) {
	const interchange = "ISA|00|          |00|          |ZZ|SHOP           |01|MILL           |260304|0506|^|00501|000000042|0|T|:!" +
		"GS|PO|SHOP|MILL|20260304|0506|42|X|005010!ST|850|0001!BEG|00|SA|1!SE|9|0001!ST|850|0002!BEG|00|SA|2!SE|3|0002!" +
		"ST|850|0003!BEG|00|SA|3!SE|9|0003!GE|3|42!IEA|1|000000042!"
	o, db := newOffice(newRig(t, 1)), dbtest.New(t, dbtest.SQLite)
	db.Exec(t, "CREATE TABLE orders (id text)")
	o.put(0, interchange)
	r := start(t, o.watchOf(fmt.Sprintf(`
databases: {shop: {url: %q}}
inputs: [{name: po, kafka: -SRV $SRV -TP $IN -GID $GROUP -ETP $FAILED, format: x12}]
outputs:
  - {database: shop, table: orders, rule: '{id: po.value.BEG.BEG03}'}
  - {kafka: -SRV $SRV -TP $OUT, acknowledge: po, control: 7}`, db.URL)))
	equal(t, "error topic writes", r.awaitMessages(1).Counters.ErrorTopicWrites, 2)
	r.stop()
	equal(t, "the sets in the error topic", len(o.values(o.failed)), 2)
	equal(t, "the rows", db.Rows(t, "SELECT id FROM orders"), words("2"))
	// A second reading would send a message with such a verdict to the error topic whole.
	equal(t, "the verdicts", db.Rows(t, "SELECT count(*) FROM kafka_adapter_offsets WHERE pending LIKE '%set_aside%'"), words("0"))
}
