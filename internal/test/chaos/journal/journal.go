// Package journal records what each PUT said of its messages, in a file that
// stays true when its writer is killed at any moment.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"kafka-adapter/internal/test/chaos/message"
)

// lineSize divides a page. The kernel looks for a SIGKILL only between the
// pages of a write, so a line is there whole or not at all.
const lineSize = 128

const lineFormat = "v1 first=%d stored=%d not-stored=%d unknown=%d"

// Put is one PUT of consecutive ids, with the outcomes that it reported.
type Put struct {
	First                      message.ID
	Stored, NotStored, Unknown int64
}

// Count returns the number of its messages.
func (p Put) Count() int64 { return p.Stored + p.NotStored + p.Unknown }

// End returns the id after its last.
func (p Put) End() message.ID { return p.First + message.ID(p.Count()) }

// Sum adds up the outcomes of puts.
func Sum(puts []Put) (sum Put) {
	for _, p := range puts {
		sum.Stored += p.Stored
		sum.NotStored += p.NotStored
		sum.Unknown += p.Unknown
	}
	return sum
}

// Append notes a PUT. Note it as unknown before sending, and again with its outcomes.
func Append(path string, p Put) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%-*s\n", lineSize-1, fmt.Sprintf(lineFormat, p.First, p.Stored, p.NotStored, p.Unknown))
	return errors.Join(err, file.Close())
}

// Read returns the last word on each PUT, oldest first.
func Read(path string) (puts []Put, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range bytes.Lines(text) {
		var p Put
		if _, err := fmt.Sscanf(string(line), lineFormat, &p.First, &p.Stored, &p.NotStored, &p.Unknown); err != nil {
			return nil, fmt.Errorf("%s: %q: %w", path, line, err)
		}
		if last := len(puts) - 1; last >= 0 && puts[last].First == p.First {
			puts = puts[:last]
		}
		puts = append(puts, p)
	}
	return puts, nil
}
