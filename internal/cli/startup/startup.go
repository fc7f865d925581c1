// Package startup puts off the first garbage collection. The libraries' tables alone would set
// one off before main runs, which takes a tenth of the time that one message does.
// The package imports so little that it is initialised before the largest of them.
package startup

import (
	"runtime/debug"
	"time"
)

func init() {
	const oneMessage = 50 * time.Millisecond // a run of one message is over by then
	percent := debug.SetGCPercent(400)       // the first is then at 16 MiB, which bounds a run that allocates fast
	time.AfterFunc(oneMessage, func() { debug.SetGCPercent(percent) })
}
