// Package release builds the released kafka-adapter from git, for tests and
// benchmarks that run it beside the present one.
package release

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Commit is the release.
const Commit = "ffc80a25ccb17ae4e6c486cfe11f41b04f7c2dd6"

const binaryVariable = "KAFKA_RELEASE_BINARY"

// ErrNoHistory means that there is nothing to build from, as in a source archive or a shallow clone.
var ErrNoHistory = errors.New("git does not have the release's commit here; use a full clone, or set " + binaryVariable)

// Binary returns the path of the released program. Unless KAFKA_RELEASE_BINARY names one, it is
// built on first use into the user's cache folder, which takes a working directory inside the clone.
func Binary() (string, error) {
	if path := os.Getenv(binaryVariable); path != "" {
		return filepath.Abs(path)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "kafka-adapter", "release-"+Commit[:7], "kafka-adapter")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := BuildProgram(nil, path); err != nil {
		return "", fmt.Errorf("building the release, %.7s: %w", Commit, err)
	}
	return path, nil
}

// BuildProgram builds a main package against the release's Go API, or the release's own program if that is nil.
// It works in a folder of its own and renames the result, since several packages' tests may build at once.
func BuildProgram(program fs.FS, path string) error {
	source, err := Source()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), "source-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.CopyFS(dir, source); err != nil {
		return err
	}
	main := "./cmd/kafka-adapter"
	if program != nil {
		main = "./program"
		if err := os.CopyFS(filepath.Join(dir, main), program); err != nil {
			return err
		}
	}
	// With -trimpath, Go's build cache serves every package that has not changed since.
	built := filepath.Join(dir, filepath.Base(path))
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", built, main)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return os.Rename(built, path)
}

// Source returns the release's files.
func Source() (fs.FS, error) {
	// In a folder below the top, git archive would take only that folder.
	top, err := git("rev-parse", "--show-toplevel")
	if err == nil {
		_, err = git("cat-file", "-e", Commit)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrNoHistory, err)
	}
	zipped, err := git("-C", strings.TrimSpace(string(top)), "archive", "--format=zip", Commit)
	if err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
}

func git(args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w %s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return output, nil
}
