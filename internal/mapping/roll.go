package mapping

import (
	"errors"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/internal/card/file"
	"kafka-adapter/internal/card/file/ledger"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
)

var sizeUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// rolls reports whether the card writes a series of files.
func (out *output) rolls() bool { return out.medium == inFile && out.roll != ledger.Limits{} }

func readRoll(card yamlfile.Fields) ledger.Limits {
	value := card.Get("roll")
	const example = "write roll: {every: 1h}, with any of every, records and size"
	if !value.Present() && !value.Blank() {
		refuse(card, "needs roll, as only a file that is closed can have an end tag", "root")
		return ledger.Limits{}
	}
	if !value.IsMapping() {
		value.Check(fault.Hint(errors.New("roll must say when a file is closed"), example))
		return ledger.Limits{}
	}
	f := value.Fields("every", "records", "size")
	limits := ledger.Limits{Every: f.Get("every").Duration(0), Records: int64(f.Get("records").Int(0, 1, math.MaxInt32)), Size: readSize(f.Get("size"))}
	switch {
	case f.Get("every").Present() && (limits.Every < time.Second || limits.Every%time.Second != 0):
		f.Get("every").Fail("every must be a whole number of seconds, and at least 1s")
	case limits == ledger.Limits{}:
		value.Check(fault.Hint(errors.New("roll must say when a file is closed"), example))
	}
	refuse(card, "and roll contradict each other: a rolled file never changes", "append")
	return limits
}

func readSize(value yamlfile.Value) int64 {
	if !value.Present() {
		return 0
	}
	text := strings.ToLower(strings.TrimSpace(value.Text()))
	digits := strings.TrimRight(text, "kmgtib")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	size := number * sizeUnits[text[len(digits):]]
	if err == nil && size >= 1 && size <= 1<<60 {
		return int64(size)
	}
	value.Fail("size must be a number of bytes such as 500kB, 100MB or 1GiB, not %q", value.Text())
	return 0
}

// checkFileKeys deals with keys that only a file has a use for. An override may have sent the card elsewhere.
func (m *Map) checkFileKeys(out *output) error {
	switch {
	case out.roll != ledger.Limits{} && out.medium != inFile && !out.fields.Get("file").Present():
		return fault.Refuse("roll needs a file", "name one with file:, or remove roll")
	case out.roll != ledger.Limits{} && out.medium != inFile:
		m.warn(out, "it writes no file, so roll has no effect")
	}
	if out.medium == onKafka && !out.format.Rows && out.fields.Get("line_end").Present() {
		m.warn(out, "a message has no line end, so line_end has no effect")
	}
	return nil
}

// openRolled readies a series of files.
func (r *Runner) openRolled(out *output, d *destination) error {
	if info, err := os.Stat(out.path); err == nil && !info.Mode().IsRegular() {
		return fault.Hint(fault.New(fault.Usage, "%s is a folder or a device", out.path), "roll needs a file's name to number, such as outbox/invoices.csv")
	}
	if r.dryRun {
		d.file, d.whole = file.New(out.path, file.Options{}), true
		return nil
	}
	options := ledger.Options{Roll: out.roll, Preamble: d.preamble, Warn: r.warnAlways}
	if codec, ok := out.codec.(format.Encloser); ok && d.records != nil {
		d.records, options.Epilogue = codec.NewEnclosedWriter()
	}
	d.whole = options.Epilogue != nil || out.roll.Records == 1
	d.noted = ledger.New(out.path, options)
	d.file = d.noted
	if err := d.noted.Usable(); err != nil {
		return err
	}
	if !r.addNoted(d.noted) {
		return fault.Refuse("an earlier card writes "+out.path+" too", "give each card a file of its own")
	}
	return nil
}
