package safefile

import "os"

// Same reports whether two paths lead to one file or folder, which need not exist yet. An empty path leads nowhere.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	return a != "" && b != "" && Resolve(a) == Resolve(b)
}
