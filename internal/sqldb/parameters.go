package sqldb

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// readParameters returns a column for each placeholder. For a user's statement
// that has the type and the limits of the column that it is aimed at.
func (db *DB) readParameters(ctx context.Context, conn Conn, statement *Statement) ([]*Column, error) {
	var described []*Column
	if db.syntax.TypedParameters && len(statement.slots) > 0 {
		var err error
		described, _, err = conn.Describe(ctx, statement.sql)
		if err != nil {
			return nil, blameless(err)
		}
	}
	parameters := statement.columns(described)
	if !statement.users || len(parameters) == 0 {
		return parameters, nil
	}
	o := db.syntax.outline(statement)
	tables, err := db.readTables(ctx, conn, o)
	if err != nil {
		return nil, blameless(err)
	}
	// MySQL reads a time for a DATETIME on the zone's clocks, and one for a TIMESTAMP at today's offset.
	ambiguous := db.Dialect() == MySQL && db.zone.String() != "UTC" && slices.ContainsFunc(tables, hasInstant)
	for i, target := range o.aims {
		parameters[i].noTime = ambiguous
		if column := o.columnOf(target, tables); column != nil {
			parameters[i] = aimed(parameters[i], column, target)
		}
	}
	return parameters, nil
}

// readTables returns a table for each that the outline names, or nil if that name is none.
func (db *DB) readTables(ctx context.Context, conn Conn, o *outline) ([]*Table, error) {
	tables := make([]*Table, len(o.tables))
	for i, use := range o.tables {
		if db.syntax.TypedParameters && !use.written {
			continue // the server has told the types, and only writing needs the limits
		}
		table, err := conn.Table(ctx, use.schema, use.name)
		if errors.Is(err, ErrNoTable) {
			continue
		}
		if err != nil {
			return nil, err
		}
		table.Name = use.name
		if err := table.checkTransactions(); err != nil && use.written {
			return nil, err
		}
		tables[i] = table
	}
	return tables, nil
}

func hasInstant(table *Table) bool {
	return table != nil && slices.ContainsFunc(table.Columns, func(c *Column) bool { return c.Type == Instant })
}

// columnOf returns the column that is aimed at, or nil if there is any doubt about its type.
func (o *outline) columnOf(target aim, tables []*Table) (found *Column) {
	if target.role == unaimed || target.role == compared && slices.Contains(o.aliases, strings.ToLower(target.column)) {
		return nil
	}
	for i, table := range tables {
		use := o.tables[i]
		named := target.table == "" || strings.EqualFold(target.table, use.name) || strings.EqualFold(target.table, use.alias)
		if table == nil || !named {
			continue
		}
		for place, column := range table.Columns {
			byPlace := target.column == "" && place == target.place && target.width == len(table.Columns)
			switch {
			case !byPlace && !strings.EqualFold(column.Name, target.column):
			case found == nil:
				found = column
			case found.Type != column.Type:
				return nil
			}
		}
	}
	return found
}

// aimed returns a parameter with what its column says of it.
func aimed(parameter, column *Column, target aim) *Column {
	typed := parameter.Type != Any
	result := NewColumn(parameter.Name, column.Declared, column.Type)
	switch {
	case typed && target.role == compared, target.cast && parameter.Type != column.Type:
		return parameter
	case target.role == compared && column.Type != JSON && column.Type != Any:
		result.Offsets = column.Offsets
		result.compared = true
	case target.role == added && (column.Type == Decimal || column.Type == Integer):
		result.Scale = column.Scale
	case target.role == stored:
		*result = *column
		result.Name = parameter.Name
	default:
		return parameter
	}
	return result
}
