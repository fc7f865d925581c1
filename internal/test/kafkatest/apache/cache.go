package apache

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// The folder is looked up at the start, because some tests then move to a temporary home.
var userCache, errUserCache = os.UserCacheDir()

// Cached returns the folder kafka-adapter/product/part in the user's cache folder.
// On first use fill is given an empty folder, which takes that name once it is complete.
func Cached(product, part string, fill func(dir string) error) (string, error) {
	if errUserCache != nil {
		return "", errUserCache
	}
	parent := filepath.Join(userCache, "kafka-adapter", product)
	if err := os.MkdirAll(parent, 0o750); err != nil {
		return "", err
	}
	// go test runs packages side by side, and each may get here.
	lock := flock.New(filepath.Join(parent, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	dir := filepath.Join(parent, part)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := os.Mkdir(partial, 0o750); err != nil {
		return "", err
	}
	if err := fill(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}
