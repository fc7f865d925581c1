package work

import (
	"iter"
	"maps"
	"slices"
	"sync"
)

// MaxUnits is how many units one commit can gather.
const MaxUnits = 1 << 23

// Batch is one attempt to commit some units, as its outputs see it.
type Batch struct {
	// Progress is what the commit is about to store of its inputs.
	Progress []*Progress
	// Size is the number of bytes that are pending for all outputs.
	Size int64
	// Bundled says that some units are Bundles. A refusal then blames no message, and they all come again one by one.
	Bundled bool

	units        []*Unit
	inputs       []Input
	outputs      []Output
	loads        []Load
	storedBefore int64
	divided      []*Parts
	parts        int // of all those

	refused  map[*Unit]error
	surveyed bool
	final    map[Route]bool

	mu sync.Mutex // for Stored
}

// Load is what some units hold for one route, or for one topic on it.
type Load struct {
	Route Route
	Topic string
	// Records counts them all, and Done those that an earlier attempt has published.
	Records, Done int

	output Output
}

func newBatch(units []*Unit) *Batch {
	b := &Batch{units: units}
	listed := map[Output]bool{}
	var last Route
	for _, u := range units {
		b.Size += u.Size()
		b.Bundled = b.Bundled || u.bundled
		b.storedBefore += int64(u.sent.count())
		for i := range u.queues {
			q := &u.queues[i]
			b.addLoad(q)
			// An output that has had all its records is left alone, unless it is declared.
			if q.route == last || q.count == q.doneCount && !q.declared {
				continue
			}
			last = q.route
			if !listed[q.output] {
				listed[q.output] = true
				b.outputs = append(b.outputs, q.output)
			}
		}
		for _, in := range u.inputs {
			b.addInput(in)
		}
		for _, f := range u.followers {
			if joiner, ok := f.(Joiner); ok {
				joiner.Join(b)
			}
		}
	}
	return b
}

// recentLoads is how far back addLoad looks. Most units of a commit repeat the same few queues.
const recentLoads = 8

func (b *Batch) addLoad(q *queue) {
	recent := b.loads[max(len(b.loads)-recentLoads, 0):]
	for i := range recent {
		if load := &recent[i]; load.Route == q.route && load.Topic == q.topic {
			load.Records += q.count
			load.Done += q.doneCount
			return
		}
	}
	b.loads = append(b.loads, Load{Route: q.route, Topic: q.topic, Records: q.count, Done: q.doneCount, output: q.output})
}

func (b *Batch) addInput(in Input) {
	if slices.Contains(b.inputs, in) {
		return
	}
	b.inputs = append(b.inputs, in)
	committer, offsets := in.Progress()
	i := slices.IndexFunc(b.Progress, func(p *Progress) bool { return p.Committer == committer })
	switch {
	case i >= 0:
		maps.Copy(b.Progress[i].Offsets, offsets)
	case len(offsets) > 0:
		b.Progress = append(b.Progress, &Progress{Committer: committer, Offsets: maps.Clone(offsets), Index: len(b.Progress), Writes: b.Size > 0})
	}
}

// Units returns how many units there are. Each part of a divided unit counts as one too.
func (b *Batch) Units() int { return len(b.units) + b.parts }

// at returns the unit that an index stands for, and also its Parts if the index is that of a part.
func (b *Batch) at(index int) (*Unit, *Parts) {
	for _, p := range b.divided {
		if index >= p.first && index < p.first+p.count {
			return p.unit, p
		}
	}
	return b.units[index], nil
}

// Dispensable reports whether a unit will be given up if one of its records is refused. See Unit.Dispensable.
func (b *Batch) Dispensable(unit int) bool {
	u, parts := b.at(unit)
	return parts != nil || u.Dispensable
}

// Loads lists what the units hold for an output, with the routes that they only declare. A route may come more than once.
func (b *Batch) Loads(to Output) iter.Seq[Load] {
	return func(yield func(Load) bool) {
		for _, load := range b.loads {
			if load.output == to && !yield(load) {
				return
			}
		}
	}
}

// Each visits an output's pending records, for a Tx that needs them more than once.
func (b *Batch) Each(to Output, visit func(*Record) error) error {
	return b.each(func(q *queue, r *Record) error {
		if q.output != to {
			return nil
		}
		return visit(r)
	})
}

func (b *Batch) each(visit func(*queue, *Record) error) error {
	var r Record
	for i, u := range b.units {
		r.Unit = i
		if err := u.eachPending(&r, b.byParts(i, visit)); err != nil {
			return err
		}
	}
	return nil
}

// byParts has visit see the records of a divided unit under the indexes of their parts.
func (b *Batch) byParts(unit int, visit func(*queue, *Record) error) func(*queue, *Record) error {
	at := slices.IndexFunc(b.divided, func(p *Parts) bool { return p.unit == b.units[unit] })
	if at < 0 {
		return visit
	}
	return func(q *queue, r *Record) error {
		r.Unit = unit
		if index, ok := b.divided[at].indexOf(r.Number); ok {
			r.Unit = index
		}
		return visit(q, r)
	}
}

// Refuse blames a unit for a record that can never be written as it is. If it is called twice for a unit, the first
// reason is kept.
func (b *Batch) Refuse(unit int, reason error) {
	if b.refused == nil {
		b.refused = map[*Unit]error{}
	}
	u, parts := b.at(unit)
	if parts != nil && parts.refused(unit-parts.first, reason) {
		b.refused[u] = mended{reason}
	} else if b.refused[u] == nil {
		b.refused[u] = reason
	}
}

// Surveyed says that the refusing output has looked at every unit, and will take the others.
func (b *Batch) Surveyed() { b.surveyed = true }

// Stored notes records that are stored whatever becomes of the commit, so that another
// attempt leaves them out. Any goroutine may call it, until the Tx's Publish or Abort returns.
func (b *Batch) Stored(records iter.Seq2[int, int]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for unit, number := range records {
		u, _ := b.at(unit)
		u.newlySent.add(number) // the unit's own set is being read meanwhile
	}
}

// StoredBefore counts the records that were given to Stored in earlier attempts.
func (b *Batch) StoredBefore() int64 { return b.storedBefore }

// Final notes that all of a route's records are published, although its Tx goes on to fail.
func (b *Batch) Final(r Route) {
	if b.final == nil {
		b.final = map[Route]bool{}
	}
	b.final[r] = true
}
