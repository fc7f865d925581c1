package work

import (
	"kafka-adapter/commands"
	"kafka-adapter/header"
)

// Logical decides where a logical message (-LMM) ends.
type Logical struct {
	Limits *commands.Consumer
	Count  int // of the messages in it
	size   int64
}

// Add counts m, or reports false if m would take it past -LMS. The first message always fits.
func (l *Logical) Add(m *header.Message) bool {
	size := l.size + int64(m.Size())
	if l.Count > 0 && size > l.Limits.LogicalSize {
		return false
	}
	l.Count, l.size = l.Count+1, size
	return true
}

// Full reports whether it has reached -LMC or -LMS.
func (l *Logical) Full() bool {
	return l.size >= l.Limits.LogicalSize || int64(l.Count) == l.Limits.LogicalCount
}
