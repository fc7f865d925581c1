package safefile

import (
	"os"
	"path/filepath"
)

// Same reports whether two paths lead to one file or folder, which need not exist yet. An empty path leads nowhere.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	pathA, errA := filepath.Abs(a)
	pathB, errB := filepath.Abs(b)
	return a != "" && b != "" && errA == nil && errB == nil && pathA == pathB
}
