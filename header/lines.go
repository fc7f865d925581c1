package header

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"kafka-adapter/internal/fault"
)

const (
	byteOrderMark = "\xef\xbb\xbf"

	warnOnlyCR   = "the input has carriage returns but no line feed, so it is one message; lines must end in LF or CRLF"
	warnZeroByte = "the first line holds a zero byte; if the input is UTF-16, save it with a byte order mark or as UTF-8"
)

// wideEncodings are told by their byte order marks. UTF-32LE comes before
// UTF-16LE, whose mark it starts with.
var wideEncodings = []struct {
	mark     string
	encoding encoding.Encoding
}{
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)},
}

// lineReader splits a text into lines.
type lineReader struct {
	in      *input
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
		window := l.in.window()
		if i := bytes.IndexByte(window[searched:], '\n'); i >= 0 {
			return l.take(searched+i, true, most)
		}
		searched = len(window)
		if searched > most+len("\r") {
			return l.take(searched, false, most)
		}
		if l.in.fill(most + len("\r\n")) {
			continue
		}
		if searched == 0 || !l.in.atEOF() {
			return nil, l.in.err
		}
		return l.take(searched, false, most)
	}
}

func (l *lineReader) take(n int, ended bool, most int) ([]byte, error) {
	window := l.in.window()
	l.number++
	l.in.skip(n)
	if l.ended = ended; ended {
		l.in.skip(1)
	}
	if n > 0 && window[n-1] == '\r' {
		n--
	}
	if n > most {
		return nil, fault.New(fault.BadInput, "line %d is over the limit of %d MiB", l.number, most>>20)
	}
	return window[:n:n], nil
}

// start drops a byte order mark, and converts what follows it to UTF-8.
func (l *lineReader) start() {
	l.started = true
	for _, wide := range wideEncodings {
		if l.startsWith(wide.mark) {
			rest := l.in.source
			if l.in.err != nil {
				rest = endedReader{l.in.err}
			}
			whole := io.MultiReader(bytes.NewReader(bytes.Clone(l.in.window())), rest)
			l.in.reset(wide.encoding.NewDecoder().Reader(whole))
			return
		}
	}
	if l.startsWith(byteOrderMark) {
		l.in.skip(len(byteOrderMark))
	}
}

// startsWith waits for a byte only while those before it match.
func (l *lineReader) startsWith(mark string) bool {
	for i := range len(mark) {
		if !l.in.need(i+1) || l.in.window()[i] != mark[i] {
			return false
		}
	}
	return true
}

// endedReader stands in for a source that has already given its last word.
type endedReader struct{ err error }

func (e endedReader) Read([]byte) (int, error) { return 0, e.err }
