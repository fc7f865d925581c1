package conn

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
)

// startedTraces holds the trace files that this process has emptied, so that a
// second card or watch with the same file does not empty it again.
var startedTraces sync.Map

func openTrace(settings commands.Trace) (trace *slog.Logger, closeTrace func() error, err error) {
	closeTrace = func() error { return nil }
	if settings.Level == commands.TraceOff {
		return slog.New(slog.DiscardHandler), closeTrace, nil
	}
	out := os.Stderr
	if settings.Path != "stderr" {
		flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
		if _, started := startedTraces.LoadOrStore(settings.Path, true); !started && !settings.Append {
			flags |= os.O_TRUNC
		}
		// A verbose trace holds payloads, so it is its owner's alone.
		out, err = os.OpenFile(settings.Path, flags, 0o600)
		if err != nil {
			return nil, nil, fault.Hint(fault.New(fault.Usage, "cannot write the trace: %w", err), "name another file after -T, or stderr")
		}
		closeTrace = out.Close
	}
	level := map[commands.TraceLevel]slog.Level{
		commands.TraceErrors: slog.LevelWarn, commands.TraceNormal: slog.LevelInfo, commands.TraceVerbose: slog.LevelDebug,
	}[settings.Level]
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})), closeTrace, nil
}

// Traced writes err, if there is one, to the trace and returns it.
func Traced(trace *slog.Logger, err error) error {
	if err != nil {
		trace.Error("failed", "error", fault.Describe(err))
	}
	return err
}

// MessageTrace returns trace if it wants payloads, and else nil.
func MessageTrace(trace *slog.Logger) *slog.Logger {
	if trace.Enabled(context.Background(), slog.LevelDebug) {
		return trace
	}
	return nil
}

// TraceMessage writes a message to a trace that MessageTrace has returned.
func TraceMessage(trace *slog.Logger, event string, m *header.Message) {
	trace.Debug(event, "topic", m.Topic, "partition", m.Partition, "offset", m.Offset, "key", string(m.Key), "value", string(m.Value))
}

// TracedOffsets shows offsets as -TP writes them, and costs nothing without a trace.
type TracedOffsets logpos.Offsets

// LogValue implements slog.LogValuer.
func (o TracedOffsets) LogValue() slog.Value {
	var items []string
	for _, p := range logpos.Sorted(o) {
		items = append(items, fmt.Sprintf("%v-%d", p, o[p].Offset))
	}
	return slog.StringValue(strings.Join(items, " "))
}
