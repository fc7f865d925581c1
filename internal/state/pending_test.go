package state

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestPendingWritesActAsAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var pending pendingWrites
	model := map[name]*write{}
	for range 100_000 {
		n := nameOf(kind(random.IntN(2)), strconv.Itoa(random.IntN(250)))
		latest := model[n]
		if pending.get(n) != latest || pending.count != len(model) {
			t.Fatalf("%v has the wrong write, among %d of %d", n, pending.count, len(model))
		}
		pending.remove(&write{name: n}) // it is not the latest, so nothing changes
		if latest != nil && random.IntN(2) == 0 {
			pending.remove(latest)
			delete(model, n)
			continue
		}
		model[n] = &write{name: n}
		if pending.put(model[n]) != latest {
			t.Fatalf("%v hides the wrong write", n)
		}
	}
}
