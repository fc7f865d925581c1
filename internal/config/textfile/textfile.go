// Package textfile reads the text files that users write, however their
// editor saved them.
package textfile

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// MaxSize is the largest file that is read, in bytes.
const MaxSize = 4 << 20

// Read returns the text of a file as Decode does, with the errors of ReadBytes.
// It refuses UTF-8 with a bad byte, all of which Decode would take for Windows-1252.
func Read(path string) (string, error) {
	data, err := ReadBytes(path)
	if Marked(data) == nil && guessFile(data) == Windows1252 && HoldsUTF8(data) {
		return "", fmt.Errorf("%s mixes UTF-8 with another encoding; save all of it as UTF-8", path)
	}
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
	from := Marked(data)
	if from == nil {
		from = guessFile(data)
	}
	// These decoders replace what they cannot read, and never fail.
	data, _ = cmp.Or(from.Encoding, unicode.UTF8).NewDecoder().Bytes(data)
	text := strings.TrimLeft(string(data), UTF8Mark)
	return lineEnds.Replace(strings.TrimRight(text, "\x1a"))
}
