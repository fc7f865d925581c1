package folder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
)

// statePrefix begins the name of a stateNote, which ends with that of the state's place.
const statePrefix = "state1-"

// stateNote says that the folder's files have been mapped with some state.
type stateNote struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
}

// statePath is the same for all patterns of one folder.
func (f *Folder) statePath(name string) string {
	return filepath.Join(filepath.Dir(f.claims), statePrefix+name)
}

// Witnessed implements card.Witness.
func (in *input) Witnessed(_ context.Context, _ *card.Env, name string) ([]string, error) {
	f := New(in.Settings, nil, nil, nil)
	text, err := os.ReadFile(f.statePath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, f.failure(err)
	}
	var note stateNote
	if json.Unmarshal(text, &note) != nil || note.Version != 1 {
		return nil, fault.Refuse(fmt.Sprintf("%s is damaged", f.statePath(name)), "remove it, if you are sure that "+name+" is whole")
	}
	return []string{note.ID}, nil
}

// Witness implements card.Witness. A folder whose files stay where they are has no progress, and is not written to.
func (in *input) Witness(_ *card.Env, place card.StatePlace) error {
	f := New(in.Settings, nil, nil, nil)
	path := f.statePath(place.Name)
	if _, err := os.Stat(path); err == nil || !in.Moves() {
		return nil
	}
	text, _ := json.Marshal(stateNote{Version: 1, ID: place.ID}) // a string and a number cannot fail
	return f.failure(writeWhole(path, string(text)+"\n"))
}
