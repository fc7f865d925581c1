package batch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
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

// maxInflated bounds a decompressed batch.
const maxInflated = 256 << 20

var errTooLarge = errors.New("it is over the limit of 256 MiB for a decompressed batch")

// ParseCodec reads a value of compression.type.
func ParseCodec(name string) (Codec, error) {
	if i := slices.Index([]string{"none", "gzip", "snappy", "lz4", "zstd"}, name); i >= 0 {
		return Codec(i), nil
	}
	return None, fmt.Errorf("unknown compression type %q", name)
}

// kafka-go's zstd codec only streams. Whole-buffer calls are quicker, and the
// frames then state their size, which spares the broker a window of 8 MiB.
var (
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(min(runtime.GOMAXPROCS(0), 5)))
	})
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxInflated))
	})
)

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

// decompress appends the decompressed form of data to the empty dst.
func (c Codec) decompress(dst, data []byte) ([]byte, error) {
	switch c {
	case Gzip, LZ4:
		reader := compress.Compression(c).Codec().NewReader(bytes.NewReader(data))
		dst, err := readBounded(dst, reader)
		return dst, errors.Join(err, reader.Close())
	case Snappy:
		return decodeSnappy(dst, data)
	case Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return dst, err
		}
		out, err := decoder.DecodeAll(data, dst)
		if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
			return dst, errTooLarge
		}
		return out, err
	}
	return dst, fmt.Errorf("its compression type %d is unknown", c)
}

func readBounded(dst []byte, reader io.Reader) ([]byte, error) {
	for len(dst) <= maxInflated {
		if len(dst) == cap(dst) {
			dst = slices.Grow(dst, min(len(dst), maxInflated-len(dst))+1)
		}
		n, err := reader.Read(dst[len(dst):cap(dst)])
		dst = dst[:len(dst)+n]
		if errors.Is(err, io.EOF) && len(dst) <= maxInflated {
			return dst, nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return dst, err
		}
	}
	return nil, errTooLarge
}

// decodeSnappy reads a bare block (librdkafka) or xerial's framing (Java).
// kafka-go's reader allocates whatever size a block claims, so it is not used.
func decodeSnappy(dst, data []byte) ([]byte, error) {
	const xerialMagic, xerialHeader = "\x82SNAPPY\x00", 16
	if len(data) < xerialHeader || string(data[:len(xerialMagic)]) != xerialMagic {
		return appendSnappyBlock(dst, data)
	}
	var err error
	for data = data[xerialHeader:]; len(data) > 0 && err == nil; {
		if len(data) < 4 || uint64(be.Uint32(data)) > uint64(len(data)-4) {
			return dst, io.ErrUnexpectedEOF
		}
		end := 4 + int(be.Uint32(data))
		dst, err = appendSnappyBlock(dst, data[4:end])
		data = data[end:]
	}
	return dst, err
}

func appendSnappyBlock(dst, block []byte) ([]byte, error) {
	const maxExpansion = 22 // a copy of 64 bytes takes 3
	size, err := s2.DecodedLen(block)
	switch {
	case err != nil:
		return dst, err
	case size > maxInflated-len(dst):
		return dst, errTooLarge
	case size > maxExpansion*len(block):
		return dst, s2.ErrCorrupt
	}
	dst = slices.Grow(dst, size)
	_, err = s2.Decode(dst[len(dst):len(dst)+size], block)
	return dst[:len(dst)+size], err
}
