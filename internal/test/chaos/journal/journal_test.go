package journal

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestAPutStaysUnknownUntilItsOutcomeIsNoted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	if puts, err := Read(path); len(puts) != 0 || err != nil {
		t.Fatalf("before the first PUT: %v, %v", puts, err)
	}
	killed, finished := Put{First: 10, Unknown: 5}, Put{First: 15, Stored: 2, NotStored: 1}
	for _, p := range []Put{killed, {First: 15, Unknown: 3}, finished} {
		if err := Append(path, p); err != nil {
			t.Fatal(err)
		}
	}
	puts, err := Read(path)
	if err != nil || !slices.Equal(puts, []Put{killed, finished}) {
		t.Fatalf("got %v, %v", puts, err)
	}
	if sum := Sum(puts); sum != (Put{Stored: 2, NotStored: 1, Unknown: 5}) {
		t.Errorf("the sum is %+v", sum)
	}
}
