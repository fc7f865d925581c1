package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
)

// classify follows the appendix "PostgreSQL Error Codes" of the manual.
func (c *conn) classify(err error) error {
	var answer *pgconn.PgError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &answer) && c.readOnly && answer.Code == "25006": // no replica is to blame
		return fault.Mark(fault.NeedsPerson, answered(answer))
	case errors.As(err, &answer):
		return answered(answer)
	case c.pg.IsClosed() && !errors.Is(err, context.Canceled):
		return fault.Mark(fault.Wait, fmt.Errorf("the connection was lost: %w", err))
	}
	return sqldb.Unanswered(err)
}

func answered(answer *pgconn.PgError) error {
	e := &sqldb.Error{Message: answer.Message, Code: "SQLSTATE " + answer.Code, Follows: class(answer.Code)}
	if answer.Detail != "" {
		e.Message += fmt.Sprintf(": %.300s", strings.TrimSuffix(answer.Detail, "."))
	}
	switch answer.Code {
	case "42P01":
		e.Cause = sqldb.ErrNoTable
	case "42501":
		e.Cause = sqldb.ErrDenied
	case "23505":
		e.Cause = sqldb.ErrDuplicate
	}
	return e
}

func class(code string) fault.Class {
	switch code {
	case "2200H": // a sequence has run out, whatever the row
		return fault.NeedsPerson
	case "P0001", // RAISE EXCEPTION, as in a trigger that checks a row
		"54000", // a value too large for an index or a row
		"428C9": // a value for a column that the database generates
		return fault.BadData
	case "25006", // a read-only replica
		"25P03", "25P04", // the transaction timed out
		"55P03", "55006", // a lock or an object is not available
		"58030", "72000": // an I/O error; a snapshot too old
		return fault.Wait
	}
	switch code[:min(2, len(code))] {
	case "21", "22", "23", "27", "44": // cardinality, data, constraint, triggered change, check option
		return fault.BadData
	case "08", "40", "53", "57": // connection, rollback, resources, operator
		return fault.Wait
	}
	return fault.NeedsPerson
}

// triesError tells on one line why each try to connect has failed. The library gives each a line, and repeats itself.
type triesError struct{ tries error }

func (e triesError) Error() string {
	return strings.Join(slices.Compact(strings.Split(e.tries.Error(), "\n")), "; ")
}

func (e triesError) Unwrap() error { return e.tries }

func classifyLogin(err error) error {
	var answer *pgconn.PgError
	if !errors.As(err, &answer) {
		if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
			err = triesError{failed.Unwrap()}
		}
		if strings.Contains(err.Error(), "server refused TLS") && fault.Classify(sqldb.Unanswered(err)) != fault.Wait { // the library has no type for it
			err = fault.Hint(err, "turn TLS on in the server, or add ?sslmode=disable to the URL")
		}
		return sqldb.Unanswered(err)
	}
	// PgBouncer has this one code for everything, so only its words tell a refused login.
	if answer.Code == "08P01" {
		for _, words := range []string{"authentication failed", "no such user", "no such database", "not allowed", "login rejected", "SSL required"} {
			if strings.Contains(answer.Message, words) {
				return fault.Mark(fault.NeedsPerson, answered(answer))
			}
		}
	}
	return answered(answer)
}
