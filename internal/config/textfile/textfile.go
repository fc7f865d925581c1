// Package textfile reads the text files that users write: UTF-8, or what a
// byte order mark says, with any kind of line end.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// MaxSize is the largest file that is read, in bytes.
const MaxSize = 4 << 20

// Read returns the text of a file as Decode does, with the errors of ReadBytes and Check.
func Read(path string) (string, error) {
	text, err := ReadUnchecked(path)
	if err != nil {
		return "", err
	}
	if err := Check(text); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// ReadUnchecked is Read for a file that other programs share, whose bytes need
// to be UTF-8 only in the parts that the caller uses.
func ReadUnchecked(path string) (string, error) {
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

// Decode returns data with LF line ends, and without a byte order mark or a closing
// Ctrl-Z. It converts what a mark calls UTF-16 or UTF-32, and leaves other bytes as they are.
func Decode(data []byte) string {
	if from := Marked(data); from != nil && from.Encoding != nil {
		// These decoders never fail, but replace what they cannot read. Check must see that damage.
		data, _ = from.Encoding.NewDecoder().Bytes(data)
		data = bytes.ReplaceAll(data, []byte(string(utf8.RuneError)), []byte{0xff})
	}
	text := string(data)
	for strings.HasPrefix(text, UTF8Mark) {
		text = text[len(UTF8Mark):]
	}
	return lineEnds.Replace(strings.TrimRight(text, "\x1a"))
}

// Check refuses what is not UTF-8 text. A NUL is valid UTF-8, but it is what UTF-16
// without a byte order mark looks like. The error quotes nothing, since the text may be secret.
func Check(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return fmt.Errorf("line %d is not UTF-8 text; save the file with the encoding UTF-8", number)
		}
	}
	return nil
}
