package burst

import (
	"fmt"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/state"
)

// markState returns the point in the unit's changes that undoState goes back to.
func (b *Burst) markState() state.Mark {
	if b.changes == nil {
		return state.Mark{}
	}
	return b.changes.Mark()
}

func (b *Burst) undoState(mark state.Mark) {
	if b.changes != nil {
		b.changes.Undo(mark)
	}
}

func (b *Burst) confirmState(mark state.Mark) {
	if b.changes != nil {
		b.changes.Confirm(mark)
	}
}

// dropDuplicates takes what unique has seen out of input 1's value. It reports whether anything is left.
func (b *Burst) dropDuplicates() (left bool, err error) {
	given := b.State.Vars[0]
	if !b.first.Listed() {
		duplicate, err := b.isDuplicate(given)
		if duplicate {
			b.auditor.duplicate(0)
		}
		return !duplicate, card.About(b.first, err)
	}
	fresh := b.State.Arena.Values(len(given.Items()))[:0]
	for i, item := range given.Items() {
		duplicate, err := b.isDuplicate(item)
		if err != nil {
			return false, card.About(b.first, fmt.Errorf("item %d: %w", i+1, err))
		}
		if duplicate {
			b.auditor.duplicate(i)
		} else {
			fresh = append(fresh, item)
		}
	}
	b.State.Vars[0] = record.NewList(fresh)
	return len(fresh) > 0, nil
}

func (b *Burst) isDuplicate(message record.Value) (duplicate bool, err error) {
	b.State.Vars[0] = message
	id, err := b.uniqueID()
	if err == nil {
		duplicate, err = b.changes.Duplicate(id, b.first.Unique.For)
	}
	if err != nil {
		return false, fmt.Errorf("unique: by: %w", fault.Default(fault.BadInput, err))
	}
	if duplicate {
		b.Duplicates++
	}
	return duplicate, nil
}

func (b *Burst) uniqueID() (string, error) {
	id, err := b.first.Unique.By.Eval(&b.State)
	switch {
	case err != nil:
		return "", err
	case id.IsNil():
		return "", fault.New(fault.BadInput, "it gives nil, so there is no id to tell a duplicate by")
	}
	return rules.StateKey(id)
}
