package batch

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/compress/gzip"
)

// Codec is a way to compress. Its three lowest bits are the compression type, as in a batch's attributes.
type Codec uint8

// The codecs.
const (
	None Codec = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

// The thorough codecs take several times as long, for a batch that must be as small as possible.
// Plain Gzip leaves base64 as it is, for one, where other producers save a quarter.
const (
	thorough     Codec = 1 << 3
	ThoroughGzip       = Gzip | thorough
	ThoroughZstd       = Zstd | thorough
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

// thoroughZstdEncoder is rarely needed and has large tables, so none is kept.
func thoroughZstdEncoder() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithEncoderLevel(zstd.SpeedBetterCompression),
		zstd.WithWindowSize(8<<20), zstd.WithEncoderConcurrency(1))
}

// compress appends the compressed form of data to dst.
func (c Codec) compress(dst, data []byte) ([]byte, error) {
	switch c {
	case Zstd:
		return compressWhole(zstdEncoder, dst, data)
	case ThoroughZstd:
		return compressWhole(thoroughZstdEncoder, dst, data)
	case ThoroughGzip:
		return compressStream(&gzip.Codec{Level: flate.BestCompression}, dst, data)
	}
	return compressStream(compress.Compression(c).Codec(), dst, data)
}

func compressWhole(newEncoder func() (*zstd.Encoder, error), dst, data []byte) ([]byte, error) {
	encoder, err := newEncoder()
	if err != nil {
		return dst, err
	}
	return encoder.EncodeAll(data, dst), nil
}

func compressStream(codec compress.Codec, dst, data []byte) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	writer := codec.NewWriter(out)
	_, err := writer.Write(data)
	err = errors.Join(err, writer.Close())
	return out.Bytes(), err
}
