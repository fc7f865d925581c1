package get

import (
	"context"
	"time"
)

// morePatience bounds the look for a further message.
const morePatience = time.Second

// HasMore reports whether a message that was there at the start is still unread. It delivers none.
// Offsets alone would not tell, since the end of a transaction has one too.
func (r *Reader) HasMore(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, morePatience)
	defer cancel()
	for r.reading {
		ready, err := r.advance(ctx)
		if ready || err != nil || !r.behindFirstEnds() {
			return ready
		}
		select {
		case <-r.claim.Fetcher.Changed():
		case <-ctx.Done():
		}
	}
	return false
}

func (r *Reader) behindFirstEnds() bool {
	for p, end := range r.claim.FirstEnds() {
		if r.reached[p].Offset < end.Offset {
			return true
		}
	}
	return false
}
