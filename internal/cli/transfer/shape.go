package transfer

import (
	"kafka-adapter/header"
	"kafka-adapter/internal/cli/console"
)

// isText reports whether each message is a line, whatever the layout says.
func isText(shape header.Options) bool {
	return shape.Format == header.Lines || shape.Format == header.JSON
}

// isFramed reports whether messages are frames or sized payloads.
func isFramed(shape header.Options) bool {
	return !isText(shape) && (shape.Layout.Version > 0 || shape.Layout.Logical)
}

// newShape warns of the commands that the format leaves without an effect.
func newShape(con *console.Console, format header.Format, layout header.Layout) header.Options {
	shape := header.Options{Format: format, Layout: layout, Warn: warnOn(con)}
	if isText(shape) && layout.Version > 0 {
		con.Warn("--format " + string(format) + " has no frames, so -HDR has no effect")
	}
	switch {
	case isFramed(shape):
	case layout.EmptyTombstones:
		con.Warn("-NULLS false has no effect without frames or sized payloads")
	case layout.KeepNulls && format != header.JSON: // JSON keeps nulls in any case
		con.Warn("-NULLS has no effect on bare payloads or lines; -HDR and --format json can keep a null")
	}
	return shape
}

func warnOn(con *console.Console) func(string) {
	return func(text string) { con.Warn(text) }
}
