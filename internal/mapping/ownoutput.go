package mapping

import (
	"fmt"

	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/fault"
)

// checkNoOutputFeedsFolder refuses a map that writes a file which input 1 would take.
func (m *Map) checkNoOutputFeedsFolder() error {
	if m.Folder() == nil {
		return nil
	}
	for _, out := range m.outputs {
		if err := m.refuseTaken(out.fileNames()...); err != nil {
			return about(out, err)
		}
	}
	for _, c := range m.calls {
		if c.put && c.path != nil {
			// A computed name that this sample misses is refused when a message gives it.
			if err := m.refuseTaken(c.path.sample()); err != nil {
				return fmt.Errorf("%s: PUT: %w", m.path, err)
			}
		}
	}
	return nil
}

// fileNames returns the card's files, or for a series some samples of their names.
func (out *output) fileNames() []string {
	switch {
	case out.rolls():
		return ledger.SampleNames(out.path)
	case out.medium == inFile:
		return []string{out.path}
	case out.producer != nil && out.producer.AckFile != "":
		return []string{out.producer.AckFile}
	}
	return nil
}

func (m *Map) refuseTaken(paths ...string) error {
	for _, path := range paths {
		if s := m.Folder(); s != nil && s.Takes(path) {
			return fault.Refuse("input 1 would take "+path+" as one of its files", "write to another folder")
		}
	}
	return nil
}
