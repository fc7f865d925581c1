package work

import (
	"bufio"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"kafka-adapter/internal/fault"
)

const (
	// SpoolMemory is how much pending output a unit keeps before it goes to disk.
	SpoolMemory = 4 << 20
	// spillSize is how much it gathers from then on, which stays in the processor's cache.
	spillSize = 256 << 10
	// firstSpool takes a small message without growing.
	firstSpool = 128
	// Units with more than smallSpool share sharedSpoolMemory, and go to disk when that is used up.
	smallSpool        = 64 << 10
	sharedSpoolMemory = 16 << 20
)

// sharedSpoolUse is the sum of what the spools have charged.
var sharedSpoolUse atomic.Int64

var native = binary.NativeEndian

// spool holds a unit's records: a length, a queue's index with the bit for Record.More, and a body.
// The older ones are in a file that does not outlive the process.
type spool struct {
	memory  []byte
	file    *os.File
	onDisk  int64
	charged int // to sharedSpoolUse
}

const recordPrefix = 8

func (s *spool) size() int64 { return s.onDisk + int64(len(s.memory)) }

// begin starts a record, and returns where. Append its body to memory, then call end.
func (s *spool) begin(queue int, more bool) int {
	label := uint32(queue) << 1
	if more {
		label |= 1
	}
	if s.memory == nil {
		s.memory = make([]byte, 0, firstSpool)
	}
	start := len(s.memory)
	s.memory = native.AppendUint32(native.AppendUint32(s.memory, 0), label)
	return start
}

// end finishes a record. If that fails, the record is not kept.
func (s *spool) end(start int) error {
	native.PutUint32(s.memory[start:], uint32(len(s.memory)-start))
	if len(s.memory) < smallSpool {
		return nil
	}
	crowded := s.charge(cap(s.memory)) > sharedSpoolMemory
	full := len(s.memory) >= SpoolMemory || s.onDisk > 0 && len(s.memory) >= spillSize
	if !full && !crowded {
		return nil
	}
	if err := s.spill(); err != nil {
		s.memory = s.memory[:start]
		return spoolError(err)
	}
	if crowded && cap(s.memory) > 2*smallSpool {
		s.memory = nil
		s.charge(0)
	}
	return nil
}

// charge records how much of the shared memory this spool uses, and returns how much all spools use together.
func (s *spool) charge(size int) int64 {
	if size == s.charged {
		return sharedSpoolUse.Load()
	}
	change := size - s.charged
	s.charged = size
	return sharedSpoolUse.Add(int64(change))
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "kafka-adapter-spool-*"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // Windows refuses while it is open; reset tries again
	}
	if _, err := s.file.WriteAt(s.memory, s.onDisk); err != nil {
		return err
	}
	s.onDisk += int64(len(s.memory))
	s.memory = s.memory[:0]
	return nil
}

// take moves the records of a small spool here, and gives each the index that stands at its own in queues.
func (s *spool) take(from *spool, queues []int) {
	start := len(s.memory)
	s.memory = append(s.memory, from.memory...)
	from.memory = from.memory[:0]
	for rest := s.memory[start:]; len(rest) > 0; rest = rest[native.Uint32(rest):] {
		label := native.Uint32(rest[4:])
		native.PutUint32(rest[4:], uint32(queues[label>>1])<<1|label&1)
	}
}

func (s *spool) truncate(size int64) {
	s.onDisk = min(s.onDisk, size)
	s.memory = s.memory[:size-s.onDisk]
}

// eachFrom visits the records from a byte position on. A body is valid during its visit.
func (s *spool) eachFrom(start int64, visit func(queue int, more bool, body []byte) error) error {
	if s.onDisk > start {
		if err := s.eachOnDisk(start, visit); err != nil {
			return err
		}
	}
	for rest := s.memory[max(start-s.onDisk, 0):]; len(rest) > 0; {
		size := native.Uint32(rest)
		label := native.Uint32(rest[4:])
		if err := visit(int(label>>1), label&1 != 0, rest[recordPrefix:size:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	return nil
}

func (s *spool) eachOnDisk(start int64, visit func(queue int, more bool, body []byte) error) error {
	in := bufio.NewReaderSize(io.NewSectionReader(s.file, start, s.onDisk-start), spillSize)
	var record, large []byte
	for left := s.onDisk - start; left > 0; left -= int64(len(record)) {
		prefix, err := in.Peek(recordPrefix)
		if err != nil {
			return spoolError(err)
		}
		if size := int(native.Uint32(prefix)); size <= in.Size() {
			record, err = in.Peek(size)
			_, _ = in.Discard(len(record)) // they are buffered, and stay so until the next Peek
		} else {
			large = slices.Grow(large[:0], size)
			record = large[:size]
			_, err = io.ReadFull(in, record)
		}
		if err != nil {
			return spoolError(err)
		}
		label := native.Uint32(record[4:])
		if err := visit(int(label>>1), label&1 != 0, slices.Clip(record[recordPrefix:])); err != nil {
			return err
		}
	}
	return nil
}

// reset empties the spool. It keeps a small buffer, since units are reused by the thousand.
func (s *spool) reset() {
	if s.file != nil {
		_ = s.file.Close() // its content is no longer wanted
		_ = os.Remove(s.file.Name())
	}
	if cap(s.memory) > smallSpool {
		s.memory = nil
		s.charge(0)
	}
	*s = spool{memory: s.memory[:0]}
}

func spoolError(err error) error {
	return fault.Hint(fault.New(fault.TargetDown, "cannot spool pending output: %w", err), "free some space, or point TMPDIR to a larger disk")
}
