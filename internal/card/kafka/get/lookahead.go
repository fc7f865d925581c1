package get

import (
	"runtime"
	"slices"
	"sync"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/fetch"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/work"
)

const (
	// lookaheadStart is how many messages are converted in their turn first. They fetch the schema, and a short GET ends among them.
	lookaheadStart = 256
	// A block ends at blockMessages or blockBytes, and its conversion at blockJSON.
	blockMessages = 512
	blockBytes    = 64 << 10
	blockJSON     = 512 << 10
	// worthAGoroutine is the size from which a block is converted ahead.
	worthAGoroutine = 2 << 10
	blocksPerCore   = 4
	mostBlocks      = 16
)

// lookahead reads on in a chunk, so that all cores can convert the messages that come next. It gives the messages,
// positions and error just as the chunk would. A message that was not converted ahead, such as a bad one, is
// converted in its turn, so nothing but speed depends on how far the lookahead has got.
type lookahead struct {
	decoder *schema.Decoder
	depth   int // of blocks
	passed  int // up to lookaheadStart

	blocks []*block // the oldest first
	taken  int      // of the oldest block's entries
	spare  []*block
	// large follows the blocks, if hasLarge is set. It is not copied, so the chunk is read no further until its turn is over.
	large    header.Message
	hasLarge bool

	// current is the latest message of next. It is nil if the chunk has been read no further than that.
	current *entry
}

// block is a run of messages that one goroutine converts.
type block struct {
	entries    []entry
	copier     work.Copier
	forerunner *schema.Forerunner
	text       []byte // holds the entries' JSON
	converting sync.WaitGroup
}

type entry struct {
	stored    header.Message
	after     work.Position
	json      header.Message
	converted bool
}

// newLookahead returns nil if nothing would be gained.
func newLookahead(decoder *schema.Decoder) *lookahead {
	cores := runtime.GOMAXPROCS(0)
	if decoder == nil || cores == 1 {
		return nil
	}
	return &lookahead{decoder: decoder, depth: min(blocksPerCore*cores, mostBlocks)}
}

// next is chunk.Next.
func (a *lookahead) next(chunk *fetch.Chunk, m *header.Message) bool {
	if a.passed < lookaheadStart {
		a.passed++
		return chunk.Next(m)
	}
	if a.current == nil || a.taken == len(a.blocks[0].entries) {
		a.nextBlock(chunk)
	}
	if len(a.blocks) == 0 {
		found := a.hasLarge
		*m = a.large
		a.forget()
		return found
	}
	a.current = &a.blocks[0].entries[a.taken]
	a.taken++
	*m = a.current.stored
	return true
}

// nextBlock lets go of the block that was used up, starts more, and waits for the oldest.
func (a *lookahead) nextBlock(chunk *fetch.Chunk) {
	if a.current != nil {
		a.spare = append(a.spare, a.blocks[0])
		a.blocks = slices.Delete(a.blocks, 0, 1)
	}
	a.taken = 0
	for len(a.blocks) < a.depth && !a.hasLarge {
		b := a.emptyBlock()
		size := a.fill(b, chunk)
		if len(b.entries) == 0 {
			a.spare = append(a.spare, b)
			break
		}
		if size >= worthAGoroutine {
			b.converting.Go(b.convert)
		}
		a.blocks = append(a.blocks, b)
	}
	if len(a.blocks) > 0 {
		a.blocks[0].converting.Wait()
	}
}

func (a *lookahead) emptyBlock() *block {
	if len(a.spare) == 0 {
		return &block{
			entries:    make([]entry, 0, blockMessages),
			copier:     work.Copier{BlockSize: 2 * blockBytes},
			forerunner: a.decoder.Forerunner(),
			text:       make([]byte, 0, 4*blockBytes),
		}
	}
	b := a.spare[len(a.spare)-1]
	a.spare = a.spare[:len(a.spare)-1]
	b.entries = b.entries[:0]
	b.copier.Reset()
	return b
}

// fill copies the chunk's next messages into b, and returns their size.
func (a *lookahead) fill(b *block, chunk *fetch.Chunk) (size int) {
	m := &a.large
	for len(b.entries) < blockMessages && size < blockBytes && chunk.Next(m) {
		// A header takes memory even if it has no bytes.
		const fieldSize = 48
		own := m.Size() + fieldSize*len(m.Headers)
		if own > blockBytes {
			a.hasLarge = true
			break
		}
		size += own
		b.entries = b.entries[:len(b.entries)+1]
		e := &b.entries[len(b.entries)-1]
		b.copier.Copy(&e.stored, m)
		e.after = chunk.Position()
		e.converted = false
	}
	return size
}

// convert stops at the first message that fails, since the GET will probably end there.
func (b *block) convert() {
	text := b.text[:0]
	for i := 0; i < len(b.entries) && len(text) < blockJSON; i++ {
		e := &b.entries[i]
		e.json = e.stored
		text, e.converted = b.forerunner.Convert(text, &e.json)
		if !e.converted {
			break
		}
	}
	b.text = text
}

// isAhead reports whether the chunk has been read past the latest message of next. A nil lookahead never is.
func (a *lookahead) isAhead() bool { return a != nil && a.current != nil }

// forget drops what was read ahead. Blocks that are still being converted have their own memory, and are left to finish.
func (a *lookahead) forget() {
	if a == nil {
		return
	}
	clear(a.blocks)
	a.blocks = a.blocks[:0]
	a.current = nil
	a.large = header.Message{}
	a.hasLarge = false
}
