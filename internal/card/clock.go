package card

import (
	"encoding/binary"
	"io"
	"math/rand/v2"
	"time"
)

// Clock tells a map the time. The zero Clock is the wall clock.
type Clock struct {
	// Fixed, unless it is zero, is the time at which a test has stopped the clock.
	Fixed time.Time
}

// Now is the time for all that a map's results may show or depend on. Timeouts do not use it.
func (c *Clock) Now() time.Time {
	if c.Fixed.IsZero() {
		return time.Now()
	}
	return c.Fixed
}

// Random returns a source that gives the same bytes in each test with this time, or nil for the wall clock.
func (c *Clock) Random() io.Reader {
	if c.Fixed.IsZero() {
		return nil
	}
	var seed [32]byte
	binary.BigEndian.PutUint64(seed[:], uint64(c.Fixed.UnixMilli()))
	return rand.NewChaCha8(seed)
}
