package folder

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
)

// neighbourInterval is how often a watch looks for the claims of another pattern whose process has ended.
const neighbourInterval = 5 * time.Second

// neighbours returns the hidden state of other patterns: those that begin in
// our folder, above it, in a folder that we search, or directly below one.
func (f *Folder) neighbours() (others []*Folder) {
	dirs := []string{f.Pattern.dir}
	for dir := physical(f.Pattern.dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.Dir(dir))
	}
	// The scan reports a folder that cannot be read.
	_ = f.walk(".", func(name string, entry fs.DirEntry, err error) {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, filepath.Join(f.Pattern.dir, name))
		}
	})
	for _, dir := range dirs {
		hidden := filepath.Join(dir, hiddenFolder)
		if info, err := os.Lstat(hidden); err != nil || !info.IsDir() {
			continue
		}
		for _, name := range subfolders(hidden) {
			if claims := filepath.Join(hidden, name); claims != f.claims && strings.HasPrefix(name, claimsPrefix) {
				settings := Settings{Pattern: Pattern{dir: dir}, Done: f.Done, Delete: f.Delete, Failed: f.Failed}
				others = append(others, newAt(claims, settings, f.tally, f.log))
			}
		}
	}
	return others
}

// subfolders returns none for a folder that cannot be read: another user's claims are not ours to settle.
func subfolders(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// leftovers names a neighbour's claims and markers, and the records of probations that have ended.
func (f *Folder) leftovers() (claims, ended []string) {
	ended = slices.DeleteFunc(subfolders(f.beside(sentPrefix)), func(record string) bool {
		sent, err := parseRecord(record)
		return err != nil || time.Now().Unix() < sent.until
	})
	return append(subfolders(f.claims), subfolders(f.beside(markersPrefix))...), ended
}

// ifAbandoned calls act with a neighbour's lock and settings, unless its process is alive.
// While we hold the lock, the neighbour cannot start, so call it only if there is something to do.
func (f *Folder) ifAbandoned(act func(owner) error) error {
	locked, _ := f.tryLock()
	if !locked {
		return nil
	}
	defer f.lock.Close()
	o, err := readOwner(f.claims)
	if err != nil {
		return err
	}
	if o.trusted {
		f.Done, f.Failed, f.Delete = f.resolved(o.Done), f.resolved(o.Failed), o.Delete
	}
	if err := f.resumeProbation(); err != nil {
		return err
	}
	return errors.Join(act(o), f.reviewProbation())
}

// settleNeighbours settles what processes with other patterns have left behind. It returns the files that are now our claims.
// What it cannot settle stops this map if it may be this map's own. Another map's must not hold up ours, and shows in the status.
func (s *Source) settleNeighbours(ctx context.Context) (adopted []*file, refusal error) {
	for _, other := range s.neighbours() {
		claims, ended := other.leftovers()
		if len(claims)+len(ended) == 0 && !other.hasOrphanedOutput() {
			continue
		}
		ours := false
		err := other.ifAbandoned(func(o owner) error {
			files, err := s.settleNeighbour(ctx, other, o)
			adopted = append(adopted, files...)
			ours = err != nil && (o.Map == "" || o.Map == s.mapName)
			s.decline(other, err)
			return err
		})
		brokerAway := fault.KindOf(err) == fault.TargetDown && fault.Classify(err) != fault.NeedsPerson
		switch {
		case err == nil:
		case brokerAway || errors.Is(err, fault.ErrFenced) || ctx.Err() != nil:
			return nil, err
		case ours:
			refusal = cmp.Or(refusal, fault.Default(fault.SourceDown, err))
		default:
			s.log.Warn("the files in "+other.claims+" wait for the map that claimed them", "reason", fault.Describe(err))
		}
	}
	return adopted, refusal
}

// decline notes the claims that a neighbour still has, so that they start no further Source. The cause may be nil.
func (s *Source) decline(other *Folder, cause error) {
	left, _ := other.leftovers()
	for _, id := range left {
		s.declined[id] = true
	}
	if cause == nil {
		return
	}
	claims, _ := readClaims(other.claims) // the cause tells of a folder that cannot be read
	for _, file := range claims {
		s.stranded[other.claimPath(file)] = "it waits for the map that claimed it"
	}
}

func (s *Source) settleNeighbour(ctx context.Context, other *Folder, o owner) (adopted []*file, err error) {
	// If its note cannot be trusted, we do not know whether its own map would keep a file, so we do not delete it.
	keeps := func(file *file) bool { return !o.trusted && s.Delete && !s.Pattern.covers(other.home(file)) }
	unsent, err := s.finishCommitted(ctx, other, o, keeps)
	if err != nil {
		return nil, err
	}
	// A file that returns to its folder loses its id, so its rows must be taken back first.
	if err := s.finishOutputs(ctx, other, o, unsent); err != nil {
		return nil, fault.New(fault.SourceDown, "%s", fault.Describe(err)) // it is no outage of our own outputs
	}
	if len(unsent) > 0 && len(o.Outputs) > 0 {
		if err := s.takeOver(ctx, unsent); err != nil {
			return nil, err
		}
	}
	// Without a note, its register may be in another cluster.
	judged := o.Version > 0 && s.reachesOutputs(other, o)
	for _, file := range unsent {
		name, takes := s.Pattern.nameOf(other.home(file))
		switch {
		case takes && s.searchesFor(name):
			ours, failure := s.adopt(other, file, name)
			err = errors.Join(err, failure)
			if ours != nil {
				adopted = append(adopted, ours)
			}
		case judged && !file.recorded:
			err = errors.Join(err, other.giveBack(file))
		case err == nil:
			err = fault.Hint(fault.New(fault.SourceDown, "%s was claimed under another pattern, and an output may hold its records already", other.claimPath(file)),
				"start the map that has that pattern, or run this one once with its earlier pattern and outputs; "+
					"or move the file out: back into its folder to send it, or away if it was sent")
		}
	}
	return adopted, err
}

// adopt makes a neighbour's claim ours, under the name that our pattern gives it.
func (s *Source) adopt(other *Folder, theirs *file, name string) (*file, error) {
	ours := &file{name: name, id: renewedID(theirs.id), info: theirs.info, arrived: theirs.arrived, claimed: true, recorded: theirs.recorded}
	if theirs.marker != "" {
		ours.marker = filepath.Join(filepath.Dir(name), filepath.Base(theirs.marker))
		// The file and its marker move one by one. An empty marker stands in, so that a crash never leaves the file without one.
		if err := s.withRoom(func() error { return createEmpty(s.markerPath(ours)) }); err != nil {
			return nil, err
		}
	}
	if err := s.hide(false, other.claimPath(theirs), s.claimPath(ours)); err != nil {
		return nil, errors.Join(err, s.moveMarker(ours, ""))
	}
	other.dropClaim(theirs)
	if theirs.marker == "" {
		return ours, nil
	}
	if err := s.hide(false, other.markerPath(theirs), s.markerPath(ours)); err != nil {
		return ours, err
	}
	return ours, removeEmpty(filepath.Join(other.beside(markersPrefix), theirs.id))
}

func createEmpty(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o666)
}

