package run

import (
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/mapping/burst"
	"kafka-adapter/internal/work"
)

// counts is what one unit holds. It follows the unit, and adds to the summary once that has committed.
type counts struct {
	summary          *summary
	bursts, setAside int64
	duplicates       int64
	keptParts        int64
	// traffic has one for each output, and last for the PUT calls.
	traffic []card.Traffic
}

func (s *summary) countsOf(u *work.Unit) *counts {
	for _, follower := range u.Followers() {
		if c, ok := follower.(*counts); ok {
			return c
		}
	}
	c := s.newCounts()
	u.Follow(c)
	return c
}

func (s *summary) newCounts() *counts {
	last := len(s.spare) - 1
	if last < 0 {
		return &counts{summary: s, traffic: make([]card.Traffic, len(s.Outputs)+1)}
	}
	c := s.spare[last]
	s.spare = s.spare[:last]
	return c
}

func (c *counts) addBursts(b *burst.Burst) {
	c.bursts += b.Count
	c.duplicates += b.Duplicates
	c.keptParts = int64(b.Unit.KeptParts()) // the unit keeps the total
	for i, tally := range b.Tally {
		c.traffic[i].Merge(tally)
	}
}

// commit adds the counts to the summary.
func (c *counts) commit() {
	s := c.summary
	s.Bursts += c.bursts
	s.SetAside += c.setAside + c.keptParts
	s.Duplicates += c.duplicates
	for i := range s.Outputs {
		s.Outputs[i].Merge(c.traffic[i])
	}
	s.Puts.Merge(c.traffic[len(s.Outputs)])
}

// Settle implements work.Follower.
func (c *counts) Settle(committed bool) {
	if committed {
		c.commit()
	}
	c.bursts, c.setAside, c.duplicates, c.keptParts = 0, 0, 0, 0
	clear(c.traffic)
	c.summary.spare = append(c.summary.spare, c)
}
