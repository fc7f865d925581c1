package sqlite

import (
	"bytes"
	"database/sql/driver"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
)

// values implements driverconn.Driver.
type values struct{}

// Column follows SQLite's rules of affinity, and tells apart what they lump together as NUMERIC.
// SQLite keeps to no declared limit, so these checks are the only ones.
func (values) Column(name, declared string) *sqldb.Column {
	word, limits, _ := strings.Cut(strings.ToUpper(declared), "(")
	word = strings.TrimSpace(word)
	var size, scale int
	_, _ = fmt.Sscanf(strings.ReplaceAll(limits, " ", ""), "%d,%d", &size, &scale)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(word, part) })
	}
	c := sqldb.NewColumn(name, declared, sqldb.Any)
	c.Offsets = true
	switch {
	case has("INT") && !has("INTERVAL", "POINT"):
		c.Type = sqldb.Integer
		c.Check = checkInteger
	case has("CHAR", "CLOB", "TEXT"):
		c.Type = sqldb.Text
		c.Length = size
	case has("BLOB", "BYTEA", "BINARY"):
		c.Type = sqldb.Bytes
	case word == "" || word == "ANY":
	case has("REAL", "FLOA", "DOUB"): //nolint:misspell // SQLite looks for these very letters
		c.Type = sqldb.Float
	case has("BOOL"):
		c.Type = sqldb.Bool
	case word == "DATE":
		c.Type = sqldb.Date
	case has("DATETIME", "TIMESTAMP"):
		c.Type = sqldb.Timestamp
	case has("JSON"):
		c.Type = sqldb.JSON
		c.Check = checkJSON
	case has("DEC", "NUM", "MONEY"):
		c.Type = sqldb.Decimal
		c.Check = checkDecimal
		if size > 0 {
			c.Digits = size
			c.Scale = scale
		}
	default:
		c.Type = sqldb.Text
		c.Check = checkStaysText
	}
	return c
}

const useText = "SQLite keeps it whole in a column that is declared TEXT"

func checkInteger(data []byte) error {
	if _, err := strconv.ParseInt(string(data), 10, 64); err != nil {
		return fault.Hint(fmt.Errorf("%s does not fit into 64 bits", record.Excerpt(string(data))), useText)
	}
	return nil
}

// checkDecimal refuses what SQLite would round: it keeps an integer, or else 15 digits.
func checkDecimal(data []byte) error {
	if sqldb.SignificantDigits(data) <= 15 && len(data) < 300 {
		return nil
	}
	if _, whole := parseWhole(data); whole {
		return nil
	}
	return fault.Hint(fmt.Errorf("%s would be rounded to 15 digits", record.Excerpt(string(data))), useText)
}

// parseWhole looks for a point first, since an error of ParseInt's is dear.
func parseWhole(data []byte) (n int64, ok bool) {
	if bytes.IndexByte(data, '.') >= 0 {
		return 0, false
	}
	n, err := strconv.ParseInt(string(data), 10, 64)
	return n, err == nil
}

// checkJSON minds that SQLite stores a bare number as a number.
func checkJSON(data []byte) error {
	if data[0] == '-' || '0' <= data[0] && data[0] <= '9' {
		return checkDecimal(data)
	}
	return nil
}

// checkStaysText refuses text such as 007, which a column of an unknown type would store as 7.
func checkStaysText(data []byte) error {
	if _, isNumber := record.ParseNumber(string(data)); !isNumber {
		return nil
	}
	if n, err := strconv.ParseInt(string(data), 10, 64); err == nil && strconv.FormatInt(n, 10) == string(data) {
		return nil
	}
	return fault.Hint(fmt.Errorf("%s would be turned into a number", record.Excerpt(string(data))), useText)
}

func (values) Argument(cell sqldb.Cell) driver.Value {
	text := string(cell.Data)
	switch cell.Type {
	case sqldb.Bytes:
		return append([]byte{}, cell.Data...) // nil would be NULL
	case sqldb.Integer, sqldb.Bool, sqldb.Decimal, sqldb.Float:
		if n, whole := parseWhole(cell.Data); whole {
			return n
		}
		// Text would compare as greater than any number.
		if cell.Type == sqldb.Float || checkDecimal(cell.Data) == nil {
			if f, err := strconv.ParseFloat(text, 64); err == nil {
				return f
			}
		}
	}
	return text
}

// Cell goes by the value as well as the column, since any column may hold anything.
func (values) Cell(room []byte, value driver.Value, column *sqldb.Column) sqldb.Cell {
	switch v := value.(type) {
	case int64:
		return numberCell(strconv.AppendInt(room, v, 10), column)
	case float64:
		format := byte('f')
		if size := math.Abs(v); size >= 1e40 || size != 0 && size < 1e-40 {
			format = 'e'
		}
		return numberCell(strconv.AppendFloat(room, v, format, -1, 64), column)
	case time.Time:
		if column.Type == sqldb.Date && sqldb.IsMidnight(v) {
			return sqldb.Cell{Type: sqldb.Date, Data: v.AppendFormat(room, time.DateOnly)}
		}
		return sqldb.Cell{Type: sqldb.Instant, Data: v.UTC().AppendFormat(room, sqldb.WallLayout)}
	case []byte:
		return sqldb.Cell{Type: sqldb.Bytes, Data: v}
	}
	text, _ := value.(string)
	cell := sqldb.Cell{Type: sqldb.Text, Data: append(room, text...)}
	if column.Type == sqldb.JSON || column.Type == sqldb.Timestamp {
		cell.Type = column.Type
	}
	return cell
}

// numberCell gives a decimal the places that its column declares.
func numberCell(data []byte, column *sqldb.Column) sqldb.Cell {
	switch {
	case column.Type == sqldb.Bool && (string(data) == "0" || string(data) == "1"), column.Type == sqldb.Text:
		return sqldb.Cell{Type: column.Type, Data: data}
	case column.Type == sqldb.Decimal && column.Digits > 0 && column.Scale > 0 && !bytes.ContainsAny(data, "eI"):
		_, fraction, hasPoint := bytes.Cut(data, []byte("."))
		if !hasPoint {
			data = append(data, '.')
		}
		data = append(data, strings.Repeat("0", max(min(column.Scale, record.MaxDigits)-len(fraction), 0))...)
	}
	return sqldb.Cell{Type: sqldb.Decimal, Data: data}
}
