// Command omniparser cuts an interchange into values with omniparser's reader, which needs no schema, and prints
// a JSON array for each segment. The reader is told the delimiters, checks no envelope, and leaves release
// characters in the values. It is a module of its own, so that only the benchmark fetches it.
//
// Usage: omniparser FILE TERMINATOR ELEMENT COMPONENT RELEASE
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/jf-tech/omniparser/extensions/omniv21/fileformat/edi"
)

func main() {
	if err := split(os.Args[1], os.Args[2], os.Args[3], os.Args[4], os.Args[5]); err != nil {
		log.Fatal(err)
	}
}

func split(path, terminator, element, component, release string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	delimiters := &edi.FileDecl{SegDelim: terminator, ElemDelim: element, CompDelim: &component}
	if release != "" {
		delimiters.ReleaseChar = &release
	}
	edi.ReaderBufSize = 64 << 10
	reader := edi.NewNonValidatingReader(file, delimiters)
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	for {
		segment, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil {
			return err
		}
		line := out.AvailableBuffer()
		before := byte('[')
		for _, value := range segment.Elems {
			if len(value.Data) > 0 {
				line = appendQuoted(append(line, before), value.Data)
				before = ','
			}
		}
		if _, err := out.Write(append(line, "]\n"...)); err != nil {
			return err
		}
	}
}

// appendQuoted is much faster than strconv's, whose time would count against omniparser.
func appendQuoted(line, text []byte) []byte {
	line = append(line, '"')
	for _, c := range text {
		if c < ' ' || c == '"' || c == '\\' {
			line = fmt.Appendf(line, `\u%04x`, c)
		} else {
			line = append(line, c)
		}
	}
	return append(line, '"')
}
