package mysql

import (
	"database/sql/driver"
	"math/big"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/internal/sqldb"
)

// values implements driverconn.Driver.
type values struct {
	shift time.Duration // from UTC, in which cells have an Instant, to the session's offset
}

// shifted moves a time, and leaves what is none, such as a date of zeros.
func shifted(data []byte, by time.Duration) []byte {
	if by == 0 {
		return data
	}
	t, err := time.Parse(sqldb.WallLayout, string(data))
	if err != nil {
		return data
	}
	return t.Add(by).AppendFormat(nil, sqldb.WallLayout)
}

func (values) Column(name, declared string) *sqldb.Column {
	word := strings.TrimPrefix(strings.ToLower(declared), "unsigned ")
	c := sqldb.NewColumn(name, word, sqldb.Text)
	switch word {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit":
		c.Type = sqldb.Integer
	case "decimal":
		c.Type = sqldb.Decimal
	case "float", "double":
		c.Type = sqldb.Float
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "geometry":
		c.Type = sqldb.Bytes
	case "json":
		c.Type = sqldb.JSON
	case "date":
		c.Type = sqldb.Date
	case "datetime":
		c.Type = sqldb.Timestamp
	case "timestamp":
		c.Type = sqldb.Instant
	case "time":
		c.Type = sqldb.Clock
	}
	return c
}

func (vs values) Argument(cell sqldb.Cell) driver.Value {
	text := string(cell.Data)
	switch cell.Type {
	case sqldb.Bytes:
		return append([]byte{}, cell.Data...) // nil would be NULL
	case sqldb.Instant:
		return string(shifted(cell.Data, vs.shift))
	case sqldb.Integer, sqldb.Bool:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return n
		}
	}
	return text
}

func (vs values) Cell(room []byte, value driver.Value, column *sqldb.Column) sqldb.Cell {
	cell := sqldb.Cell{Type: column.Type}
	switch v := value.(type) {
	case int64:
		cell.Data = strconv.AppendInt(room, v, 10)
	case uint64:
		cell.Data = strconv.AppendUint(room, v, 10)
	case float32:
		cell.Data = strconv.AppendFloat(room, float64(v), 'f', -1, 32)
	case float64:
		cell.Data = strconv.AppendFloat(room, v, 'f', -1, 64)
	case []byte:
		cell.Data = v
		if column.Type == sqldb.Instant {
			cell.Data = shifted(v, -vs.shift)
		}
		if column.Declared == "bit" {
			cell.Data = new(big.Int).SetBytes(v).Append(room, 10)
		}
	}
	return cell
}