// giveBack returns an unsent file that our pattern does not take to its folder. If its name is taken, it gets its id as well.
func (f *Folder) giveBack(file *file) error {
	to := f.home(file)
	if _, err := os.Lstat(to); err == nil {
		to = filepath.Join(filepath.Dir(to), withID(filepath.Base(to), file.id))
	}
	err := f.withRoom(func() error {
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		// The marker goes first. If a crash left it hidden, the file would wait for it for ever.
		if err := f.moveMarker(file, to); err != nil {
			return err
		}
		return renameNew(f.claimPath(file), to)
	})
	if err != nil {
		return err
	}
	f.log.Warn(to + " was claimed under another pattern and has not been sent, so it is back in its folder")
	f.dropClaim(file)
	return nil
}

// hasAbandonedClaim reports whether a neighbour's claim has lain since the last call, and
// its process has ended. That leaves a process which is restarted the time to settle its own.
func (s *Source) hasAbandonedClaim() (found bool) {
	before := s.theirs
	s.theirs = map[string]bool{}
	for _, other := range s.neighbours() {
		claims, ended := other.leftovers()
		lying := false
		for _, id := range claims {
			s.theirs[id] = true
			lying = lying || before[id] && !s.declined[id]
		}
		if lying || len(ended) > 0 {
			// A failure was logged when this Source began, or will be when the next does.
			_ = other.ifAbandoned(func(owner) error {
				found = found || lying
				return nil
			})
		}
	}
	return found
}
