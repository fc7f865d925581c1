// Package textfile reads the text files that users write, however their
// editor saved them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// MaxSize is the largest file that is read, in bytes.
const MaxSize = 4 << 20

// Read returns the text of a file as Decode does, with the errors of ReadBytes.
func Read(path string) (string, error) {
	data, err := ReadBytes(path)
	return Decode(data), err
}

// ReadBytes returns a file as it is, up to MaxSize. Its errors name the file
// and carry no fault kind; a missing file is fs.ErrNotExist.
func ReadBytes(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Pipes and devices have no size to ask for, so the read itself is bounded.
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxSize>>20)
	}
	return data, nil
}

// UnderHome expands a leading ~/, which no shell does inside quotes or after an @.
func UnderHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode returns data as UTF-8 with LF line ends, and without a byte order
// mark or a closing Ctrl-Z. It reads UTF-8, UTF-16 with or without a mark and
// UTF-32 with one. Anything else is taken for Windows-1252.
func Decode(data []byte) string {
	if from := encodingOf(data); from != nil {
		// These decoders replace what they cannot read, and never fail.
		data, _ = from.NewDecoder().Bytes(data)
	}
	text := strings.TrimLeft(string(data), "\ufeff")
	return lineEnds.Replace(strings.TrimRight(text, "\x1a"))
}

// encodingOf returns nil for valid UTF-8.
func encodingOf(data []byte) encoding.Encoding {
	marked := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	even, odd := countZeros(data)
	switch {
	case marked("\xff\xfe\x00\x00"), marked("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case marked("\xff\xfe"), marked("\xfe\xff"):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case marked("\xef\xbb\xbf"):
		return unicode.UTF8BOM
	// Settings are largely ASCII, whose high bytes in UTF-16 are zero.
	case len(data)%2 == 0 && odd > even && odd > len(data)/8:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data)%2 == 0 && even > odd && even > len(data)/8:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case utf8.Valid(data):
		return nil
	}
	return charmap.Windows1252
}

func countZeros(data []byte) (even, odd int) {
	for i, b := range data {
		switch {
		case b != 0:
		case i%2 == 0:
			even++
		default:
			odd++
		}
	}
	return even, odd
}
