package engine

import "time"

// Pace limits the size of commits once one has failed. A commit that is too
// large for its transaction's timeout, on a slow link or under a quota, would
// otherwise be tried again for ever, larger each time. It outlasts an engine,
// which such a failure may end.
type Pace struct {
	// Timeout is the time that a commit has, or 0 outside transactions.
	Timeout time.Duration
	limit   int64 // in bytes of events and outputs; 0 for none
}

func (p *Pace) reached(size int64) bool { return p.limit > 0 && size >= p.limit }

func (p *Pace) failed(size int64) { p.limit = size/4 + 1 }

// succeeded adjusts the limit after a successful commit. If the commit reached the limit, the limit doubles when the
// commit took under half the timeout, and otherwise grows by an eighth. If the commit succeeded only because its
// timeout was lengthened, the limit becomes what could be sent in half the usual timeout.
func (p *Pace) succeeded(size int64, took time.Duration) {
	switch {
	case p.Timeout > 0 && took > p.Timeout:
		p.limit = int64(float64(size)*p.Timeout.Seconds()/2/took.Seconds()) + 1
	case !p.reached(size):
	case p.Timeout == 0 || took < p.Timeout/2:
		p.limit = 2 * size
	default:
		p.limit = size + size/8
	}
}
