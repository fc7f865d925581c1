package commands

// A properties file is often shared with an application that reads the same topics. A look-up
// table that started where that application does would lack rows, and nothing would show it.

func (d *draft) readsWholeTable() bool { return d.table && !d.commitGiven() }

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
