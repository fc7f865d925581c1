package batch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
)

const (
	// maxDecompressed bounds a decompressed batch.
	maxDecompressed = 256 << 20
	// usualDecompressed is how far a batch may grow before its size is known. Producers' batches are far smaller.
	usualDecompressed = 16 << 20
)

var (
	errTooLarge = errors.New("it is over the limit of 256 MiB for a decompressed batch")
	errUnusual  = errors.New("it is larger than batches usually are")
)

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(usualDecompressed))
})

// decompress appends the decompressed form of data to the empty dst.
func (c Codec) decompress(dst, data []byte) (out []byte, err error) {
	switch c {
	case Snappy:
		return decodeSnappy(dst, data)
	case Gzip, LZ4:
		err = c.stream(data, func(reader io.Reader) (err error) {
			out, err = readUsual(dst, reader)
			return err
		})
	case Zstd:
		out, err = decodeUsualZstd(dst, data)
	default:
		return dst, fmt.Errorf("its compression type %d is unknown", c)
	}
	if errors.Is(err, errUnusual) {
		return c.decompressLarge(data)
	}
	return out, err
}

// decompressLarge goes through data twice, first only counting, so that a
// batch over the limit is refused before memory is set aside for it.
func (c Codec) decompressLarge(data []byte) (out []byte, err error) {
	var size int64
	err = c.stream(data, func(reader io.Reader) (err error) {
		size, err = io.Copy(io.Discard, io.LimitReader(reader, maxDecompressed+1))
		return err
	})
	switch {
	case size > maxDecompressed || overZstdLimit(err):
		return nil, errTooLarge
	case err != nil:
		return nil, err
	}
	out = make([]byte, size)
	return out, c.stream(data, func(reader io.Reader) error {
		_, err := io.ReadFull(reader, out)
		return err
	})
}

// stream lends read the decompressed form of data.
func (c Codec) stream(data []byte, read func(io.Reader) error) error {
	if c != Zstd {
		reader := compress.Compression(c).Codec().NewReader(bytes.NewReader(data))
		return errors.Join(read(reader), reader.Close())
	}
	reader, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxDecompressed))
	if err != nil {
		return err
	}
	defer reader.Close()
	return read(reader)
}

func readUsual(dst []byte, reader io.Reader) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	size, err := out.ReadFrom(io.LimitReader(reader, usualDecompressed))
	if size == usualDecompressed {
		return nil, errUnusual
	}
	return out.Bytes(), err
}

func decodeUsualZstd(dst, data []byte) ([]byte, error) {
	var frame zstd.Header
	if frame.Decode(data) == nil && frame.FrameContentSize > maxDecompressed {
		return dst, errTooLarge
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return dst, err
	}
	out, err := decoder.DecodeAll(data, dst)
	if overZstdLimit(err) {
		return nil, errUnusual
	}
	return out, err
}

// overZstdLimit reports whether a decoder met more data, or a larger window, than it was allowed.
func overZstdLimit(err error) bool {
	return errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded)
}

// decodeSnappy adds up the blocks' sizes first. kafka-go's reader allocates
// whatever size a block claims, so it is not used.
func decodeSnappy(dst, data []byte) ([]byte, error) {
	const maxExpansion = 22 // a copy of 64 bytes takes 3
	total := 0
	err := eachSnappyBlock(data, func(block []byte) error {
		size, err := s2.DecodedLen(block)
		total += size
		switch {
		case err != nil:
			return err
		case total > maxDecompressed:
			return errTooLarge
		case size > maxExpansion*len(block):
			return s2.ErrCorrupt
		}
		return nil
	})
	if err != nil {
		return dst, err
	}
	dst = slices.Grow(dst, total)
	err = eachSnappyBlock(data, func(block []byte) error {
		decoded, err := s2.Decode(dst[len(dst):total], block)
		dst = dst[:len(dst)+len(decoded)]
		return err
	})
	return dst, err
}

// eachSnappyBlock visits a bare block (librdkafka), or those in xerial's framing (Java).
func eachSnappyBlock(data []byte, visit func(block []byte) error) error {
	const xerialMagic, xerialHeader = "\x82SNAPPY\x00", 16
	if len(data) < xerialHeader || string(data[:len(xerialMagic)]) != xerialMagic {
		return visit(data)
	}
	for data = data[xerialHeader:]; len(data) > 0; {
		if len(data) < 4 || uint64(be.Uint32(data)) > uint64(len(data)-4) {
			return io.ErrUnexpectedEOF
		}
		end := 4 + int(be.Uint32(data))
		if err := visit(data[4:end]); err != nil {
			return err
		}
		data = data[end:]
	}
	return nil
}
