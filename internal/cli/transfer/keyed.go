package transfer

import (
	"bytes"
	"strings"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/fault"
)

// keyedLines takes each line's key from before its first separator.
type keyedLines struct {
	write.MessageReader
	separator []byte
}

// splitKeys applies --key-separator, in which \t stands for a tab, since a shell makes that hard to type.
func splitKeys(lines write.MessageReader, separator string) write.MessageReader {
	if separator == "" {
		return lines
	}
	return keyedLines{lines, []byte(strings.ReplaceAll(separator, `\t`, "\t"))}
}

func (k keyedLines) Read(m *header.Message) error {
	if err := k.MessageReader.Read(m); err != nil {
		return err
	}
	var found bool
	m.Key, m.Value, found = bytes.Cut(m.Value, k.separator)
	if !found {
		// Without its key the message would go to another partition than its fellows.
		return fault.Hint(fault.New(fault.BadInput, "%s has no %q between a key and a value", k.Position(), k.separator),
			"check --key-separator, or start the line with the separator for no key")
	}
	if len(m.Key) == 0 {
		m.Key = nil
	}
	return nil
}
