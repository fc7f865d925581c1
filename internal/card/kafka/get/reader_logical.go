package get

import (
	"context"
	"slices"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/work"
)

// logicalBlock is the memory that the small messages of a logical message share.
const logicalBlock = 1 << 20

// gather builds a logical message that starts with the peeked message.
//
// No hook runs meanwhile: a commit would cover messages that nobody has seen.
// Whatever would stop the reading closes the logical message instead, and
// comes up again in the next Next.
func (r *Reader) gather(ctx context.Context) []header.Message {
	r.copier.BlockSize = logicalBlock
	r.copier.Reset()
	logical := work.Logical{Limits: Batching(r.settings)}
	for logical.Add(&r.one[0]) {
		r.logical = slices.Grow(r.logical[:logical.Count-1], 1)[:logical.Count]
		r.copier.Copy(&r.logical[logical.Count-1], &r.one[0])
		r.deliver()
		if logical.Full() || !r.awaitMore(ctx) {
			break
		}
	}
	return r.logical
}

func (r *Reader) awaitMore(ctx context.Context) bool {
	if r.peek() {
		return true
	}
	for stalled := time.Now(); ; {
		if ready, err := r.advance(ctx); ready || err != nil {
			return ready
		}
		fetcher := r.claim.Fetcher
		endless := r.settings.Listen == commands.Forever
		if r.claim.Revoked().Err() != nil || r.ends == nil && r.settings.Listen == 0 || endless && (!fetcher.Behind() || fetcher.Trouble() != nil) {
			return false
		}
		if r.wait(ctx, &stalled) != nil {
			return false
		}
	}
}

// Batching returns the limits of a consumer's logical messages.
func Batching(s *commands.Consumer) work.Batching {
	return work.Batching{Count: s.LogicalCount, Size: s.LogicalSize, Wait: s.Listen}
}
