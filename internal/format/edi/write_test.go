package edi_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/edi"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

const (
	toBuyer      = `"ISA":{"ISA05":"ZZ","ISA06":"SELLER","ISA07":"ZZ","ISA08":"BUYER"},`
	invoiceStart = toBuyer + `"GS":{"GS01":"IN","GS08":"005010"},"ST":{"ST01":"810"}`
	invoicStart  = `"UNB":{"UNB02_1":"SELLER","UNB03_1":"BUYER"},"UNH":{"UNH02_1":"INVOIC","UNH02_2":"D","UNH02_3":"96A","UNH02_4":"UN"}`

	writtenISA = "ISA*00*          *00*          *ZZ*SELLER         *ZZ*BUYER          *260131*0930*^*00501*000000007*0*P*>~"
	writtenGS  = "GS*IN*SELLER*BUYER*20260131*0930*7*X*005010~"
)

var seventh = format.Stamp{Time: time.Date(2026, 1, 31, 9, 30, 0, 0, time.UTC), Number: record.NewInt(7)}

// openOutput returns the codec of an output card with these keys.
func openOutput(f *format.Format, keys string) (format.Codec, error) {
	file, err := yamlfile.Parse("map.yaml", keys)
	if err != nil {
		return nil, err
	}
	codec, err := f.New(format.Card{Fields: file.Root().Fields("control", "delimiters", "line_end", "encoding", "ack"), Output: true})
	if err == nil {
		err = file.Err()
	}
	return codec, err
}

func outputOf(t testing.TB, f *format.Format, keys string) format.Codec {
	t.Helper()
	codec, err := openOutput(f, keys)
	if err != nil {
		t.Fatal(err)
	}
	return codec
}

func bodyOf(t testing.TB, codec format.Codec, result string) ([]byte, error) {
	t.Helper()
	v, err := json.Parse(new(record.Arena), result)
	if err != nil {
		t.Fatal(err)
	}
	return codec.(format.Numbered).AppendStamped(nil, v, seventh)
}

func messageOf(t testing.TB, codec format.Codec, result string) (string, error) {
	t.Helper()
	body, err := bodyOf(t, codec, result)
	if err != nil {
		return "", err
	}
	message, err := wrap.Message(nil, codec, body, nil)
	return string(message), err
}

// fileOf writes the results as commits would, each of which takes the envelope up by its state. It also returns the last state.
func fileOf(t testing.TB, codec format.Codec, file format.File, results ...string) (text string, state []byte, err error) {
	t.Helper()
	var data []byte
	envelope := codec.NewEnvelope(file)
	for i, result := range results {
		body, err := bodyOf(t, codec, result)
		if err == nil && i == 0 {
			data, err = envelope.Begin(nil, body)
		}
		if err == nil {
			data, err = envelope.Wrap(data, body)
		}
		if err != nil {
			return "", nil, err
		}
		envelope.Add(body)
		clear(body)
		state = envelope.State()
		envelope = codec.NewEnvelope(file)
		if !envelope.Restore(state) {
			t.Fatal("the envelope does not take its own state")
		}
	}
	return string(envelope.End(data, format.Tally{Records: int64(len(results))})), state, nil
}

