package transfer

import (
	"fmt"
	"io"

	"kafka-adapter/header"
	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/fault"
)

const compressHint = "take .gz off the name and compress the file afterwards, or use a map, whose output files are compressed"

// packedMessages lets only gzip into a file whose name ends in .gz.
type packedMessages struct {
	get.MessageWriter
	path string
}

func (p packedMessages) Write(m *header.Message) error {
	if err := gz.CheckPacked(p.path, m.Value); err != nil {
		return fault.Hint(err, compressHint)
	}
	return p.MessageWriter.Write(m)
}

// unpacked returns the content of a gzip file. A regular file that is damaged is refused before any of it is sent.
func (in *input) unpacked(path string) (io.Reader, error) {
	if file, ok := in.reader().(io.ReadSeeker); ok {
		if err := gz.Verify(file, gz.Streamed); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return gz.NewReader(in, gz.Streamed), nil
}
