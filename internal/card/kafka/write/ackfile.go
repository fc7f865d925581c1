package write

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"kafka-adapter/internal/client/produce"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// A message's tag holds, above tagAckShift, the number of its -ACKFILE in the
// delivery's ackLog, or 0 for none. The bits below are the sender's.
const (
	tagAckShift = 55
	maxAckFiles = 1<<(63-tagAckShift) - 1
)

// ackLog writes the -ACKFILE lines of one delivery.
type ackLog struct {
	files []*safefile.File
	runs  []ackRun
	line  []byte
	err   error
}

// ackRun is stored messages with consecutive offsets, which await their lines.
type ackRun struct {
	file      *safefile.File
	partition work.Partition
	offset    int64 // -1 if the broker did not say
	count     int64
}

// open returns the tag bits for a file. It runs before anything is sent, so
// that a wrong path costs no message its line.
func (a *ackLog) open(path string) (tagBits int64, err error) {
	if path == "" {
		return 0, nil
	}
	index := slices.IndexFunc(a.files, func(f *safefile.File) bool { return f.Handle().Name() == path })
	if index < 0 {
		index = len(a.files)
		if index == maxAckFiles {
			return 0, fault.New(fault.Usage, "one commit can write to at most %d files of -ACKFILE", maxAckFiles)
		}
		file, err := safefile.Append(path)
		if err != nil {
			return 0, ackError(fmt.Errorf("cannot write -ACKFILE: %w", err))
		}
		a.files = append(a.files, file)
	}
	return int64(index+1) << tagAckShift, nil
}

func (a *ackLog) add(result produce.Result) {
	if len(a.files) == 0 {
		return
	}
	var run *ackRun
	for i, tag := range result.Tags {
		number := tag >> tagAckShift
		switch {
		case number == 0:
			run = nil
		case run != nil && run.file == a.files[number-1]:
			run.count++
		default:
			a.runs = append(a.runs, ackRun{file: a.files[number-1], partition: result.Partition, offset: -1, count: 1})
			run = &a.runs[len(a.runs)-1]
			if result.Offset >= 0 {
				run.offset = result.Offset + int64(i)
			}
		}
	}
}

// write appends the lines that add has gathered. Close reports any failure.
func (a *ackLog) write() {
	for _, run := range a.runs {
		lines := a.line[:0]
		for i := range run.count {
			// A topic's name holds nothing that JSON would escape.
			lines = append(append(lines, `{"topic":"`...), run.partition.Topic...)
			lines = strconv.AppendInt(append(lines, `","partition":`...), int64(run.partition.Index), 10)
			lines = append(lines, `,"offset":`...)
			if run.offset < 0 {
				lines = append(lines, "null"...)
			} else {
				lines = strconv.AppendInt(lines, run.offset+i, 10)
			}
			lines = append(lines, "}\n"...)
		}
		_, err := run.file.Write(lines)
		a.line, a.err = lines, cmp.Or(a.err, err)
	}
	a.runs = a.runs[:0]
}

func (a *ackLog) close() error {
	err := a.err
	for _, file := range a.files {
		err = cmp.Or(err, errors.Join(file.Sync(), file.Publish()))
	}
	*a = ackLog{}
	if err == nil {
		return nil
	}
	return ackError(fmt.Errorf("%w: %w", ErrAckFile, err))
}

func ackError(err error) error {
	return fault.Hint(fault.Default(fault.TargetDown, err), "check the folder, its rights and the free space")
}
