package adapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/safefile"
)

const offsetFileVersion = 1

type offsetFile struct {
	Version int           `json:"version"`
	Offsets []offsetEntry `json:"offsets"`
}

// The pointers tell a field that was left out from a 0.
type offsetEntry struct {
	Topic     string `json:"topic"`
	Partition *int32 `json:"partition"`
	Offset    *int64 `json:"offset"`
	Epoch     *int32 `json:"epoch"`
	// TopicID and Files may be left out. Programs that do not know them pass over them, so the version is still 1.
	TopicID string `json:"topic_id,omitempty"`
	Files   string `json:"files,omitempty"`
}

func readOffsetFile(path string) (Offsets, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return Offsets{}, nil
	}
	// People edit this file to rewind, so it may come back with a BOM or in UTF-16.
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parseOffsetFile(text)
}

func parseOffsetFile(text string) (Offsets, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("it is empty")
	}
	var file offsetFile
	err := json.Unmarshal([]byte(text), &file)
	switch {
	case file.Version > offsetFileVersion:
		return nil, fmt.Errorf("it has version %d, and this program reads version %d", file.Version, offsetFileVersion)
	case err != nil:
		return nil, err
	case file.Version != offsetFileVersion || file.Offsets == nil:
		return nil, fmt.Errorf(`it lacks "version": %d or the list of "offsets"`, offsetFileVersion)
	}
	offsets := Offsets{}
	for i, entry := range file.Offsets {
		if entry.Topic == "" || entry.Partition == nil || entry.Offset == nil || *entry.Partition < 0 || *entry.Offset < 0 {
			return nil, fmt.Errorf("entry %d needs a topic, and a partition and an offset of 0 or more", i+1)
		}
		partition := Partition{Topic: entry.Topic, Index: *entry.Partition}
		if _, repeated := offsets[partition]; repeated {
			return nil, fmt.Errorf("entry %d repeats %s:%d", i+1, partition.Topic, partition.Index)
		}
		if entry.TopicID != "" {
			if _, err := cluster.ParseTopicID(entry.TopicID); err != nil {
				return nil, fmt.Errorf("entry %d: %w", i+1, err)
			}
		}
		offsets[partition] = Position{Offset: *entry.Offset, Epoch: *cmp.Or(entry.Epoch, new(int32(-1))), TopicID: entry.TopicID, Files: entry.Files}
	}
	return offsets, nil
}

func writeOffsetFile(path string, offsets Offsets) error {
	file := offsetFile{Version: offsetFileVersion, Offsets: []offsetEntry{}}
	for partition, filed := range offsets {
		entry := offsetEntry{Topic: partition.Topic, Partition: &partition.Index, Offset: &filed.Offset, Epoch: &filed.Epoch, TopicID: filed.TopicID, Files: filed.Files}
		file.Offsets = append(file.Offsets, entry)
	}
	slices.SortFunc(file.Offsets, func(a, b offsetEntry) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(*a.Partition, *b.Partition))
	})
	data, err := json.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	draft, err := safefile.ReplaceVia(path, path+".new")
	if err != nil {
		return err
	}
	_, err = draft.Write(append(data, '\n'))
	if err = cmp.Or(err, draft.Sync()); err == nil {
		err = draft.Publish()
	}
	if err != nil {
		draft.Abort()
	}
	return err
}
