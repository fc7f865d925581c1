package work

import (
	"cmp"
	"context"
	"iter"

	"kafka-adapter/internal/client/cluster"
)

// waveSize is how many producers of a commit send at once. A commit with more,
// as under a computed -CID, sends in waves, and each wave after the first
// closes its connections behind it. Transactions are all in the first, since
// they must stay open until the commit's end.
const waveSize = 32

func (c *commit) inWave(wave int) iter.Seq[*delivery] {
	return func(yield func(*delivery) bool) {
		for _, d := range c.deliveries {
			if d.wave == wave && !yield(d) {
				return
			}
		}
	}
}

// beginWave does for a later wave what prepare does for the first. Call endWave even if it fails.
func (c *commit) beginWave(ctx context.Context, wave int) (err error) {
	for i := range c.ways {
		if w := &c.ways[i]; w.delivery != nil && w.delivery.wave == wave {
			if w.tagBits, err = w.delivery.acks.open(w.route.ackFile); err != nil {
				return err
			}
		}
	}
	for d := range c.inWave(wave) {
		if err := d.begin(ctx, c.size); err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) endWave(ctx context.Context, wave int) {
	for d := range c.inWave(wave) {
		_ = d.finish(ctx) // only a transaction can be fenced
		d.producer = nil
		c.ackErr = cmp.Or(c.ackErr, d.acks.close())
		d.lane.closeIdle()
		d.lane.cluster.CloseIdle()
	}
}

// spareDescriptors hangs up on the i-th cluster that a commit has asked something, once there are many.
func spareDescriptors(i int, asked *cluster.Cluster) {
	if i >= waveSize {
		asked.CloseIdle()
	}
}
