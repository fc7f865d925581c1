package sqlite

import (
	"errors"
	"fmt"
	"strings"

	modernc "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
)

// Classify follows https://sqlite.org/rescode.html.
func (values) Classify(err error) error {
	var answer *modernc.Error
	if !errors.As(err, &answer) {
		return sqldb.Unanswered(err)
	}
	code := answer.Code()
	message, _, _ := strings.Cut(answer.Error(), fmt.Sprintf(" (%d)", code))
	message = strings.TrimPrefix(strings.TrimPrefix(message, "SQL logic error: "), "constraint failed: ")
	e := &sqldb.Error{Message: message, Code: fmt.Sprintf("SQLite error %d", code), Follows: fault.NeedsPerson}
	switch code & 0xff {
	case codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG:
		e.Follows = fault.BadData
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED, codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_NOMEM,
		codes.SQLITE_INTERRUPT, codes.SQLITE_PROTOCOL:
		e.Follows = fault.Wait
	case codes.SQLITE_PERM, codes.SQLITE_READONLY, codes.SQLITE_AUTH:
		e.Cause = sqldb.ErrDenied
	}
	switch {
	case code == codes.SQLITE_CONSTRAINT_UNIQUE, code == codes.SQLITE_CONSTRAINT_PRIMARYKEY:
		e.Cause = sqldb.ErrDuplicate
	case code == codes.SQLITE_ERROR && strings.HasPrefix(message, "no such table"): // it has no code of its own
		e.Cause = sqldb.ErrNoTable
	case code == codes.SQLITE_ERROR && (message == "malformed JSON" || message == "integer overflow"):
		e.Follows = fault.BadData
	}
	return e
}
