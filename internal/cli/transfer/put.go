package transfer

import (
	"context"
	"runtime"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/kafka/write"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/schema"
)

// Put is the verb put. It reads standard input if path is "" or "-".
func Put(ctx context.Context, con *console.Console, pool *write.Pool, s *commands.Producer, format header.Format, path, keySeparator string) error {
	in, err := openInput(ctx, path, con.Stdin)
	if err != nil {
		return err
	}
	defer in.close()
	shape := newShape(con, format, s.Layout)
	shape.Nested = schema.Nested(s.Schemas)
	if isText(shape) && s.Layout.Logical {
		con.Warn("--format " + string(format) + " splits the input, so -LMM has no effect")
	}
	source := in.reader()
	if gz.Named(path) && (isText(shape) || isFramed(shape)) { // a bare payload is sent as it is
		source, err = in.unpacked(path)
		if err != nil {
			return err
		}
	}
	if console.IsTerminal(in.source) {
		con.Note("reading what you type; end with %s on a line of its own", endOfInputKey())
	} else {
		in.progress = con.Progress("sending", in.size)
	}

	count, err := pool.Put(ctx, s, splitKeys(header.NewReader(source, shape), keySeparator))
	in.progress.Stop()
	switch {
	case err != nil:
		return err
	case count == 0:
		con.Warn("the input holds no message, so nothing was sent")
	case s.Delivery.Acks == 0:
		con.Note("sent %s", suggest.Count(count, "message"))
	default:
		con.Note("stored %s", suggest.Count(count, "message"))
	}
	return nil
}

func endOfInputKey() string {
	if runtime.GOOS == "windows" {
		return "Ctrl-Z"
	}
	return "Ctrl-D"
}
