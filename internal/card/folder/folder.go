// Package folder takes the files that arrive in a folder as an input, each as
// one event. Start with Folder: Lock it, and then ask it for a Source.
//
// A file goes through these steps, and a crash after any of them is put right
// by the next Source:
//
//  1. It is claimed: renamed into a hidden folder, under an id that no other file has.
//  2. It is mapped into a unit of work, where nothing is visible yet.
//  3. Its messages are sent, and the same transaction records its id in the Register.
//  4. The transaction commits.
//  5. It is moved to the folder for files that are done, or deleted.
//
// A claim whose id is in the register lacks only step 5. Any other begins again
// at step 2. Without a transaction there is no register, so all claims begin again.
// The owner's note beside the claims names their register, so the next Source
// may have another pattern, base folder or -TID. Rolled and appended files get their
// rows in step 3, and take back those of a claim that begins again: see takeover.go.
package folder

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"kafka-adapter/internal/card/folder/writers"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/work"
)

// DefaultSettle is how long a file must stay unchanged, unless its card says otherwise.
const DefaultSettle = 2 * time.Second

// This is the layout of the hidden folder. Each 1 is a version, and HASH stands
// for the pattern, so that watches with different patterns can share a folder.
//
//	claims1-HASH/lock        guards all that has this HASH
//	claims1-HASH/owner.json  see owner
//	claims1-HASH/ID/NAME     a claimed file
//	ready1-HASH/ID/NAME      its marker
//	sent1-HASH/RECORD/NAME   a file on probation; see sentFile
//	reserve-N                room for a claim on a full disk
const (
	hiddenFolder  = ".kafka-adapter"
	claimsPrefix  = "claims1-"
	markersPrefix = "ready1-"
	sentPrefix    = "sent1-"
	lockName      = "lock"
)

// Settings say which files to take, and where they go afterwards.
type Settings struct {
	Pattern Pattern
	// Done is the folder for files that are committed, unless Delete is set. With neither, no file is moved.
	Done   string
	Delete bool
	// Failed is the folder for files with bad data. Without it they stay.
	Failed string
	Settle time.Duration
	// Ready names the marker without which a file is not taken, if it is set.
	Ready Marker
	// DryRun moves nothing, whatever the other settings say.
	DryRun bool
}

// Moves reports whether files leave the folder.
func (s *Settings) Moves() bool { return !s.DryRun && (s.Done != "" || s.Delete) }

// Tally counts the files that have left a folder. Empty counts those of Done that had no record.
type Tally struct{ Done, Failed, Empty atomic.Uint64 }

// Folder is one process's use of the files that match a pattern.
type Folder struct {
	Settings
	log       *slog.Logger
	tally     *Tally
	mapName   string // see owner.Map
	claims    string // the hidden folder of this pattern
	lock      *flock.Flock
	lockFile  fs.FileInfo // as it was when it was locked
	partition work.Partition
	committed int64 // files so far, which stand in for offsets
	unsynced  syncs // no record is written while an earlier move may still be undone by a power cut
	tracker   *writers.Tracker
	probation probation
	cramped   atomic.Bool // the reserve has been drawn on
	audited   bool        // a file that fails has an audit record, which must not be written twice
	once      bool        // it takes the files that are there, and then ends
}

// New returns a Folder, and touches no file. The tally and the tracker are the caller's, so that they can outlast it.
func New(settings Settings, tally *Tally, tracker *writers.Tracker, log *slog.Logger) *Folder {
	hash := sha256.Sum256([]byte(settings.Pattern.glob))
	claims := filepath.Join(settings.Pattern.dir, hiddenFolder, fmt.Sprintf("%s%x", claimsPrefix, hash[:6]))
	f := newAt(claims, settings, tally, log)
	f.tracker = tracker
	return f
}

func newAt(claims string, settings Settings, tally *Tally, log *slog.Logger) *Folder {
	return &Folder{
		Settings: settings, log: log, tally: tally, claims: claims,
		partition: work.Partition{Topic: settings.Pattern.String()},
		unsynced:  syncs{},
		probation: probation{files: map[string]sentFile{}},
	}
}

// beside returns this pattern's hidden folder with another prefix.
func (f *Folder) beside(prefix string) string {
	return filepath.Join(filepath.Dir(f.claims), prefix+strings.TrimPrefix(filepath.Base(f.claims), claimsPrefix))
}

// failure turns an error of the file system into an outage of the input. It returns nil for nil.
func (f *Folder) failure(err error) error {
	if err == nil {
		return nil
	}
	return fault.Hint(fault.New(fault.SourceDown, "%s: %w", f.Pattern, err), "check the rights to the folders, and the free space")
}
