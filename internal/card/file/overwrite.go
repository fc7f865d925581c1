package file

import (
	"bytes"
	"hash/maphash"
	"os"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
)

// An overwriteGuard keeps a run from replacing a file that may hold the only copy of what
// an earlier run consumed. It serves one burst at a time.
type overwriteGuard struct {
	// active is false in a watch, and where files may be replaced.
	active bool
	// own holds a hash of each path that this run's PUTs have written. It is nil in a
	// run without end, which could not remember them all and is a watch in all but name.
	own  map[uint64]struct{}
	seed maphash.Seed
}

func checkOverwrite(fields yamlfile.Fields) {
	if fields.Get("overwrite").Bool(false) && (fields.Get("append").Bool(false) || fields.Get("roll").Present()) {
		fields.Get("overwrite").Fail("overwrite contradicts append and roll, which replace no file")
	}
}

func guardOf(env *card.Env) *overwriteGuard {
	return card.Shared(env, func() *overwriteGuard {
		consumes := env.Deck.Any(func(t card.Traits) bool { return t.Consumes })
		g := &overwriteGuard{active: env.Live() && !env.Watch && !env.Overwrite && consumes, seed: maphash.MakeSeed()}
		if g.active && !env.Deck.First().Endless {
			g.own = map[uint64]struct{}{}
		}
		return g
	})
}

// checkCard refuses to replace a card's file that holds records.
func (g *overwriteGuard) checkCard(out *output) error {
	if !g.active || out.appends || out.rolls() || out.overwrites {
		return nil
	}
	// A run that had no record may have left a byte order mark.
	blank, _ := wrap.For(out.spec.Codec, format.File{}).New().Append(nil, nil)
	if holdsOther(out.path, blank) && holdsOther(out.path, gz.Append(nil, blank)) {
		return notEmpty(out.path, "move it away, or keep it with append: true or roll: on the card; if it has been dealt with, use overwrite: true or run --overwrite")
	}
	return nil
}

// checkPut refuses to replace a file that this run did not write. A message that is
// delivered again may write the same data, since that loses nothing.
func (g *overwriteGuard) checkPut(template *pathTemplate, path string, data []byte) error {
	if g.own == nil || template.overwrites {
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
