package database

import (
	"context"
	"maps"
	"slices"

	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/work"
)

// Resume implements work.Resumer. Only a folder needs it, since Position has settled any partitions.
func (s *store) Resume(ctx context.Context, t work.Takeover) error {
	if t.Files == nil {
		return nil
	}
	return s.db.writeFailure(s.resumeFolder(ctx, t.Files, t.Predecessor))
}

// folderInput names the transactions of a folder's owners, whose readers change with each start.
func (s *store) folderInput() string { return "folder of " + s.env.Name }

// resumeFolder finds which of the files that are read again have their rows here, and notes those under the new reader.
func (s *store) resumeFolder(ctx context.Context, judge work.FileJudge, predecessor string) error {
	if err := s.offsets.create(ctx); err != nil {
		return err
	}
	tx, err := s.begin(ctx, s.folderInput())
	if err != nil {
		return err
	}
	defer tx.Rollback()
	rows, err := s.takeFolderRows(ctx, tx, judge)
	if err != nil {
		return err
	}

	reader, files := judge.Reader(), map[string]bool{}
	for former, row := range rows {
		for _, id := range row.files {
			switch verdict := judge.Verdict(former, id); {
			case verdict == work.ReadAgain:
				judge.Retain(id)
				files[id] = true
			case verdict == work.Undecided && (former == reader || former == predecessor):
				files[id] = true
			}
		}
	}
	own := position{version: rows[reader].version + 1, next: work.Position{Epoch: logpos.NoEpoch}, files: slices.Sorted(maps.Keys(files))}
	if err := s.offsets.putAll(ctx, tx, reader, map[work.Partition]position{folderRow: own}); err != nil {
		return err
	}
	if predecessor != reader { // without its row it can commit no more
		if err := s.offsets.drop(ctx, tx, rowKey{predecessor, folderRow}); err != nil {
			return err
		}
	}
	if err := tx.Commit(ctx); err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.reader, s.files = reader, files
	s.setPositions(nil, map[work.Partition]position{folderRow: own})
	return nil
}

// takeFolderRows returns the rows of all folders by reader. It locks those
// of this folder's own readers, so that a commit of theirs that is in doubt ends first.
func (s *store) takeFolderRows(ctx context.Context, tx *sqldb.Tx, judge work.FileJudge) (map[string]position, error) {
	rows, err := s.offsets.read(ctx, tx, s.offsets.folders, rowKey{Partition: folderRow})
	if err != nil {
		return nil, err
	}
	for _, reader := range slices.Sorted(maps.Keys(rows)) {
		// No file has the empty id, so the verdict says only whether the reader is one of this folder's.
		if reader != judge.Reader() && judge.Verdict(reader, "") == work.Undecided {
			continue
		}
		rows[reader], _, err = s.offsets.take(ctx, tx, rowKey{reader, folderRow})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Stored implements work.Resumer.
func (s *store) Stored(offsets work.Offsets) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for p := range offsets {
		if id, ok := work.FileOf(p); ok {
			delete(s.files, id)
		}
	}
}
