package sqldb

import (
	"hash/maphash"
)

// minBulk is the fewest rows for which one statement is quicker than a statement each.
const minBulk = 8

// plainRuns cuts rows where their shape changes.
func plainRuns(shapes []*Shape, rows []Row) []Run {
	var runs []Run
	start := 0
	for i := range rows {
		if i+1 == len(rows) || shapes[i+1] != shapes[i] {
			runs = append(runs, Run{Shape: shapes[i], Rows: rows[start : i+1]})
			start = i + 1
		}
	}
	return runs
}

// bulkRuns regroups rows, with Bulk set wherever it changes nothing but the speed.
func bulkRuns(shapes []*Shape, rows []Row) []Run {
	var runs []Run
	for _, run := range regroup(shapes, rows) {
		switch {
		case len(run.Rows) < minBulk || !run.allowsBulk():
			runs = append(runs, run)
		case run.Op == Insert || run.Op == Delete:
			run.Bulk = true
			runs = append(runs, run)
		default:
			runs = appendDistinct(runs, run)
		}
	}
	return runs
}

// appendDistinct cuts a run before each key that it repeats. Keys that only the database
// takes for equal make it refuse the run, which is then halved like any other.
func appendDistinct(runs []Run, run Run) []Run {
	seed := maphash.MakeSeed()
	last := make(map[uint64]int, len(run.Rows))
	var cells []Cell
	var key []byte
	start := 0
	cut := func(end int) {
		runs = append(runs, Run{run.Shape, run.Rows[start:end], end-start >= minBulk})
		start = end
	}
	for i, row := range run.Rows {
		cells = row.Cells(cells[:0])
		key = appendKey(key[:0], cells, run.Match)
		hash := maphash.Bytes(seed, key)
		if before, seen := last[hash]; seen && before >= start {
			cut(i)
		}
		last[hash] = i
	}
	cut(len(run.Rows))
	return runs
}
