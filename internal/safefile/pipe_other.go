//go:build !linux

package safefile

func pipeState(int) (unread int, gone bool) { return 0, false }
