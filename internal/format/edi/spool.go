package edi

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/format/window"
)

// spoolMemory is how much of an interchange is held in memory.
const spoolMemory = 4 << 20

// A spool holds the segments of one interchange, so that its trailers can be checked before its sets are read.
type spool struct {
	memory []byte
	file   *os.File
	onDisk int64
}

// A frame is a segment's line, where its counted bytes begin, the size of its tag and its own size, and then its data.
const frameHead = 4 * 4

// A span is a run of segments in a spool.
type span struct{ from, to int64 }

func (s *spool) size() int64 { return s.onDisk + int64(len(s.memory)) }

func (s *spool) add(seg *segment) error {
	for _, n := range [...]int{seg.line, seg.binary, len(seg.tag), len(seg.data)} {
		s.memory = binary.NativeEndian.AppendUint32(s.memory, uint32(n))
	}
	s.memory = append(s.memory, seg.data...)
	if len(s.memory) < spoolMemory {
		return nil
	}
	return s.spill()
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		s.file, err = os.CreateTemp("", "kafka-adapter-spool-*")
		if err != nil {
			return spoolError(err)
		}
		_ = os.Remove(s.file.Name()) // Windows refuses while it is open, so reset tries again
	}
	if _, err := s.file.Write(s.memory); err != nil {
		return spoolError(err)
	}
	s.onDisk += int64(len(s.memory))
	s.memory = s.memory[:0]
	return nil
}

func spoolError(err error) error {
	return fault.Hint(fault.New(fault.SourceDown, "holding an interchange until its trailers are checked: %w", err), "make room in the folder that TMPDIR names")
}

func (s *spool) reset() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed
		_ = os.Remove(s.file.Name())
	}
	*s = spool{memory: s.memory[:0]}
}

// replay returns the segments of some spans.
func (s *spool) replay(x *syntax, spans ...span) *replay {
	var parts []io.Reader
	for _, part := range spans {
		if part.from < s.onDisk {
			parts = append(parts, io.NewSectionReader(s.file, part.from, min(part.to, s.onDisk)-part.from))
		}
		if part.to > s.onDisk {
			parts = append(parts, bytes.NewReader(s.memory[max(part.from-s.onDisk, 0):part.to-s.onDisk]))
		}
	}
	return &replay{in: window.Window{Source: io.MultiReader(parts...)}, segment: segment{syntax: x}}
}

type replay struct {
	in      window.Window
	segment segment
}

func (r *replay) next() (*segment, error) {
	number := func(i int) int { return int(binary.NativeEndian.Uint32(r.in.Data[4*i:])) }
	if !r.in.Need(frameHead) || !r.in.Need(frameHead+number(3)) {
		if err := r.in.Failure(); err != nil {
			return nil, spoolError(err)
		}
		return nil, io.EOF
	}
	seg := &r.segment
	seg.line = number(0)
	seg.binary = number(1)
	seg.data = r.in.Data[frameHead : frameHead+number(3)]
	seg.tag = jsonscan.View(seg.data[:number(2)])
	r.in.Data = r.in.Data[frameHead+len(seg.data):]
	return seg, nil
}
