package devbroker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

const (
	registryFileName    = "registry.json"
	registryFileVersion = 1
)

// registryFile is what the data folder keeps of the registry.
type registryFile struct {
	Version int      `json:"version"`
	Changes []change `json:"changes"`
}

// change is a request that the registry accepted.
type change struct {
	Method string `json:"method"`
	URI    string `json:"uri"`
	Body   string `json:"body,omitempty"`
}

// isRegistration tells a POST that registers from one that looks up or tests a schema.
func (c change) isRegistration() bool {
	path, _, _ := strings.Cut(c.URI, "?")
	if rest, found := strings.CutPrefix(path, "/contexts/"); found {
		path = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '/' })
	}
	rest, found := strings.CutPrefix(path, "/subjects/")
	return found && strings.HasSuffix(rest, "/versions")
}

func (c change) apply(registry http.Handler) error {
	request, err := http.NewRequest(c.Method, c.URI, strings.NewReader(c.Body))
	if err != nil {
		return err
	}
	reply := httptest.NewRecorder()
	registry.ServeHTTP(reply, request)
	if reply.Code >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s is refused: %s", c.Method, c.URI, strings.TrimSpace(reply.Body.String()))
	}
	return nil
}

func loadChanges(path string) ([]change, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the registry: %w", err)
	}
	var file registryFile
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, damaged(path, err)
	}
	if file.Version != registryFileVersion {
		return nil, fault.Hint(fmt.Errorf("%s has version %d, and this program reads version %d", path, file.Version, registryFileVersion),
			"use the kafka-adapter that wrote it, or give --data another folder")
	}
	return file.Changes, nil
}

func damaged(path string, cause error) error {
	return fault.Hint(fmt.Errorf("cannot start the registry from %s: %w", path, cause),
		"restore the file, or give --data another folder")
}

func saveChanges(path string, changes []change) error {
	file, err := safefile.ReplaceVia(path, path+".draft") // the folder is locked
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(file)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(registryFile{Version: registryFileVersion, Changes: changes})
	if err == nil {
		err = file.Sync()
	}
	if err == nil {
		err = file.Publish()
	}
	if err != nil {
		file.Abort()
	}
	return err
}
