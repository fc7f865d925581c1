package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
)

// Each query takes the schema, which may be empty, and the table's name.
const (
	inSchema = "COALESCE(NULLIF(?, ''), DATABASE())"
	ofTable  = " table_schema = " + inSchema + " AND table_name = ?"

	tableSQL = `SELECT t.engine, e.transactions, VERSION(), t.table_schema, t.table_name FROM information_schema.tables t
		LEFT JOIN information_schema.engines e ON e.engine = t.engine WHERE` + ofTable
	columnsSQL = `SELECT column_name, data_type, column_type, is_nullable = 'NO' AND column_default IS NULL, extra,
			character_maximum_length, numeric_precision, COALESCE(numeric_scale, datetime_precision)
		FROM information_schema.columns WHERE` + ofTable + ` ORDER BY ordinal_position`
	indexesSQL = `SELECT index_name, column_name, sub_part IS NOT NULL OR column_name IS NULL
		FROM information_schema.statistics WHERE non_unique = 0 AND` + ofTable + ` ORDER BY index_name, seq_in_index`
	parentsSQL = `SELECT constraint_name, referenced_table_name, column_name, referenced_column_name, referenced_table_schema
		FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND` + ofTable + ` ORDER BY constraint_name, ordinal_position`
	triggersSQL = `SELECT 1 FROM information_schema.triggers WHERE event_object_schema = ` + inSchema + ` AND event_object_table = ?`
	// MariaDB's JSON is text with a constraint.
	checksSQL = `SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema = ` + inSchema + ` AND table_name = ?`
)

func (c *conn) Table(ctx context.Context, schema, name string) (*sqldb.Table, error) {
	var failure error
	ask := func(sql string) (rows [][]string) {
		if failure == nil {
			rows, failure = sqldb.Strings(ctx, &c.Conn, sql, schema, name)
		}
		return rows
	}
	found := ask("SELECT " + inSchema + ", ?")
	about := ask(tableSQL)
	if len(about) == 0 {
		return nil, cmp.Or(failure, sqldb.ErrNoTable)
	}
	engine, transactions, version := about[0][0], about[0][1], about[0][2]
	table := &sqldb.Table{Quoted: syntax.QuoteTable(found[0][0], name), RowByRow: engine == "" || len(ask(triggersSQL)) > 0}
	table.Schema, table.Bare = about[0][3], about[0][4]
	table.View = engine == ""
	if transactions != "YES" {
		table.Untransacted = engine
	}
	var checks []string
	if strings.Contains(version, "MariaDB") {
		checks = slices.Concat(ask(checksSQL)...)
	}
	for _, row := range ask(columnsSQL) {
		column := tableColumn(row)
		if slices.Contains(checks, jsonCheck(column.Name)) {
			column.Type = sqldb.JSON
		}
		table.Columns = append(table.Columns, column)
	}
	indexes := ask(indexesSQL)
	table.AddUnique(indexes)
	for _, row := range indexes {
		if row[0] == "PRIMARY" {
			table.Key = append(table.Key, row[1])
		}
	}
	parents := ask(parentsSQL)
	for _, row := range parents {
		row[1] = syntax.QuoteTable(row[4], row[1])
	}
	table.AddParents(parents)
	return table, failure
}

func tableColumn(row []string) *sqldb.Column {
	c := values{}.Column(row[0], row[1])
	c.Declared = row[2]
	extra := row[4]
	c.Required = row[3] == "1" && extra == ""
	c.Generated = strings.Contains(extra, " GENERATED")
	length, _ := strconv.Atoi(row[5])
	if scale, err := strconv.Atoi(row[7]); err == nil {
		c.Scale = scale
	}
	switch row[1] {
	case "char", "varchar":
		c.Length = length
	case "tinytext", "text", "mediumtext":
		c.Check = refuse("is too long", func(data []byte) bool { return len(data) > length })
	case "binary":
		c.Check = refuse("would be padded with zeros", func(data []byte) bool { return len(data) < length })
	case "year":
		c.Check = refuse("would be given a century", func(data []byte) bool { return len(data) < 4 })
	case "enum":
		c.Check = refuse("would be taken for a position in the list", func(data []byte) bool {
			_, err := strconv.Atoi(string(data))
			return err == nil && !strings.Contains(c.Declared, "'"+string(data)+"'")
		})
	case "decimal":
		c.Digits, _ = strconv.Atoi(row[6])
	case "float":
		c.Bits = 32
		c.Check = refuse("would be read back with 6 digits", func(data []byte) bool { return sqldb.SignificantDigits(data) > 6 })
	}
	return c
}

func refuse(why string, changes func(data []byte) bool) func([]byte) error {
	return func(data []byte) error {
		if changes(data) {
			return fmt.Errorf("%s %s", record.Excerpt(string(data)), why)
		}
		return nil
	}
}
