package database

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/work"
)

// Position implements work.Positioner.
func (s *store) Position(ctx context.Context, g work.Gain) (work.Offsets, error) {
	agreed, starts, err := s.claim(ctx, g)
	if err != nil {
		return nil, s.db.writeFailure(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reader = g.Reader
	s.setPositions(g.Partitions, agreed)
	return starts, nil
}

// claim locks the partitions' rows, compares them with the input's offsets, and raises their versions.
func (s *store) claim(ctx context.Context, g work.Gain) (agreed map[work.Partition]position, starts work.Offsets, err error) {
	if err := s.offsets.create(ctx); err != nil {
		return nil, nil, err
	}
	tx, err := s.begin(ctx, g.Reader)
	if err != nil {
		return nil, nil, err
	}
	defer tx.Rollback()

	c := claim{Gain: g, rows: map[work.Partition]position{}, log: s.env.Log}
	if err := s.takeRows(ctx, tx, &c); err != nil {
		return nil, nil, err
	}
	// While the rows are locked no owner can commit, so the offsets cannot pass them.
	c.stored, err = g.Load(ctx)
	if err != nil {
		return nil, nil, err
	}
	// A row that did not exist had no lock, and another process may have made it meanwhile.
	if err := s.takeRows(ctx, tx, &c); err != nil {
		return nil, nil, err
	}
	agreed, starts, err = c.settle(s.replays)
	if err != nil {
		return nil, nil, err
	}
	if err := s.offsets.putAll(ctx, tx, g.Reader, agreed); err != nil {
		return nil, nil, err
	}
	return agreed, starts, tx.Commit(ctx)
}

// takeRows locks and reads those of a claim's rows that it lacks.
func (s *store) takeRows(ctx context.Context, tx *sqldb.Tx, c *claim) error {
	for _, p := range slices.SortedFunc(slices.Values(c.Partitions), work.Partition.Compare) {
		if _, taken := c.rows[p]; taken {
			continue
		}
		row, found, err := s.offsets.take(ctx, tx, rowKey{c.Reader, p})
		if err != nil {
			return err
		}
		if found {
			c.rows[p] = row
		}
	}
	return nil
}

// claim compares the table's positions with those that the input has stored.
type claim struct {
	work.Gain
	rows   map[work.Partition]position
	stored map[work.Partition]work.StoredOffset
	log    *slog.Logger
}

// settle returns the new rows, and where each partition starts. If replays
// is set, messages that only the table has are read again for the other outputs.
func (c *claim) settle(replays bool) (agreed map[work.Partition]position, starts work.Offsets, _ error) {
	agreed, starts = map[work.Partition]position{}, work.Offsets{}
	missing, behind, doubtful := work.Offsets{}, work.Offsets{}, work.Offsets{}
	for _, p := range c.Partitions {
		row, hasRow := c.rows[p]
		stored, isStored := c.stored[p]
		id := c.TopicIDs[p.Topic]
		if row.topicID != "" && id != "" && row.topicID != id {
			hasRow = false // it counts in a topic that was deleted
		}
		start := row.next
		switch {
		case !isStored && !hasRow:
			continue
		case !isStored && row.topicID == "", !isStored && id == "":
			doubtful[p] = row.next
		case !isStored:
			c.log.Info("no offset is stored, so reading goes on where the table's rows end", "partition", p.String(), "offset", row.next.Offset)
		case !stored.Copied:
			row.next, row.asides, start = stored.Position, nil, stored.Position
		case !hasRow:
			missing[p] = stored.Position
		case stored.Offset > row.next.Offset:
			behind[p] = row.next
		case replays:
			start = stored.Position
		}
		row.version++
		row.topicID = cmp.Or(id, row.topicID)
		agreed[p], starts[p] = row, start
	}
	return agreed, starts, c.disagreement(missing, behind, doubtful)
}

// disagreement returns why a person must choose where to go on, or nil. To guess would lose rows or double them.
func (c *claim) disagreement(missing, behind, doubtful work.Offsets) error {
	first := func(of work.Offsets) work.Partition { return logpos.Sorted(of)[0] }
	asStored := work.Offsets{}
	for p := range behind {
		asStored[p] = c.stored[p].Position
	}
	var err error
	switch {
	case len(missing) > 0:
		p := first(missing)
		err = fault.Hint(fmt.Errorf("%s has written %s up to offset %d to some database, and %s here knows nothing of that", c.Reader, p, missing[p].Offset, offsetsName),
			"check the url, and whether that table was dropped; to go on here without the earlier rows, run: %s; to write them again, give earlier offsets", c.HowToMove(missing))
	case len(behind) > 0:
		p := first(behind)
		err = fault.Hint(fmt.Errorf("it has the rows of %s only up to offset %d, and %s has committed %d: it seems to have been restored", p, behind[p].Offset, c.Reader, asStored[p].Offset),
			"to write the missing rows again, run: %s; to do without them, run: %s", c.HowToMove(behind), c.HowToMove(asStored))
	case len(doubtful) > 0:
		p := first(doubtful)
		err = fault.Hint(fmt.Errorf("it has the rows of %s up to offset %d, but %s has no offset there, and the broker cannot say whether the topic is still the same", p, doubtful[p].Offset, c.Reader),
			"if it is, run: %s; if it was created again, give offset 0", c.HowToMove(doubtful))
	}
	return fault.Mark(fault.NeedsPerson, err)
}
