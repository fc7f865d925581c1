package transfer

import (
	"bytes"

	"kafka-adapter/header"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/schema"
)

// screen shows messages on a terminal: each on its own line, and with nothing
// in it that the terminal would obey.
type screen struct {
	con    *console.Console
	json   *header.Writer // nil when only payloads are shown
	line   bytes.Buffer
	hinted bool
}

func newScreen(con *console.Console, o header.Options) *screen {
	s := &screen{con: con}
	if o.Format == header.JSON || isFramed(o) {
		s.json = header.NewWriter(&s.line, header.Options{Format: header.JSON, Nested: o.Nested})
	}
	return s
}

func (s *screen) Write(m *header.Message) error {
	if !s.hinted && schema.HasPrefix(m.Value) {
		s.hinted = true
		s.con.Warn("a value is not text: " + schema.PrefixHint)
	}
	text := m.Value
	if s.json != nil {
		s.line.Reset()
		if err := s.json.Write(m); err != nil {
			return err
		}
		_ = s.json.Flush() // a buffer takes every write
		text = s.line.Bytes()
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return s.con.Printf("%s\n", console.PrintableLines(string(bytes.TrimSuffix(text, []byte("\n")))))
}

func (s *screen) Flush() error { return nil }
