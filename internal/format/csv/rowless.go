package csv

import (
	"slices"
	"strconv"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
)

// CheckHeader implements format.Headed.
func (r *reader) CheckHeader(wanted format.Wanted) error {
	switch {
	case r.headerLine > 0:
		return r.checkNames(wanted)
	case r.skipped == "":
		return nil
	case r.columns == nil:
		return fault.Hint(record.BadLine(r.in.Line-1, "the file ends before its header, within or just after the %d lines of skip", r.codec.options.Skip),
			"check that it is the right file, and complete")
	case isMarkup(r.skipped):
		return fault.Hint(record.BadLine(r.in.Line-1, "the file has no row, and %s looks like a web page", record.Excerpt(r.skipped)), "check that it is the right file")
	}
	return nil
}

func (r *reader) checkNames(wanted format.Wanted) error {
	const hint = "check that it is the right file; if such files have no header, name their cells with columns: on the card"
	var fields []record.Field
	for _, name := range r.columns {
		fields = append(fields, record.Field{Name: name})
	}
	header := record.NewRow(fields)
	has := func(name string) bool {
		_, matches := header.Find(name)
		return matches > 0
	}
	for _, name := range wanted.Needed {
		if !has(name) {
			return fault.Hint(record.BadLine(r.headerLine, "the file has no row, and its header %s lacks the column %s", record.Excerpt(r.header), record.Excerpt(name)), hint)
		}
	}
	if len(wanted.Needed) > 0 || slices.ContainsFunc(wanted.Optional, has) {
		return nil
	}
	if len(wanted.Optional) > 0 || isMarkup(r.header) || slices.ContainsFunc(r.columns, isNumber) {
		return fault.Hint(record.BadLine(r.headerLine, "the file has no row, and %s does not look like its header", record.Excerpt(r.header)), hint)
	}
	return nil
}

func isMarkup(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "<") }

func isWebPage(line string) bool {
	line = strings.ToLower(strings.TrimSpace(line))
	return strings.HasPrefix(line, "<!doctype html") || strings.HasPrefix(line, "<html")
}

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil && strings.ContainsAny(cell, "0123456789")
}
