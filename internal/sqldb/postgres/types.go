package postgres

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
)

// builtIn describes a type whose number is the same in every server. Any other is read and written as text.
type builtIn struct {
	oid, arrayOID uint32
	t             sqldb.Type
}

const (
	oidBool, oidBytea, oidChar, oidName       = 16, 17, 18, 19
	oidInt8, oidInt2, oidInt4, oidText        = 20, 21, 23, 25
	oidOID, oidJSON, oidJSONB, oidUUID        = 26, 114, 3802, 2950
	oidFloat4, oidFloat8, oidNumeric          = 700, 701, 1700
	oidBpchar, oidVarchar, oidMoney           = 1042, 1043, 790
	oidDate, oidTime, oidTimetz               = 1082, 1083, 1266
	oidTimestamp, oidTimestamptz, oidInterval = 1114, 1184, 1186
)

var builtIns = []builtIn{
	{oidBool, 1000, sqldb.Bool}, {oidBytea, 1001, sqldb.Bytes},
	{oidInt2, 1005, sqldb.Integer}, {oidInt4, 1007, sqldb.Integer}, {oidInt8, 1016, sqldb.Integer}, {oidOID, 1028, sqldb.Integer},
	{oidFloat4, 1021, sqldb.Float}, {oidFloat8, 1022, sqldb.Float}, {oidNumeric, 1231, sqldb.Decimal},
	{oidText, 1009, sqldb.Text}, {oidBpchar, 1014, sqldb.Text}, {oidVarchar, 1015, sqldb.Text},
	{oidChar, 1002, sqldb.Text}, {oidName, 1003, sqldb.Text}, {oidUUID, 2951, sqldb.Text},
	{oidJSON, 199, sqldb.JSON}, {oidJSONB, 3807, sqldb.JSON},
	{oidDate, 1182, sqldb.Date}, {oidTime, 1183, sqldb.Clock},
	{oidTimestamp, 1115, sqldb.Timestamp}, {oidTimestamptz, 1185, sqldb.Instant},
}

// column describes a type with its modifier, which is -1 if it has none.
func column(name string, oid uint32, modifier int) *sqldb.Column {
	c := sqldb.NewColumn(name, "", sqldb.Text)
	for _, known := range builtIns {
		switch oid {
		case known.oid:
			c.Type = known.t
		case known.arrayOID:
			c.Type = sqldb.Array
			c.Item = column(name, known.oid, modifier)
		}
	}
	const header = 4 // the server adds it to lengths and precisions
	switch oid {
	case oidBpchar, oidVarchar:
		c.Length = max(modifier-header, 0)
	case oidInt2:
		c.Check = fitsBits(16)
	case oidInt4:
		c.Check = fitsBits(32)
	case oidInt8:
		c.Check = fitsBits(64)
	case oidChar:
		c.Check = atMostBytes(1)
	case oidName:
		c.Check = atMostBytes(63)
	case oidFloat4:
		c.Bits = 32
	case oidMoney:
		c.Check = atMostPlaces(2)
	case oidNumeric:
		if modifier >= header {
			c.Digits = (modifier - header) >> 16
			c.Scale = ((modifier-header)&0x7ff ^ 0x400) - 0x400 // 11 bits with a sign
		}
	case oidTime, oidTimestamp, oidTimestamptz:
		c.Scale = secondsScale(modifier)
		c.Offsets = oid == oidTimestamptz
	case oidTimetz, oidInterval:
		c.Check = atMostPlaces(secondsScale(modifier))
	}
	return c
}

func secondsScale(modifier int) int { return min(modifier&0xffff, 6) }

func fitsBits(bits int) func([]byte) error {
	surelyFits := bits*3/10 - 1 // digits
	return func(data []byte) error {
		if len(data) <= surelyFits {
			return nil
		}
		if _, err := strconv.ParseInt(string(data), 10, bits); err != nil {
			return fmt.Errorf("%s does not fit into %d bits", record.Excerpt(string(data)), bits)
		}
		return nil
	}
}

func atMostBytes(n int) func([]byte) error {
	return func(data []byte) error {
		if len(data) > n {
			return fmt.Errorf("%s would be cut to %s", record.Excerpt(string(data)), suggest.Count(n, "byte"))
		}
		return nil
	}
}

func atMostPlaces(n int) func([]byte) error {
	return func(data []byte) error {
		_, after, _ := bytes.Cut(data, []byte("."))
		fraction := after[:len(after)-len(bytes.TrimLeft(after, "0123456789"))]
		if len(bytes.TrimRight(fraction, "0")) > n {
			return fmt.Errorf("%s would be rounded to %s", record.Excerpt(string(data)), suggest.Count(n, "place"))
		}
		return nil
	}
}

func resultColumns(fields []pgconn.FieldDescription) []*sqldb.Column {
	columns := make([]*sqldb.Column, len(fields))
	for i, field := range fields {
		columns[i] = column(field.Name, field.DataTypeOID, int(field.TypeModifier))
	}
	return columns
}
