package textfile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"kafka-adapter/internal/config/textfile"
)

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	const want = "group.id=Köln €\nacks=all\n"
	for name, saved := range map[string]encoding.Encoding{
		"UTF-8":             unicode.UTF8,
		"UTF-8, marked":     unicode.UTF8BOM,
		"UTF-16 LE, marked": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE, marked": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-32 LE, marked": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"UTF-32 BE, marked": utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
			data, err := saved.NewEncoder().String(strings.ReplaceAll(want, "\n", end))
			if err != nil {
				t.Fatal(err)
			}
			if got := textfile.Decode([]byte(data)); got != want {
				t.Errorf("%s with %q: got %q", name, end, got)
			}
		}
	}
}

func TestNoEncodingIsGuessed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.map.yaml")
	for saved, want := range map[encoding.Encoding]string{
		charmap.Windows1250: "line 2 is not UTF-8",
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM): "line 1 is not UTF-8",
		unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM):    "line 1 is not UTF-8",
	} {
		data, err := saved.NewEncoder().Bytes([]byte("resources:\r\n  password: Łódź\r\n"))
		if err = errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
			t.Fatal(err)
		}
		if text, err := textfile.Read(path); err == nil || !strings.Contains(err.Error(), path+": "+want) {
			t.Errorf("%v: got %q, %v", saved, text, err)
		}
	}
}

func TestDamagedUTF16IsRefused(t *testing.T) {
	for name, data := range map[string]string{
		"half a pair":      "\xff\xfea\x00\n\x00\x00\xd8b\x00",
		"half a character": "\xff\xfea\x00\n\x00b",
	} {
		err := textfile.Check(textfile.Decode([]byte(data)))
		if err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestReadHoldsTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "client.properties")
	if _, err := textfile.Read(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	for _, size := range []int{textfile.MaxSize, textfile.MaxSize + 1} {
		if err := os.WriteFile(path, []byte(strings.Repeat("a", size)), 0o600); err != nil {
			t.Fatal(err)
		}
		text, err := textfile.Read(path)
		if size == textfile.MaxSize && (err != nil || len(text) != size) {
			t.Errorf("at the limit: %d bytes, %v", len(text), err)
		}
		if size > textfile.MaxSize && (err == nil || !strings.Contains(err.Error(), "4 MiB")) {
			t.Errorf("past the limit: %v", err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"", "a\r\nb", "\xff\xfea\x00\x00\xd8", "\xef\xbb\xbf\xff", "\x81\xe4"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text := textfile.Decode(data); textfile.Check(text) == nil && !utf8.ValidString(text) || strings.Contains(text, "\r") {
			t.Errorf("%q gave %q", data, text)
		}
	})
}
