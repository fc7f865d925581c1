package console

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
)

// handler prints log records for a person: no time, and a label only where
// something is wrong.
type handler struct {
	console *Console
	attrs   string // already formatted
	group   string // prefix of the keys that follow
}

func (h *handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h *handler) Handle(_ context.Context, record slog.Record) error {
	line := record.Message + h.attrs
	for attr := range record.Attrs {
		line += formatAttr(h.group, attr)
	}
	switch {
	case record.Level >= slog.LevelError:
		line = "error: " + line
	case record.Level >= slog.LevelWarn:
		line = "warning: " + line
	}
	h.console.print(prefix + Printable(line) + "\n")
	return nil
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	next := *h
	for _, attr := range attrs {
		next.attrs += formatAttr(h.group, attr)
	}
	return &next
}

func (h *handler) WithGroup(name string) slog.Handler {
	next := *h
	next.group = inGroup(h.group, name)
	return &next
}

func inGroup(group, name string) string {
	if name == "" {
		return group
	}
	return group + name + "."
}

func formatAttr(group string, attr slog.Attr) (text string) {
	value := attr.Value.Resolve()
	if value.Kind() == slog.KindGroup {
		for _, inner := range value.Group() {
			text += formatAttr(inGroup(group, attr.Key), inner)
		}
		return text
	}
	if attr.Key == "" {
		return ""
	}
	text = value.String()
	if text == "" || strings.ContainsAny(text, " =\"") {
		text = strconv.Quote(text)
	}
	return " " + group + attr.Key + "=" + text
}
