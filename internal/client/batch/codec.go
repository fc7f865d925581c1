package batch

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
)

// Codec is a compression type, numbered as in a batch's attributes.
type Codec uint8

// The codecs.
const (
	None Codec = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

// ParseCodec reads a value of compression.type.
func ParseCodec(name string) (Codec, error) {
	if i := slices.Index([]string{"none", "gzip", "snappy", "lz4", "zstd"}, name); i >= 0 {
		return Codec(i), nil
	}
	return None, fmt.Errorf("unknown compression type %q", name)
}

// kafka-go's zstd codec only streams. Whole-buffer calls are quicker, and the
// frames then state their size, which spares the broker a window of 8 MiB.
var zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(min(runtime.GOMAXPROCS(0), 5)))
})

// compress appends the compressed form of data to dst.
func (c Codec) compress(dst, data []byte) ([]byte, error) {
	if c == Zstd {
		encoder, err := zstdEncoder()
		if err != nil {
			return dst, err
		}
		return encoder.EncodeAll(data, dst), nil
	}
	out := bytes.NewBuffer(dst)
	writer := compress.Compression(c).Codec().NewWriter(out)
	_, err := writer.Write(data)
	err = errors.Join(err, writer.Close())
	return out.Bytes(), err
}
