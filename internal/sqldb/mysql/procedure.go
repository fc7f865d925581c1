package mysql

import (
	"context"
	"slices"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
)

// checkProcedures refuses a CALL whose procedure would end the transaction. That would store the
// input's position without the rows that follow. It sees only the bodies that the user may read.
func (c *conn) checkProcedures(ctx context.Context, sql string) error {
	const bodySQL = `SELECT routine_definition FROM information_schema.routines
		WHERE routine_type = 'PROCEDURE' AND routine_schema = ` + inSchema + ` AND routine_name = ?`
	procedures := called(words(sql))
	for i := 0; i < len(procedures); i++ {
		rows, err := sqldb.Strings(ctx, &c.Conn, bodySQL, procedures[i].schema, procedures[i].name)
		if err != nil {
			return err
		}
		body := words(strings.Join(slices.Concat(rows...), ""))
		if ending := endsTransaction(body); ending != "" {
			return fault.Refuse("the procedure "+procedures[i].name+" has "+strings.ToUpper(ending)+", which ends the transaction",
				"take that out, since the adapter commits the rows together with the input's position")
		}
		for _, inner := range called(body) {
			if !slices.Contains(procedures, inner) {
				procedures = append(procedures, inner)
			}
		}
	}
	return nil
}

type procedure struct{ schema, name string }

func called(words []string) (procedures []procedure) {
	for i := 1; i < len(words); i++ {
		switch name := strings.Trim(words[i], "`"); {
		case !strings.EqualFold(words[i-1], "call"):
		case i+2 < len(words) && words[i+1] == ".":
			procedures = append(procedures, procedure{name, strings.Trim(words[i+2], "`")})
		default:
			procedures = append(procedures, procedure{"", name})
		}
	}
	return procedures
}

// endsTransaction returns the words of a procedure's body that commit or roll back, or "".
func endsTransaction(body []string) string {
	for i, word := range body {
		word = strings.ToLower(word)
		next := ""
		if i+1 < len(body) {
			next = strings.ToLower(body[i+1])
		}
		switch {
		case word == "commit", word == "rollback" && next != "to", word == "truncate" && next != "(":
			return word
		case word == "start" && next == "transaction", next == "table" && slices.Contains([]string{"create", "alter", "drop", "rename"}, word):
			return word + " " + next
		}
	}
	return ""
}

// words returns a statement's tokens without white space and comments.
func words(sql string) (words []string) {
	for token := range syntax.Tokens(sql) {
		if token[0] > ' ' && token[0] != '#' && !strings.HasPrefix(token, "/*") && !strings.HasPrefix(token, "--") {
			words = append(words, token)
		}
	}
	return words
}
