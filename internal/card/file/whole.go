package file

import (
	"bytes"
	"fmt"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
)

// wholeKeys are the keys that need a file with a beginning and an end.
var wholeKeys = []string{"header", "trailer", "totals"}

// wholeRules are an output's rules about its files. Each may be nil.
type wholeRules struct {
	by, header, trailer *rules.Rule
	totals              card.Totals
}

func (r *wholeRules) framed() bool   { return r.header != nil || r.trailer != nil }
func (r *wholeRules) labelled() bool { return r.by != nil || len(r.totals.Names) > 0 }

// CompileFile implements card.FileCompiler.
func (out *output) CompileFile(ofRecord, ofFile card.CompileFunc) {
	fields, r := out.spec.Fields, &out.whole
	if out.roll.By {
		r.by = ofRecord(fields.Get("roll").Fields(RollKeys...).Get("by"))
	}
	r.totals = card.CompileTotals(fields.Get("totals"), ofRecord)
	r.header = r.totals.CompileAbout(fields.Get("header"), ofFile, "number", "started", "by")
	r.trailer = r.totals.CompileAbout(fields.Get("trailer"), ofFile, "number", "started", "by", "records", "totals")
	switch {
	case out.appends:
		card.Refuse(fields, "is for a file that is rolled or replaced, and this one is appended to", wholeKeys...)
	case out.spec.Format.Several:
		card.Refuse(fields, "would stand outside the envelope that the format "+out.spec.Format.Name+" writes itself", wholeKeys...)
	case out.spec.Format.Opaque:
		card.Refuse(fields, "needs a format that has records, such as text", wholeKeys...)
	case out.spec.Format.Document && !fields.Get("root").Present():
		card.Refuse(fields, "needs roll and root, as it would be a second document in the file", wholeKeys...)
	case r.trailer == nil:
		card.Refuse(fields, "has no effect without trailer, which is what reads it", "totals")
	}
}

// checkForeignWhole deals with those keys on a card that writes no file.
func checkForeignWhole(spec *card.Spec) {
	if !spec.Overridden() {
		card.Refuse(spec.Fields, "is for a file that is rolled or replaced", wholeKeys...)
		return
	}
	for _, key := range wholeKeys {
		if spec.Fields.Get(key).Present() {
			spec.Warn(spec, "it writes no file, so "+key+" has no effect")
		}
	}
}

// envelopes is writer.envelopes, with what the card adds to them.
func (out *output) envelopes(w *writer, stream bool) wrap.Maker {
	maker := w.envelopes(stream)
	if maker == nil {
		return nil
	}
	extras := &wrap.Extras{
		Gzip:     gz.Named(out.path) && !w.verbatim(),
		Labelled: out.whole.labelled(),
		Totals:   out.whole.totals.Names,
		Place:    wrap.Place{Number: 1, Started: w.env.Now().UTC()},
	}
	if w.env.Purpose == card.Test {
		extras.Gzip, extras.Apart = false, true
	}
	f := &framer{wholeRules: &out.whole, spec: out.spec, env: w.env, codec: out.spec.Codec}
	if checking, ok := f.codec.(format.Checking); ok {
		f.codec = checking.Unchecked()
	}
	if out.whole.header != nil {
		extras.Header = f.start
	}
	if out.whole.trailer != nil {
		extras.Trailer = f.end
	}
	return maker.With(extras)
}

// framer writes headers and trailers.
type framer struct {
	*wholeRules
	spec  *card.Spec
	env   *card.Env
	codec format.Codec
}

func placeFields(p wrap.Place) []record.Field {
	var by record.Value
	if p.By != "" {
		by = record.NewText(p.By)
	}
	return []record.Field{{Name: "number", Value: record.NewInt(int64(p.Number))}, {Name: "started", Value: record.NewTime(p.Started)}, {Name: "by", Value: by}}
}

func (f *framer) start(start []byte, p wrap.Place) ([]byte, error) {
	header, err := f.write(f.header, placeFields(p))
	switch {
	case err != nil && f.headerReadsBy():
		return nil, fmt.Errorf("header: %w", err)
	case err != nil:
		return nil, errFrame(fmt.Sprintf("header, with file.number = %d", p.Number), err, "correct the rule or widen its field")
	}
	// It goes before the row that names the columns, and inside a root element.
	at := len(start)
	if liner, ok := f.codec.(format.Liner); ok && f.spec.Format.Rows {
		at -= len(bytes.TrimPrefix(start, liner.ByteOrderMark()))
	}
	return slices.Concat(start[:at], header, start[at:]), nil
}

// headerReadsBy reports whether a message, which gives the value of by, may be why the header fails.
func (f *framer) headerReadsBy() bool {
	for _, path := range f.header.Paths() {
		if slices.Equal(path.Names, []string{"by"}) {
			return true
		}
	}
	return false
}

// errFrame is the failure of a header or a trailer. No single message is to blame, so none may be set aside for it.
func errFrame(what string, cause error, fix string) error {
	hint := "nothing of this commit is written: " + fix + ", and start the map again"
	if own := fault.HintOf(cause); own != "" {
		hint = own + "; " + hint
	}
	return fault.Mark(fault.NeedsPerson, fault.Refuse(what+": "+cause.Error(), hint))
}

func (f *framer) end(p wrap.Place, held format.Tally) ([]byte, error) {
	trailer, err := f.write(f.trailer, append(placeFields(p),
		record.Field{Name: "records", Value: record.NewInt(held.Records)}, record.Field{Name: "totals", Value: f.totals.Value(held.Totals)}))
	if err != nil {
		return nil, errFrame("trailer, with "+f.totals.Describe(held), err, "correct the rule or widen its field, or have roll close files sooner with records")
	}
	return trailer, nil
}

// write returns the bytes of a rule's result.
func (f *framer) write(rule *rules.Rule, file []record.Field) ([]byte, error) {
	v, err := rule.Eval(&rules.State{Vars: []record.Value{record.NewObject(file)}, Warn: f.env.WarnOnce, Fixed: f.env.Fixed, Random: f.env.Random()})
	switch {
	case err != nil, v.IsNil():
		return nil, err
	case v.Kind() == record.Object:
		return f.writeObject(v)
	}
	text, err := record.AppendText(nil, v)
	liner, hasLines := f.codec.(format.Liner)
	switch {
	case err != nil:
		return nil, fault.New(fault.BadOutput, "it must give text or an object, not %s", v.Kind())
	case !hasLines:
		return nil, fault.New(fault.BadOutput, "it must give an object, as the format %s has no lines of text", f.spec.Format.Name)
	case bytes.ContainsAny(text, "\r\n"):
		return nil, fault.New(fault.BadOutput, "it must be one line, and %s has a line break", record.Excerpt(string(text)))
	}
	return liner.AppendLine(nil, string(text))
}

// writeObject writes one record that stands apart from the others.
func (f *framer) writeObject(v record.Value) ([]byte, error) {
	if loose, ok := f.codec.(format.LooseWriter); ok {
		return loose.AppendLoose(nil, v)
	}
	body, err := f.codec.AppendBody(nil, v)
	if err != nil {
		return nil, err
	}
	data, lead, err := wrap.For(f.codec, format.File{}).New().Wrap(nil, body)
	return data[lead:], err
}

var errNoEnd = fault.Refuse("header and trailer need a file that has an end, and a watch or a pipe would only append", "add roll, on a regular file")
