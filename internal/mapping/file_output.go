package mapping

import (
	"os"
	"slices"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// Resumers returns the file outputs that input 1's feed must settle before it reads.
func (r *Runner) Resumers() (recoverers []work.Resumer) {
	for _, noted := range r.noted {
		recoverers = append(recoverers, noted)
	}
	return recoverers
}

// addNoted reports false if the map writes that file already, under another name.
func (r *Runner) addNoted(noted *ledger.Output) bool {
	r.notedMu.Lock()
	defer r.notedMu.Unlock()
	if slices.ContainsFunc(r.noted, noted.Same) {
		return false
	}
	r.noted = append(r.noted, noted)
	return true
}

// noteAppended returns the output that keeps each message in a file once, or nil if there can be none.
func (r *Runner) noteAppended(path string, preamble func() []byte) *ledger.Output {
	if info, err := os.Stat(path); r.dryRun || err == nil && !info.Mode().IsRegular() || checkWritable(path) != nil {
		return nil
	}
	noted := ledger.New(path, ledger.Options{Preamble: preamble, Warn: r.warnAlways})
	if noted.Usable() != nil {
		r.warnOnce(ledger.NoNote(path))
		return nil
	}
	if !r.addNoted(noted) {
		return nil
	}
	return noted
}

// noteAppendingPuts covers the PUT calls whose file is known before any message is read.
func (r *Runner) noteAppendingPuts() {
	r.notedPuts = map[string]*ledger.Output{}
	for _, c := range r.calls {
		if !c.put || c.path == nil || !c.path.appends || len(c.path.literals) > 1 {
			continue
		}
		if path, err := c.path.fill(nil); err == nil && r.notedPuts[path] == nil {
			r.notedPuts[path] = r.noteAppended(path, nil)
		}
	}
}

func (r *Runner) warnAlways(text string) { r.options.Log.Warn(text) }

// origin returns the partition of the burst's messages, if they have one in common.
func (b *burst) origin() work.Partition {
	if len(b.messages) == 0 || b.inputs[0].medium != onKafka {
		return work.Partition{}
	}
	first := &b.messages[0]
	for i := 1; i < len(b.messages); i++ {
		if m := &b.messages[i]; m.Partition != first.Partition || m.Topic != first.Topic {
			return work.Partition{}
		}
	}
	return work.Partition{Topic: first.Topic, Index: first.Partition}
}

// writeRecord queues a rule's result for the file of output i.
func (b *burst) writeRecord(i int, v record.Value) error {
	out, to := b.outputs[i], &b.destinations[i]
	data, err := to.records.Append(b.value[:0], v)
	if err != nil {
		return err
	}
	if out.format.Document && !out.format.Opaque && out.medium == inFile && !to.whole && to.filled.Swap(true) {
		b.warnOnce(out.String() + ": " + out.path + " gets a document on each line, so it is not one XML document; fetch: integral lets a rule build one, and so does roll: with root:")
	}
	b.value = data
	b.tally[i].add(len(data))
	return b.unit.Write(to.file, b.origin(), data)
}

// fileWriter queues a stream for a file.
type fileWriter struct {
	burst *burst
	to    *destination
}

func (w fileWriter) Write(data []byte) (int, error) {
	if err := w.burst.unit.WritePart(w.to.file, w.burst.origin(), data); err != nil {
		return 0, err
	}
	return len(data), nil
}