func TestTheWriterAddsPaddingDatesNumbersAndTrailers(t *testing.T) {
	for _, c := range []struct {
		format             *format.Format
		keys, result, want string
	}{
		{
			edi.X12, "", `{` + invoiceStart + `,"BIG":{"BIG02":"A1","BIG01":20260131,"BIG04":""},"REF":{"REF01":null},"N1":[{"N101":"ST","N4":{"N402":"NY"}},{"N101":"BT"}],` +
				`"HI":{"HI01_1":["A","B"],"HI01_3":[null,1.5e3],"HI02_2":null},"BIN":{"BIN02":"a*~\n"}}`,
			writtenISA + writtenGS + "ST*810*0001~BIG*20260131*A1~N1*ST~N4**NY~N1*BT~HI*A^B>>1500~BIN*4*a*~\n~SE*8*0001~GE*1*7~IEA*1*000000007~",
		},
		{
			edi.X12, "delimiters: {element: '|', terminator: \"\\n\"}\nline_end: crlf", `[{` + invoiceStart + `},{"REF":{"REF01":"*"}},{"DTM":{}},{"REF":{"REF01":"b"}}]`,
			strings.NewReplacer("*", "|", "~", "\n").Replace(writtenISA+writtenGS) + "ST|810|0001\nREF|*\nDTM\nREF|b\nSE|5|0001\nGE|1|7\nIEA|1|000000007\n",
		},
		{edi.X12, "", `[{` + toBuyer[:len(toBuyer)-2] + `,"ISA12":"00501"},"TA1":{"TA101":"000000001"}}]`, writtenISA + "TA1*000000001~IEA*0*000000007~"},
		{
			edi.X12, "", `[{` + invoiceStart + `},{` + invoiceStart + `}]`,
			writtenISA + writtenGS + "ST*810*0001~SE*2*0001~ST*810*0002~SE*2*0002~GE*2*7~IEA*1*000000007~",
		},
		{
			edi.EDIFACT, "delimiters: {decimal: ','}\nline_end: lf", `{` + invoicStart + `,"FTX":{"FTX04_2":"é+?':*"},"MOA":{"MOA01_1":9,"MOA01_2":12.50}}`,
			"UNA:+,? '\nUNB+UNOC:3+SELLER+BUYER+260131:0930+7'\nUNH+1+INVOIC:D:96A:UN'\nFTX++++:\xe9?+???'?:*'\nMOA+9:12,50'\nUNT+4+1'\nUNZ+1+7'\n",
		},
	} {
		got, err := messageOf(t, outputOf(t, c.format, "control: n\n"+c.keys), c.result)
		if err != nil || got != c.want {
			t.Errorf("%s gave %v and\n%q, want\n%q", c.result, err, got, c.want)
		}
	}
}

func TestWhatCannotBeWrittenFailsItsMessage(t *testing.T) {
	invoice := func(more string) string { return `{` + invoiceStart + `,` + more + `}` }
	changed := func(old, with string) string { return strings.Replace(`{`+invoiceStart+`}`, old, with, 1) }
	for result, want := range map[string]string{
		invoice(`"N1":{"N102":"A*B"}`):                               `N102 has the delimiter '*'`,
		invoice(`"N1":{"N102":"A^B"}`):                               `N102 has the delimiter '^'`,
		invoice(`"N1":{"N102":"A\nB"}`):                              "N102 has a line end",
		invoice(`"N1":{"N301":"A"}`):                                 `"N301" is not an element of N1`,
		invoice(`"N1":{"N101":"A","N101_1":"B"}`):                    "are the same element",
		invoice(`"N1":{"N101":true}`):                                "N101 is true or false",
		invoice(`"N1":{"N101_1":[1,2],"N101_2":3}`):                  "N101_1 is a list, and N101_2 is not",
		invoice(`"N1":"ST"`):                                         "N1 is text",
		invoice(`"N*":{}`):                                           "is not the tag of a segment",
		invoice(`"total":1`):                                         "is not the tag of a segment",
		invoice(`"SE":{"SE01":3}`):                                   "SE cannot stand inside a set",
		changed("BUYER", "A-BUYER-WITH-A-LONG-NAME"):                 "ISA08 is",
		changed("BUYER", "B~"):                                       "ISA08 has the delimiter",
		changed(`"ZZ"`, "1"):                                         "ISA05 is",
		changed("GS01", "GS02"):                                      "GS01 is missing",
		changed(`"005010"`, "5010"):                                  "the version for ISA12 is not known",
		changed(`"005010"}`, `"004010"},"N1":{"N101":[1,2]}`):        "no separator for repeats",
		`[{` + invoiceStart + `},` + changed("BUYER", "OTHER") + `]`: "item 2 has another ISA",
		`"ISA*00"`: "text cannot be written as x12",
		`[]`:       "ISA05 is missing",
		`{` + invoicStart + `,"FTX":{"FTX01":"€"}}`: "which UNOC lacks",
	} {
		f := edi.X12
		if strings.Contains(result, "UNB") {
			f = edi.EDIFACT
		}
		if _, err := messageOf(t, outputOf(t, f, "control: n"), result); !fault.IsData(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", result, err, want)
		}
	}
}

func TestMistakesInAnOutputsKeysAreRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"line_end: lf":                               "needs control",
		"control: {from: 5, to: 5}":                  "to must be above from",
		"control: {from: 1, to: 1000000000}":         "999999999",
		"control: n\ndelimiters: {element: A}":       "not a letter",
		"control: n\ndelimiters: {component: '*'}":   "stands for two delimiters",
		"control: n\ndelimiters: {release: '?'}":     "release",
		"control: n\ndelimiters: {element: \"\\n\"}": "only the terminator",
	} {
		if _, err := openOutput(edi.X12, keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}

func TestAFileIsOneInterchangeForOnePartner(t *testing.T) {
	codec := outputOf(t, edi.X12, "control: n")
	invoice := `{` + strings.Replace(invoiceStart, `"810"`, `"810","ST02":"0021"`, 1) + `}`
	notice := strings.Replace(invoice, `"IN"`, `"SH"`, 1)
	const both = "ST*810*0021~SE*2*0021~ST*810*0022~SE*2*0022~GE*2*7~"

	got, _, err := fileOf(t, codec, format.File{}, invoice, invoice, notice)
	want := writtenISA + writtenGS + both + "GS*SH*SELLER*BUYER*20260131*0930*1000007*X*005010~ST*810*0021~SE*2*0021~GE*1*1000007~IEA*2*000000007~"
	if err != nil || got != want {
		t.Errorf("got %v and\n%s, want\n%s", err, got, want)
	}
	got, _, err = fileOf(t, codec, format.File{Appended: true}, invoice, invoice)
	if want := strings.Repeat(writtenISA+writtenGS+"ST*810*0021~SE*2*0021~GE*1*7~IEA*1*000000007~", 2); err != nil || got != want {
		t.Errorf("got %v and\n%s, want\n%s", err, got, want)
	}
	for _, c := range []struct {
		file       format.File
		next, want string
	}{
		{format.File{}, strings.Replace(invoice, "BUYER", "OTHER", 1), "from ZZ:SELLER to ZZ:OTHER"},
		{format.File{}, strings.Replace(invoice, `"BUYER"`, `"BUYER","ISA15":"T"`, 1), "another ISA"},
		{format.File{Rolled: true}, notice, "one group"},
		{format.File{Rolled: true}, "[" + invoice + "]", "whole interchange"},
	} {
		if _, _, err := fileOf(t, codec, c.file, invoice, c.next); !wrap.IsMisfit(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.next, err, c.want)
		}
	}
}

func TestAStoredEnvelopeCountsOnlyTheSetsThatAreLeft(t *testing.T) {
	codec, rolled, invoice := outputOf(t, edi.X12, "control: n"), format.File{Rolled: true}, `{`+invoiceStart+`}`
	_, state, err := fileOf(t, codec, rolled, invoice, invoice, invoice)
	stored, readErr := os.ReadFile("testdata/envelope-1.bin")
	if err != nil || readErr != nil || string(state) != string(stored) {
		t.Fatalf("got %v, %v and the state %q", err, readErr, state)
	}
	envelope := codec.NewEnvelope(rolled)
	if !envelope.Restore(state) || outputOf(t, edi.EDIFACT, "control: n").NewEnvelope(rolled).Restore(state) {
		t.Fatal("the state must fit X12, and only that")
	}
	if got := string(envelope.End(nil, format.Tally{Records: 2})); got != "GE*2*7~IEA*1*000000007~" {
		t.Errorf("it ends with %s", got)
	}
}

func TestOnlyTheFirstSetOfAFileTakesANumber(t *testing.T) {
	codec := outputOf(t, edi.X12, "control: {from: 40, to: 50}")
	body, err := bodyOf(t, codec, `{`+invoiceStart+`}`)
	if err != nil {
		t.Fatal(err)
	}
	var asked []string
	counter := func(series string, first, last int64) int64 {
		asked = append(asked, fmt.Sprintf("%s, %d-%d", series, first, last))
		return 42
	}
	envelope := codec.NewEnvelope(format.File{Rolled: true})
	numberer := envelope.(format.Numberer)
	head, err := envelope.Begin(nil, numberer.Number(body, counter))
	envelope.Add(body)
	numberer.Number(body, counter)
	if want := strings.NewReplacer("007*", "042*", "*7*", "*42*").Replace(writtenISA + writtenGS); err != nil || string(head) != want {
		t.Errorf("got %v and %s", err, head)
	}
	// The state's topic has the name of the series in a key.
	if got := strings.Join(asked, "; "); got != "x12 ZZ:SELLER to ZZ:BUYER, 40-50" {
		t.Errorf("it asked for %s", got)
	}
}
