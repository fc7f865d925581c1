package header

import (
	"bytes"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/window"
)

const (
	warnOnlyCR   = "the input has carriage returns but no line feed, so it is one message; lines must end in LF or CRLF"
	warnZeroByte = "the first line holds a zero byte; if the input is UTF-16, save it with a byte order mark or as UTF-8"
)

// lineReader splits a text into lines.
type lineReader struct {
	in      *window.Window
	started bool
	number  int64 // of the latest line, from 1
	ended   bool  // whether that line had a line feed
}

func (r *Reader) readLine(m *Message) error {
	for {
		line, err := r.lines.next(MaxMessageSize)
		r.lineAt = r.lines.number
		if err != nil {
			return err
		}
		if r.lineAt == 1 {
			r.checkFirstLine(line)
		}
		if len(line) > 0 {
			m.Value = line
			return nil
		}
	}
}

// checkFirstLine warns of files that are probably not split as their owner
// thinks. It does not guess, since HL7 and binary payloads hold such bytes.
func (r *Reader) checkFirstLine(line []byte) {
	if !r.lines.ended && bytes.IndexByte(line, '\r') >= 0 {
		r.warnings.once(warnOnlyCR)
	}
	if bytes.IndexByte(line[:min(len(line), 2)], 0) >= 0 {
		r.warnings.once(warnZeroByte)
	}
}

// next returns the next line without its ending, or io.EOF. A line that a
// failed read cut off is never returned.
func (l *lineReader) next(most int) ([]byte, error) {
	if !l.started {
		l.start()
	}
	for searched := 0; ; {
		data := l.in.Data
		if i := bytes.IndexByte(data[searched:], '\n'); i >= 0 {
			return l.take(searched+i, true, most)
		}
		searched = len(data)
		if searched > most+len("\r") {
			return l.take(searched, false, most)
		}
		if l.in.Fill(most + len("\r\n")) {
			continue
		}
		if searched == 0 || l.in.Failure() != nil {
			return nil, l.in.Err
		}
		return l.take(searched, false, most)
	}
}

func (l *lineReader) take(n int, ended bool, most int) ([]byte, error) {
	data := l.in.Data
	l.number++
	l.in.Data = l.in.Data[n:]
	l.ended = ended
	if ended {
		l.in.Data = l.in.Data[1:]
	}
	if n > 0 && data[n-1] == '\r' {
		n--
	}
	if n > most {
		return nil, fault.New(fault.BadInput, "line %d is over the limit of %d MiB", l.number, most>>20)
	}
	return data[:n:n], nil
}

// start drops a byte order mark, and converts what follows it to UTF-8.
func (l *lineReader) start() {
	l.started = true
	for textfile.MarkUndecided(l.in.Data) {
		if !l.in.Need(len(l.in.Data) + 1) {
			break
		}
	}
	if charset := textfile.Marked(l.in.Data); charset != nil {
		l.in.Data = l.in.Data[len(charset.Mark):]
		l.in.Decode(charset.Encoding)
	}
}
