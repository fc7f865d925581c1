package folder

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// abandoned returns a neighbour of f, and its claim on a.csv with a marker.
func abandoned(t *testing.T, f *Folder, marker string) (*Folder, *file) {
	claims := filepath.Join(filepath.Dir(f.claims), claimsPrefix+"other")
	other := newAt(claims, Settings{Pattern: Pattern{dir: f.Pattern.dir}}, f.tally, f.log)
	claim := &file{name: "a.csv", id: "ID", marker: marker, claimed: true}
	must(t, createEmpty(other.claimPath(claim)))
	must(t, createEmpty(other.markerPath(claim)))
	return other, claim
}

func TestAMarkerThatIsGivenBackVouchesForItsOwnFile(t *testing.T) {
	for marker, want := range map[string][]string{
		"a.csv.ok": {hiddenFolder, "a-ID.csv", "a-ID.csv.ok", "a.csv"},
		"a.ok":     {hiddenFolder, "a-ID.csv", "a-ID.ok", "a.csv"},
	} {
		other, claim := abandoned(t, locked(t, t.TempDir()), marker)
		must(t, createEmpty(other.home(claim))) // the next upload has begun
		must(t, other.giveBack(claim))
		entries, err := os.ReadDir(other.Pattern.dir)
		must(t, err)
		if !slices.EqualFunc(entries, want, func(entry os.DirEntry, name string) bool { return entry.Name() == name }) {
			t.Errorf("the folder holds %v, want %v", entries, want)
		}
	}
}

// A marker's move that fails leaves what a crash just before it would.
func TestAFileIsNotGivenBackBeforeItsMarker(t *testing.T) {
	other, claim := abandoned(t, locked(t, t.TempDir()), "a.ok")
	for _, taken := range []string{"a.ok", "a-ID.ok"} {
		must(t, createEmpty(filepath.Join(other.Pattern.dir, taken)))
	}
	if other.giveBack(claim) == nil {
		t.Fatal("the marker has found a place")
	}
	_, err := os.Lstat(other.claimPath(claim))
	must(t, err)
}

func TestAnAdoptedFileIsNeverWithoutAMarker(t *testing.T) {
	f := locked(t, t.TempDir())
	other, claim := abandoned(t, f, "a.ok")
	must(t, os.Remove(other.markerPath(claim)))
	ours, _ := (&Source{Folder: f}).adopt(other, claim, claim.name)
	markers, err := readClaims(f.beside(markersPrefix))
	must(t, err)
	if len(markers) != 1 || markers[0].id != ours.id || markers[0].name != "a.ok" {
		t.Errorf("the markers are %v", markers)
	}
}
