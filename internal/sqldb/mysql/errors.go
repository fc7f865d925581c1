package mysql

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
)

// The numbers are from MySQL's "Server Error Message Reference" and MariaDB's "Error Codes".
var (
	// Out of range, truncated, and the two for an incorrect value.
	changedValue = []int{1264, 1265, 1292, 1366}

	// Bad data whose SQLSTATE does not say so.
	badData = []int{
		1118,       // the row is too large
		1172, 1242, // several rows where one is wanted
		1265,       // data truncated
		1300, 1366, // invalid characters; an incorrect value
		1364, 1423, // a column without a default has no value
		1369,       // a view's check option
		1411,       // an incorrect value for a function
		1526,       // no partition takes the value
		1644,       // SIGNAL, as in a trigger that checks a row
		3819, 3988, // MySQL: a check constraint; a character set that lacks a character
	}

	outages = []int{
		3, 1021, 1026, 1114, // a write failed; the disk or the table is full
		1030, 1180, 1181, // the storage engine failed, also in a commit or a rollback
		1037, 1038, 1041, 1135, // out of memory or threads
		1040, 1203, 1226, 1637, // too many connections, queries or transactions
		1205, 1206, 1213, 1020, // a lock's timeout, too many locks, a deadlock, a row that changed meanwhile
		1290, 1836, // read-only, as a replica is
		1317, 1927, 1969, 3024, // interrupted, killed or timed out
		1412, 1615, // the table changed meanwhile
		4031, // MySQL closed an idle connection
	}

	noTable   = []int{1146}
	denied    = []int{1044, 1142, 1143, 1227}
	duplicate = []int{1062, 1586}
)

func code(number int) string { return "error " + strconv.Itoa(number) }

func (values) Classify(err error) error {
	var answer *gomysql.MySQLError
	switch {
	case errors.As(err, &answer):
		return answered(answer)
	case errors.Is(err, gomysql.ErrInvalidConn), errors.Is(err, driver.ErrBadConn):
		return fault.Mark(fault.Wait, fmt.Errorf("the connection was lost: %w", err))
	case errors.Is(err, gomysql.ErrPktTooLarge):
		return &sqldb.Error{Message: "the row is larger than the server's max_allowed_packet", Follows: fault.BadData}
	case errors.Is(err, gomysql.ErrNoTLS):
		err = fault.Hint(err, "turn TLS on in the server, or add ?sslmode=disable to the URL")
	}
	return sqldb.Unanswered(err)
}

func answered(answer *gomysql.MySQLError) error {
	number := int(answer.Number)
	e := &sqldb.Error{Message: answer.Message, Code: code(number), Follows: fault.NeedsPerson}
	state := string(answer.SQLState[:2])
	switch {
	case number == 1052, number == 1467: // an ambiguous column and a used-up counter are no row's fault
	case slices.Contains(outages, number), state == "08", state == "40":
		e.Follows = fault.Wait
	case slices.Contains(badData, number), state == "22", state == "23", state == "45": // 45 is a SIGNAL with its own number
		e.Follows = fault.BadData
	case (number == 1267 || number == 1270) && strings.Contains(answer.Message, "COERCIBLE"):
		// A value was compared with a column whose character set lacks one of its characters.
		e.Follows = fault.BadData
	}
	switch {
	case slices.Contains(noTable, number):
		e.Cause = sqldb.ErrNoTable
	case slices.Contains(denied, number):
		e.Cause = sqldb.ErrDenied
	case slices.Contains(duplicate, number):
		e.Cause = sqldb.ErrDuplicate
	}
	return e
}
