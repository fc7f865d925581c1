package postgres

import (
	"context"
	"strconv"
	"strings"

	"kafka-adapter/internal/sqldb"
)

const tableSQL = `
SELECT c.oid, c.oid::regclass::text, (c.relkind NOT IN ('r', 'p') OR c.relhasrules OR c.relrowsecurity OR c.relkind = 'r' AND c.relhassubclass
	OR EXISTS (SELECT FROM pg_trigger WHERE NOT tgisinternal AND tgrelid IN (SELECT c.oid UNION SELECT relid FROM pg_partition_tree(c.oid)))
	OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND confrelid = c.oid))::int,
	nspname, relname, (c.relkind NOT IN ('r', 'p'))::int, (SELECT min(inhparent::regclass::text) FROM pg_inherits WHERE inhrelid = c.oid)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid = coalesce(to_regclass($1), to_regclass($2)) AND c.relkind IN ('r', 'p', 'v', 'f', 'm')`

// columnsSQL follows each domain down to its base type.
const columnsSQL = `
WITH RECURSIVE base AS (
	SELECT attnum, atttypid AS type, atttypmod AS modifier, attnotnull AS not_null FROM pg_attribute
	WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT attnum, typbasetype, typtypmod, not_null OR typnotnull FROM base JOIN pg_type t ON t.oid = type WHERE typtype = 'd')
SELECT attname, format_type(atttypid, atttypmod), type, modifier, format_type(type, -1),
	(not_null AND NOT atthasdef AND attidentity = '')::int, (attgenerated <> '')::int, typcategory
FROM base JOIN pg_type t ON t.oid = type AND typtype <> 'd' JOIN pg_attribute a ON attrelid = $1 AND a.attnum = base.attnum
ORDER BY a.attnum`

const indexesSQL = `
SELECT indexrelid, attname, (indisexclusion OR NOT indimmediate OR NOT indisvalid OR indpred IS NOT NULL OR attname IS NULL)::int, indisprimary::int
FROM pg_index CROSS JOIN unnest(indkey) WITH ORDINALITY AS k(number, place)
	LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
WHERE indrelid = $1 AND (indisunique OR indisexclusion) AND place <= indnkeyatts ORDER BY indexrelid, place`

const parentsSQL = `
SELECT c.oid, confrelid::regclass::text, child.attname, parent.attname
FROM pg_constraint c CROSS JOIN unnest(conkey, confkey) AS k(own, other)
	JOIN pg_attribute child ON child.attrelid = conrelid AND child.attnum = own
	JOIN pg_attribute parent ON parent.attrelid = confrelid AND parent.attnum = other
WHERE conrelid = $1 AND contype = 'f' ORDER BY c.oid, own`

// Table takes the name as it is written, or else in lower case, as SQL without quotes would.
func (c *conn) Table(ctx context.Context, schema, name string) (*sqldb.Table, error) {
	quoted := syntax.QuoteTable(schema, name)
	rows, err := sqldb.Strings(ctx, c, tableSQL, quoted, strings.ToLower(quoted))
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, sqldb.ErrNoTable
	}
	about := rows[0]
	oid := about[0]
	table := &sqldb.Table{Quoted: about[1], RowByRow: about[2] == "1", Schema: about[3], Bare: about[4], View: about[5] == "1", PartOf: about[6]}
	rows, err = sqldb.Strings(ctx, c, columnsSQL, oid)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		table.Columns = append(table.Columns, tableColumn(row))
	}
	rows, err = sqldb.Strings(ctx, c, indexesSQL, oid)
	if err != nil {
		return nil, err
	}
	table.AddUnique(rows)
	for _, row := range rows {
		if row[3] == "1" {
			table.Key = append(table.Key, row[1])
		}
	}
	rows, err = sqldb.Strings(ctx, c, parentsSQL, oid)
	table.AddParents(rows)
	return table, err
}

func tableColumn(row []string) *sqldb.Column {
	oid, _ := strconv.ParseUint(row[2], 10, 32)
	modifier, _ := strconv.Atoi(row[3])
	c := column(row[0], uint32(oid), modifier)
	c.Declared = row[1]
	c.Cast = row[4]
	c.Required = row[5] == "1"
	c.Generated = row[6] == "1"
	if row[7] == "A" && c.Type != sqldb.Array { // of a type such as an enum
		c.Type = sqldb.Array
		c.Item = column(c.Name, oidText, -1)
	}
	return c
}
