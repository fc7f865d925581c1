// Package writers tells whether a process has a file open for writing. Ask
// the system with Probe. Where that gives no answer, a Tracker may have seen the writer come.
package writers

import "os"

// State is what is known of a file's writers.
type State int

// The states.
const (
	Unknown State = iota
	Open          // a process has the file open for writing
	Closed        // no process has
)

// ProbePath is Probe for a file that is not open yet. It follows no link, and never waits for a pipe.
func ProbePath(path string) State {
	file, err := os.OpenFile(path, probeFlags, 0)
	if err != nil {
		return Unknown
	}
	defer file.Close()
	return Probe(file)
}
