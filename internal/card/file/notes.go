package file

import (
	"os"
	"sync"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/work"
)

// notes holds the outputs of an open map that keep a note, by the card or call that has each.
type notes struct {
	mu     sync.Mutex
	byCard map[card.Card]*ledger.Writer
}

func notesOf(env *card.Env) *notes {
	return card.Shared(env, func() *notes { return &notes{byCard: map[card.Card]*ledger.Writer{}} })
}

// add reports false if the map writes that file already, perhaps under another name.
func (n *notes) add(c card.Card, noted *ledger.Writer) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for other, theirs := range n.byCard {
		if other != c && noted.Same(theirs) {
			return false
		}
	}
	n.byCard[c] = noted
	noted.Among(n.has)
	return true
}

// has reports whether the map writes the same file as an output.
func (n *notes) has(output *ledger.Writer) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, noted := range n.byCard {
		if noted.Same(output) {
			return true
		}
	}
	return false
}

// find returns the output that appends to a path with this key, or nil.
func (n *notes) find(key string) *ledger.Writer {
	n.mu.Lock()
	defer n.mu.Unlock()
	for c, noted := range n.byCard {
		if _, isPut := c.(*call); isPut && noted.Key() == key {
			return noted
		}
	}
	return nil
}

// noteAppended returns the output that keeps each message in a file once, or nil if there can be none.
func noteAppended(env *card.Env, c card.Card, path string, envelopes wrap.Maker) *ledger.Writer {
	info, err := os.Stat(path)
	if !env.Live() || err == nil && !info.Mode().IsRegular() || checkWritable(path) != nil {
		return nil
	}
	noted := ledger.New(path, ledger.Options{Envelopes: envelopes, Warn: env.Warn})
	if noted.Usable() != nil {
		env.WarnOnce(ledger.NoNote(path))
		return nil
	}
	if !notesOf(env).add(c, noted) {
		return nil
	}
	return noted
}

// keeper makes a card.Keeper and an io.Closer of what may have a note.
type keeper struct{ noted *ledger.Writer }

func (k *keeper) Resumer() work.Resumer {
	if k.noted == nil {
		return nil
	}
	return k.noted
}

func (k *keeper) Close() error {
	if k.noted == nil {
		return nil
	}
	return k.noted.Close()
}
