package sqldb

import (
	"fmt"
	"math"
	"strings"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// Type is what a column or a cell holds.
type Type byte

// The types.
const (
	Null Type = iota // only of a cell
	Any              // only of a column: each value has a type of its own
	Integer
	Decimal
	Float
	Bool
	Text
	Bytes
	JSON
	Date
	Timestamp // a date and a time in the database's zone
	Instant   // a moment, whatever the zone
	Clock     // a time of day
	Array
)

// Unlimited is the Scale of a column that keeps all places.
const Unlimited = math.MaxInt32

// Column is a column of a table or of a result, or a parameter.
type Column struct {
	Name      string
	Declared  string // the type in the database's words
	Type      Type
	Required  bool // it takes no NULL and has no default
	Generated bool // the database computes it

	Length  int     // the most characters of Text, or 0
	Scale   int     // the most digits after the point, of a number or of seconds
	Digits  int     // the most digits of a Decimal at its Scale, or 0
	Bits    int     // of a Float: 32 or 64
	Offsets bool    // a Timestamp or an Instant can be given with its offset
	Item    *Column // of an Array
	Cast    string  // the type without its limits, since a cast to one with limits cuts in silence
	// Check, if set, refuses data that the database would change in silence.
	Check func(data []byte) error

	compared bool // a parameter that is only compared with a column of this Type
	noTime   bool // a parameter of type Any, for which the database could take a time in two ways
}

// NewColumn returns a column without limits.
func NewColumn(name, declared string, t Type) *Column {
	return &Column{Name: name, Declared: declared, Type: t, Scale: Unlimited, Bits: 64}
}

// Table is what the catalogue says of a table.
type Table struct {
	Name   string
	Quoted string // the name as SQL
	// Schema and Bare are the two parts of its name as the catalogue has them, however it was asked for.
	Schema, Bare string
	// View is set if its rows are kept elsewhere, as those of a view or a foreign table are.
	View bool
	// PartOf names the table that it is a partition of, or inherits from.
	PartOf  string
	Columns []*Column
	Key     []string   // the primary key
	Unique  [][]string // the keys, the primary one too, that hold for every row at every moment
	// OtherUnique is set if some unique index is not in Unique, such as a partial one.
	OtherUnique bool
	// RowByRow is set if one statement for many rows might not do what one for each does,
	// as with triggers or a foreign key to the table itself.
	RowByRow bool
	// Uncounted is set if the database does not tell whether an update found its row.
	Uncounted bool
	// Untransacted names the table's storage engine, if that cannot roll back.
	Untransacted string
	// Parents lists the foreign keys.
	Parents []ForeignKey
}

func (t *Table) checkTransactions() error {
	if t.Untransacted == "" {
		return nil
	}
	return fault.Refuse("the engine "+t.Untransacted+" of table "+t.Name+" has no transactions", "use InnoDB")
}

// ForeignKey says that columns of a table name a row of another.
type ForeignKey struct {
	Columns    []string
	Table      string // as that table's Quoted
	References []string
}

// Column returns the column that has exactly this name, or else the only one that has it
// but for letter case, spaces, hyphens and underscores.
func (t *Table) Column(name string) (*Column, error) {
	i, err := t.position(name)
	if err != nil {
		return nil, err
	}
	return t.Columns[i], nil
}

func (t *Table) position(name string) (int, error) {
	fields := make([]record.Field, len(t.Columns))
	for i, column := range t.Columns {
		fields[i].Set(column.Name, record.NewInt(int64(i)))
	}
	found, matches := record.NewRow(fields).Find(name)
	switch matches {
	case 0:
		err := fmt.Errorf("table %s has no column %s", t.Name, record.Excerpt(name))
		names := Names(t.Columns)
		return 0, suggest.Hint(err, name, names, "its columns are "+strings.Join(names, ", "))
	case 1:
		i, _, _ := found.Scaled()
		return int(i), nil
	}
	err := fmt.Errorf("%s could be any of %d columns of table %s", record.Excerpt(name), matches, t.Name)
	return 0, fault.Hint(err, "spell it exactly as the table does")
}

// Names returns the columns' names.
func Names(columns []*Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// fingerprint differs between two descriptions that call for different rows.
func (t *Table) fingerprint() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%q %q %q %t %t %q", t.Quoted, t.Key, t.Unique, t.OtherUnique, t.RowByRow, t.Parents)
	return b.String() + fingerprint(t.Columns)
}

func fingerprint(columns []*Column) string {
	var b strings.Builder
	for _, c := range columns {
		fmt.Fprintf(&b, " %q %q %d %t %t %t", c.Name, c.Declared, c.Type, c.Required, c.Generated, c.noTime)
	}
	return b.String()
}

// AddUnique takes the columns of unique indexes from a catalogue, in order. Each row has the
// index, the column, and 1 if that does not make a plain key.
func (t *Table) AddUnique(rows [][]string) {
	for len(rows) > 0 {
		index := rows[0][0]
		var key []string
		plain := true
		for len(rows) > 0 && rows[0][0] == index {
			key = append(key, rows[0][1])
			plain = plain && rows[0][2] != "1"
			rows = rows[1:]
		}
		if plain {
			t.Unique = append(t.Unique, key)
		} else {
			t.OtherUnique = true
		}
	}
}

// AddParents takes the columns of foreign keys from a catalogue, in order. Each row has the
// constraint, the other table's Quoted, the column, and the one that it refers to.
func (t *Table) AddParents(rows [][]string) {
	for i, row := range rows {
		if i == 0 || row[0] != rows[i-1][0] {
			t.Parents = append(t.Parents, ForeignKey{Table: row[1]})
		}
		key := &t.Parents[len(t.Parents)-1]
		key.Columns = append(key.Columns, row[2])
		key.References = append(key.References, row[3])
	}
}
