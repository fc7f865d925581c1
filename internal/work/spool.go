package work

import (
	"bufio"
	"encoding/binary"
	"io"
	"os"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

// spoolMemory is how much pending output a unit keeps before it goes to disk.
const spoolMemory = 4 << 20

var native = binary.NativeEndian

// spool holds a unit's records: a length, a destination's index, and a body.
// The older ones are in a file that does not outlive the process.
type spool struct {
	memory []byte
	file   *os.File
	onDisk int64
}

const recordPrefix = 8

func (s *spool) size() int64 { return s.onDisk + int64(len(s.memory)) }

// begin starts a record, and returns where. Append its body to memory, then call end.
func (s *spool) begin(destination int) int {
	start := len(s.memory)
	s.memory = native.AppendUint32(native.AppendUint32(s.memory, 0), uint32(destination))
	return start
}

// end finishes a record. If that fails, the record is not kept.
func (s *spool) end(start int) error {
	native.PutUint32(s.memory[start:], uint32(len(s.memory)-start))
	if len(s.memory) < spoolMemory {
		return nil
	}
	if err := s.spill(); err != nil {
		s.memory = s.memory[:start]
		return spoolError(err)
	}
	return nil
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

func (s *spool) truncate(size int64) {
	s.onDisk = min(s.onDisk, size)
	s.memory = s.memory[:size-s.onDisk]
}

// eachFrom visits the records from a byte position on. A body is valid during its visit.
func (s *spool) eachFrom(start int64, visit func(destination int, body []byte) error) error {
	if s.onDisk > start {
		if err := s.eachOnDisk(start, visit); err != nil {
			return err
		}
	}
	for rest := s.memory[max(start-s.onDisk, 0):]; len(rest) > 0; {
		size := native.Uint32(rest)
		if err := visit(int(native.Uint32(rest[4:])), rest[recordPrefix:size:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	return nil
}

func (s *spool) eachOnDisk(start int64, visit func(destination int, body []byte) error) error {
	in := bufio.NewReaderSize(io.NewSectionReader(s.file, start, s.onDisk-start), 1<<20)
	var record []byte
	for left := s.onDisk - start; left > 0; left -= int64(len(record)) {
		prefix, err := in.Peek(recordPrefix)
		if err != nil {
			return spoolError(err)
		}
		size := int(native.Uint32(prefix))
		if size > cap(record) {
			record = make([]byte, size, size+size/4)
		}
		record = record[:size]
		if _, err := io.ReadFull(in, record); err != nil {
			return spoolError(err)
		}
		if err := visit(int(native.Uint32(record[4:])), record[recordPrefix:]); err != nil {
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
	if cap(s.memory) > 64<<10 {
		s.memory = nil
	}
	*s = spool{memory: s.memory[:0]}
}

func spoolError(err error) error {
	return fault.Hint(fault.New(fault.TargetDown, "cannot spool pending output: %w", err), "free some space, or point TMPDIR to a larger disk")
}

// appendMessage writes the body of a message's record. Its topic is in the destination.
func appendMessage(dst []byte, m *header.Message) []byte {
	dst = native.AppendUint32(dst, uint32(m.Partition))
	dst = native.AppendUint64(dst, uint64(m.Timestamp))
	dst = appendNullable(appendNullable(dst, m.Key), m.Value)
	for _, field := range m.Headers {
		dst = appendNullable(appendNullable(dst, field.Key), field.Value)
	}
	return dst
}

// readMessage is the reverse of appendMessage. It reuses m's list of headers.
func readMessage(body []byte, m *header.Message) {
	m.Partition, m.Timestamp = int32(native.Uint32(body)), int64(native.Uint64(body[4:]))
	m.Key, body = readNullable(body[12:])
	m.Value, body = readNullable(body)
	for m.Headers = m.Headers[:0]; len(body) > 0; {
		var field header.Field
		field.Key, body = readNullable(body)
		field.Value, body = readNullable(body)
		m.Headers = append(m.Headers, field)
	}
}

func appendNullable(dst, data []byte) []byte {
	if data == nil {
		return native.AppendUint32(dst, 0)
	}
	return append(native.AppendUint32(dst, uint32(len(data)+1)), data...)
}

func readNullable(data []byte) (value, rest []byte) {
	size := native.Uint32(data)
	if size == 0 {
		return nil, data[4:]
	}
	return data[4 : 3+size], data[3+size:]
}
