package header

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/jsonscan"
)

const (
	// maxJSONLine leaves room for the largest message in base64.
	maxJSONLine = 2 * MaxMessageSize

	aString = "a string in double quotes"
)

// jsonReader reads message objects. They are normally one to a line, but may
// be spread over lines or be the items of an array, as jq and editors leave them.
// Its Store holds everything decoded for one message.
type jsonReader struct {
	jsonscan.Scanner
	lines   *lineReader
	inArray bool
	// capturing is set while source text is being copied to Store, from Text[captured:].
	capturing bool
	captured  int
}

// badJSON is a fault in the text; the Reader adds its place.
type badJSON string

func (e badJSON) Error() string { return string(e) }

func (j *jsonReader) fail(format string, args ...any) { j.Fail(badJSON(fmt.Sprintf(format, args...))) }

func (j *jsonReader) failShape(format string, args ...any) {
	j.Fail(fault.Hint(badJSON(fmt.Sprintf(format, args...)), "%s", shapeHint))
}

// syntaxError words the scanner's error. It is nil if the text is not at fault.
func (j *jsonReader) syntaxError() error {
	want, expected := errors.AsType[jsonscan.Expected](j.Err)
	found, _ := utf8.DecodeRuneInString(j.Rest)
	switch _, own := errors.AsType[badJSON](j.Err); {
	case own:
		return j.Err
	case expected && j.Rest == "":
		return fmt.Errorf("the input ends where %s should be", string(want))
	case expected:
		return fmt.Errorf("found %q where %s should be", found, string(want))
	case errors.Is(j.Err, jsonscan.ErrUnclosed):
		return errors.New("a string is not closed on its line")
	case errors.Is(j.Err, jsonscan.ErrControl):
		return fmt.Errorf("a string holds the control character %q, which must be escaped", found)
	case errors.Is(j.Err, jsonscan.ErrEscape):
		return fault.Hint(j.Err, `write a backslash as \\`)
	case errors.Is(j.Err, jsonscan.ErrSurrogate):
		return fmt.Errorf("%s is half of a surrogate pair, which UTF-8 cannot hold", j.Rest[:jsonscan.UnitSize])
	case errors.Is(j.Err, jsonscan.ErrNotUTF8):
		return fault.Hint(j.Err, "save the input as UTF-8; binary data goes in key_base64 or value_base64")
	}
	return nil
}

// NextLine feeds the scanner.
func (j *jsonReader) NextLine() (string, error) {
	if j.capturing {
		j.Store = append(j.Store, j.Text[j.captured:]...)
		j.captured = 0
	}
	if len(j.Store) > maxJSONLine {
		return "", badJSON("the message is over the limit of " + limitText)
	}
	line, err := j.lines.next(maxJSONLine)
	return jsonscan.View(line), err
}

// text takes a string and returns it decoded.
func (j *jsonReader) text() []byte {
	size := len(j.String(aString))
	return j.stored(len(j.Store) - size)
}

// name takes a member's name and its colon.
func (j *jsonReader) name() []byte {
	name := j.text()
	j.Expect(':', "a colon")
	return name
}

// source takes any value and returns its text. A value that spans lines was
// laid out for reading, and is compacted.
func (j *jsonReader) source() []byte {
	j.Peek()
	start, line := len(j.Store), j.lines.number
	j.capturing, j.captured = true, j.At
	j.skipValue(0)
	j.capturing = false
	if j.Err != nil {
		return nil
	}
	j.Store = append(j.Store, j.Text[j.captured:j.At]...)
	if j.lines.number != line {
		var compact bytes.Buffer
		j.Err = json.Compact(&compact, j.Store[start:])
		j.Store = append(j.Store[:start], compact.Bytes()...)
	}
	return j.stored(start)
}

// stored returns what was added to Store from start on. It is never nil.
func (j *jsonReader) stored(start int) []byte {
	if start == len(j.Store) {
		return []byte{}
	}
	return j.Store[start:len(j.Store):len(j.Store)]
}

func (j *jsonReader) skipValue(depth int) {
	switch c := j.Peek(); {
	case c == '"':
		j.skipText()
	case (c == '{' || c == '[') && depth >= jsonscan.MaxDepth:
		j.fail("the value is nested deeper than the limit of %d", jsonscan.MaxDepth)
	case j.Accept('{'):
		for first := true; j.More(first, '}'); first = false {
			j.skipText()
			j.Expect(':', "a colon")
			j.skipValue(depth + 1)
		}
	case j.Accept('['):
		for first := true; j.More(first, ']'); first = false {
			j.skipValue(depth + 1)
		}
	case c == '-' || '0' <= c && c <= '9':
		var whole bool
		if j.At, whole = jsonscan.NumberEnd(j.Text, j.At); !whole {
			j.fail("a number lacks a digit")
		}
	case !j.Word("true") && !j.Word("false") && !j.Word("null"):
		j.Fail(jsonscan.Expected("a value"))
	}
}

// skipText checks a string and keeps nothing of it.
func (j *jsonReader) skipText() {
	size := len(j.String(aString))
	j.Store = j.Store[:len(j.Store)-size]
}
