package sqldb

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// maxSpellings bounds how many names of fields a plan remembers.
const maxSpellings = 4096

// plan is a target as the catalogue once described it. Rows that were made with it stay
// good when the table changes, since each names its plan.
//
// A row starts with a head: the plan's number in 4 bytes, the Op, and a bit for each column
// that it gives. The cells of those columns follow in the table's order.
type plan struct {
	number      uint32
	fingerprint string
	zone        *time.Location
	columns     []*Column
	statement   *Statement // or else a table
	table       *Table
	match       []int

	positions atomic.Pointer[map[string]int] // of the columns, by the names that fields have had
}

const opOffset = 4

// register numbers a plan, or returns the equal one that has a number.
func (db *DB) register(p *plan) *plan {
	db.mu.Lock()
	defer db.mu.Unlock()
	for _, known := range db.plans {
		if known.fingerprint == p.fingerprint {
			return known
		}
	}
	p.number = uint32(len(db.plans))
	p.positions.Store(&map[string]int{})
	db.plans = append(db.plans, p)
	return p
}

func (p *plan) headLength() int {
	if p.statement != nil {
		return opOffset + 1
	}
	return opOffset + 1 + (len(p.columns)+7)/8
}

func (p *plan) appendRow(dst []byte, op Op, object record.Value) ([]byte, error) {
	dst = binary.BigEndian.AppendUint32(dst, p.number)
	if p.statement != nil {
		return appendArguments(append(dst, byte(Execute)), p.columns, object, p.zone)
	}
	fields := object.Fields()
	var room [64]*record.Field
	given := slices.Grow(room[:0], len(p.columns))[:len(p.columns)]
	if err := p.assign(given, fields, op); err != nil {
		return nil, fault.Default(fault.BadOutput, err)
	}
	dst = append(dst, byte(op))
	mask := len(dst)
	dst = append(dst, make([]byte, (len(given)+7)/8)...)
	for i, field := range given {
		if field == nil {
			continue
		}
		column := p.columns[i]
		dst[mask+i/8] |= 1 << (i % 8)
		start := len(dst)
		var err error
		dst, err = appendCell(dst, column, field.Value, p.zone)
		if err == nil && op != Insert && Type(dst[start]) == Null && slices.Contains(p.match, i) {
			err = fmt.Errorf("the %s finds its row by it, so it cannot be nil", op)
		}
		if err != nil {
			return nil, fault.New(fault.BadOutput, "column %s of %s, which is %s: %w",
				column.Name, p.table.Name, cmp.Or(column.Declared, "of any type"), err)
		}
	}
	return dst, nil
}

// assign puts each field at its column's position. A delete takes only those that find its row.
func (p *plan) assign(given []*record.Field, fields []record.Field, op Op) error {
	for f := range fields {
		field := &fields[f]
		i, err := p.position(field.Name, f)
		switch {
		case op == Delete && (err != nil || !slices.Contains(p.match, i)):
			continue
		case err != nil:
			return err
		case given[i] != nil:
			return fmt.Errorf("the fields %q and %q both give column %s of %s", given[i].Name, field.Name, p.columns[i].Name, p.table.Name)
		case p.columns[i].Generated:
			err := fmt.Errorf("the database computes column %s of %s", p.columns[i].Name, p.table.Name)
			return fault.Hint(err, "leave the field out")
		}
		given[i] = field
	}
	if op == Insert {
		return nil
	}
	if len(p.match) == 0 {
		return fault.Refuse("table "+p.table.Name+" has no primary key", "name the columns that find a row under match")
	}
	for _, i := range p.match {
		if given[i] == nil {
			return fmt.Errorf("no field gives column %s, by which the %s finds its row of %s", p.columns[i].Name, op, p.table.Name)
		}
	}
	return nil
}

// position finds a field's column, which is often at the field's own position.
func (p *plan) position(name string, likely int) (int, error) {
	if likely < len(p.columns) && p.columns[likely].Name == name {
		return likely, nil
	}
	known := *p.positions.Load()
	if i, ok := known[name]; ok {
		return i, nil
	}
	i, err := p.table.position(name)
	if err == nil && len(known) < maxSpellings {
		more := maps.Clone(known)
		more[strings.Clone(name)] = i
		p.positions.Store(&more)
	}
	return i, err
}
