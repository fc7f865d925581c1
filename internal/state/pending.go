package state

// pendingWrites holds, for each name, the latest write that is not committed. It is a hash table with linear
// probing. Unlike a map it takes the hash that a write already has, and mostly costs one cache miss for a name.
type pendingWrites struct {
	slots []pendingSlot
	count int
}

type pendingSlot struct {
	hash  uint64
	write *write
}

// mostIdleSlots is how many slots are kept once all are empty.
const mostIdleSlots = 1 << 18

// get returns nil if no write of the name is pending.
func (p *pendingWrites) get(n name) *write {
	if p.count == 0 {
		return nil
	}
	return p.slots[p.find(n)].write
}

// put makes w the latest of its name, and returns the one that was.
func (p *pendingWrites) put(w *write) (earlier *write) {
	if p.count >= len(p.slots)/2 {
		p.grow()
	}
	slot := &p.slots[p.find(w.name)]
	earlier = slot.write
	if earlier == nil {
		p.count++
	}
	*slot = pendingSlot{w.hash, w}
	return earlier
}

// remove takes w out if it is the latest of its name.
func (p *pendingWrites) remove(w *write) {
	if p.count == 0 {
		return
	}
	mask, hole := uint64(len(p.slots)-1), p.find(w.name)
	if p.slots[hole].write != w {
		return
	}
	// Those that were pushed past the hole move up.
	for i := (hole + 1) & mask; p.slots[i].write != nil; i = (i + 1) & mask {
		if (i-p.slots[i].hash)&mask >= (i-hole)&mask {
			p.slots[hole] = p.slots[i]
			hole = i
		}
	}
	p.slots[hole] = pendingSlot{}
	p.count--
	if p.count == 0 && len(p.slots) > mostIdleSlots {
		p.slots = nil
	}
}

// find returns the index of the slot that has the name, or of the empty one where it belongs.
func (p *pendingWrites) find(n name) uint64 {
	mask := uint64(len(p.slots) - 1)
	i := n.hash & mask
	for p.slots[i].write != nil && (p.slots[i].hash != n.hash || p.slots[i].write.name != n) {
		i = (i + 1) & mask
	}
	return i
}

func (p *pendingWrites) grow() {
	old := p.slots
	p.slots = make([]pendingSlot, max(2*len(old), 16))
	mask := uint64(len(p.slots) - 1)
	for _, slot := range old {
		if slot.write == nil {
			continue
		}
		i := slot.hash & mask
		for p.slots[i].write != nil {
			i = (i + 1) & mask
		}
		p.slots[i] = slot
	}
}
