package commands

import (
	"slices"
	"strings"
)

// A properties file is often shared with an application that reads the same topics. A look-up
// table that started where that application does would lack rows, and nothing would show it.

func (d *draft) readsWholeTable() bool { return d.table && !d.asksForStoredOffsets() }

// asksForStoredOffsets reports whether the card has an -OCS that commits, or -OCS never beside
// a group that it names itself. On its own, -OCS never only says that nothing is stored.
func (d *draft) asksForStoredOffsets() bool {
	if !d.commitGiven() {
		return false
	}
	never := func(w word) bool { return strings.EqualFold(w.text, string(CommitNever)) }
	if !slices.ContainsFunc(d.entry("-OCS").values, never) {
		return true
	}
	return d.given("-GID") && !d.entry("-GID").userDefault
}

// choosesStart reports whether a property bears on where reading starts.
func choosesStart(p property) bool {
	s := findProperty(p.key)
	return s != nil && (s.name == "-GID" || s.name == "-AOR")
}

// dropTableGroup leaves out a group that the card itself names.
func (d *draft) dropTableGroup() {
	if group := d.entry("-GID"); group != nil && d.readsWholeTable() {
		d.warn("%v has no effect, since a look-up table is read whole; with -OCS it starts at the group's offsets", group)
		d.entries[group.setting.slot] = nil
	}
}
