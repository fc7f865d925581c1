package produce

import (
	"fmt"
	"slices"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/batch"
	"kafka-adapter/internal/client/buffer"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// A topic's limit counts a batch after compression. So a message that was read from Kafka may fit
// into another topic only if it is compressed again, whatever codec the producer has for the rest.

// fittingCodecs are tried in this order. Every reader has gzip, and zstd also finds repeats that lie far apart.
var fittingCodecs = []batch.Codec{batch.ThoroughGzip, batch.ThoroughZstd}

// limitMargin lets the limit that an error names hold for a later try too, whose headers may be a little longer.
const limitMargin = 1024

// CompressToFit has this round compress each message for a topic that is too large as it is.
func (p *Producer) CompressToFit(topic string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fitted[topic] = true
}

// admit returns the codec for a message that begins a batch, or refuses one that no request can hold.
func (p *Producer) admit(m *header.Message, size int, tag int64) (batch.Codec, error) {
	refusal := p.checkSize(batch.HeaderSize+size, tag)
	if refusal == nil || !p.fitted[m.Topic] {
		return p.config.Codec, refusal
	}
	alone := batch.NewBuilder(batch.HeaderSize + size)
	defer alone.Release()
	alone.Add(m, 0)
	for _, codec := range fittingCodecs {
		if refusal = p.checkSize(sealedSize(&alone, codec), tag); refusal == nil {
			return codec, nil
		}
	}
	return p.config.Codec, refusal
}

// fitOrReject deals with a message that stands alone in b and is too large for its topic. It goes again
// with the next codec that makes it smaller. If there is none, the error names the limit that it needs.
func (p *Producer) fitOrReject(b *producerBatch, cause error) {
	refusedSize := sealedSize(&b.Builder, b.codec)
	untried := fittingCodecs[slices.Index(fittingCodecs, b.codec)+1:]
	for _, codec := range untried {
		if sealedSize(&b.Builder, codec) < refusedSize {
			b.codec = codec
			return
		}
	}
	if b.codec == batch.None {
		p.reject(b, needsPlainLimit(b, cause))
		return
	}
	// A topic with a compression.type of its own measures the batch again, as it will store it.
	err := fmt.Errorf("a message of %d bytes after compression is too large: %w", refusedSize, cause)
	p.reject(b, fault.Hint(err, "raise the topic's max.message.bytes to %d, or to %d if its compression.type is not producer",
		refusedSize+limitMargin, b.Size()+limitMargin))
}

// refusesFitting reports whether err says that the broker lacks the codec with which b was to fit.
// That is no fault in the producer's settings, so it stops only this message.
func (p *Producer) refusesFitting(b *producerBatch, err error) bool {
	return b.codec != p.config.Codec && isUnsupportedCodec(err)
}

func isUnsupportedCodec(err error) bool {
	return wire.Is(err, kafka.UnsupportedCompressionType, kafka.UnsupportedForMessageFormat)
}

// needsPlainLimit is the error for a message that compression cannot help.
func needsPlainLimit(b *producerBatch, cause error) error {
	err := fmt.Errorf("a message of %d bytes is too large, and compressing it does not help: %w", b.Size(), cause)
	return fault.Hint(err, "raise the topic's max.message.bytes to %d", b.Size()+limitMargin)
}

// sealedSize returns a batch's size on the wire, or its size as it is if the codec fails.
func sealedSize(b *batch.Builder, codec batch.Codec) int {
	scratch := buffer.Get(b.Size())
	defer scratch.Release()
	sealed, err := b.Seal(batch.Producer{}, codec, scratch)
	if err != nil {
		return b.Size()
	}
	return len(sealed)
}
