package state

// pendingWrites holds, for each name, the latest write that is not committed.
type pendingWrites struct {
	byKind [kinds]map[string]*write
	// large says that a map has held more than is worth keeping room for.
	large [kinds]bool
}

const mostIdleRoom = 1 << 17

// get returns nil if no write of the name is pending.
func (p *pendingWrites) get(n name) *write { return p.byKind[n.kind][n.key] }

// put makes w the latest of its name, and returns the one that was.
func (p *pendingWrites) put(w *write) (earlier *write) {
	if p.byKind[w.kind] == nil {
		p.byKind[w.kind] = map[string]*write{}
	}
	writes := p.byKind[w.kind]
	earlier = writes[w.key]
	writes[w.key] = w
	if len(writes) > mostIdleRoom {
		p.large[w.kind] = true
	}
	return earlier
}

// remove takes w out if it is the latest of its name.
func (p *pendingWrites) remove(w *write) {
	writes := p.byKind[w.kind]
	if writes[w.key] != w {
		return
	}
	delete(writes, w.key)
	if len(writes) == 0 && p.large[w.kind] { // a map never shrinks
		p.byKind[w.kind], p.large[w.kind] = nil, false
	}
}
