package mapping

import (
	"bytes"
	"hash/maphash"
	"os"
	"slices"

	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
)

// An overwriteGuard keeps a run from replacing a file that may hold the only copy of what
// an earlier run consumed. A nil guard allows everything. It serves one burst at a time.
type overwriteGuard struct {
	// own holds a hash of each path that this run's PUTs have written. It is nil in a
	// run without end, which could not remember them all and is a watch in all but name.
	own  map[uint64]struct{}
	seed maphash.Seed
}

func checkOverwrite(card yamlfile.Fields) {
	if card.Get("overwrite").Bool(false) && (card.Get("append").Bool(false) || card.Get("roll").Present()) {
		card.Get("overwrite").Fail("overwrite contradicts append and roll, which replace no file")
	}
}

// overwrites reports whether the card may replace an earlier run's file.
func (out *output) overwrites() bool { return out.fields.Get("overwrite").Bool(false) }

// consumes reports whether a second run would not be given all that the first one read.
func (m *Map) consumes() bool {
	if f := m.Folder(); f != nil && (f.Delete || f.Done != "") {
		return true
	}
	return slices.ContainsFunc(m.inputs, func(in *input) bool { return in.consumer != nil && in.consumer.Commits() }) ||
		slices.ContainsFunc(m.calls, func(c *call) bool { return c.consumer != nil && c.consumer.Commits() })
}

// guardFiles checks the files whose names are known before anything is read, and returns the guard for the rest of the run.
func (m *Map) guardFiles(o RunOptions) (guard *overwriteGuard, _ error) {
	if o.Overwrite || o.DryRun || !m.consumes() {
		return guard, nil
	}
	guard = &overwriteGuard{seed: maphash.MakeSeed()}
	if !get.Endless(m.Input()) {
		guard.own = map[uint64]struct{}{}
	}
	for _, out := range m.outputs {
		if err := guard.checkCard(out); err != nil {
			return nil, about(out, err)
		}
	}
	for _, c := range m.calls {
		if c.put && c.path != nil && !c.computed() && !c.path.appends && !c.path.overwrites && holdsOther(c.path.pattern(), nil) {
			return nil, about(c, putRefusal(c.path.pattern()))
		}
	}
	return guard, nil
}

// checkCard refuses to replace a card's file that holds records.
func (g *overwriteGuard) checkCard(out *output) error {
	if g == nil || out.medium != inFile || out.appends || out.rolls() || out.overwrites() {
		return nil
	}
	// A run that had no record may have left a byte order mark.
	if holdsOther(out.path, out.codec.NewWriter().Preamble()) {
		return notEmpty(out.path, "move it away, or keep it with append: true or roll: on the card; if it has been dealt with, use overwrite: true or run --overwrite")
	}
	return nil
}

// checkPut refuses to replace a file that this run did not write. A message that is
// delivered again may write the same data, since that loses nothing.
func (g *overwriteGuard) checkPut(template *pathTemplate, path string, data []byte) error {
	if g == nil || g.own == nil || template.overwrites {
		return nil
	}
	hash := maphash.String(g.seed, path)
	if _, own := g.own[hash]; !own && holdsOther(path, data) {
		return putRefusal(path)
	}
	g.own[hash] = struct{}{}
	return nil
}

// holdsOther reports whether path is a regular file that is neither empty nor equal to data.
func holdsOther(path string, data []byte) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	if info.Size() != int64(len(data)) {
		return true
	}
	held, err := os.ReadFile(path)
	return err != nil || !bytes.Equal(held, data)
}

func putRefusal(path string) error {
	return notEmpty(path, `move it away, or keep it with "-APPEND " before the path; if it may be replaced, put "-OVERWRITE " there or use run --overwrite`)
}

func notEmpty(path, fix string) error {
	return fault.Refuse(path+" is not empty, and the map will not be given an earlier run's input again", fix)
}
