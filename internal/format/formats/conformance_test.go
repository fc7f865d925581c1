package formats_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/format/record"
)

// samples holds, for each format, two values that it keeps as they are. A format without a row here fails the suite.
var samples = map[string][2]string{
	"bytes": {`"Köln"`, `"€"`},
	"text":  {`"Köln"`, `"€"`},
	"json":  {`{"id":1.50,"city":"Köln"}`, `{"id":2,"city":"€"}`},
	"xml":   {`{"order":{"id":"1","city":"Köln"}}`, `{"order":"€"}`},
	"fixed": {`{"id":1.50,"city":"Köln"}`, `{"id":2.00,"city":"€"}`},
	"csv":   {`{"id":"1","city":"Köln"}`, `{"id":"2","city":"€"}`},

	"x12":     {x12Set("1", "Köln"), x12Set("2", "€")},
	"edifact": {edifactMessage("1", "Köln"), edifactMessage("2", "€")},
}

func x12Set(number, city string) string {
	return fmt.Sprintf(`{"ISA":{"ISA01":"00","ISA03":"00","ISA05":"ZZ","ISA06":"A","ISA07":"ZZ","ISA08":"B","ISA09":"260304","ISA10":"0506",`+
		`"ISA11":"U","ISA12":"00401","ISA13":"00000000%s","ISA14":"0","ISA15":"P","ISA16":":"},`+
		`"GS":{"GS01":"PO","GS02":"A","GS03":"B","GS04":"20260304","GS05":"0506","GS06":"%[1]s","GS07":"X","GS08":"004010"},`+
		`"ST":{"ST01":"850","ST02":"0001"},"N4":{"N401":%q}}`, number, city)
}

func edifactMessage(number, city string) string {
	return fmt.Sprintf(`{"UNB":{"UNB01_1":"UNOW","UNB01_2":"3","UNB02":"A","UNB03":"B","UNB04_1":"260304","UNB04_2":"0506","UNB05":%q},`+
		`"UNH":{"UNH01":"1","UNH02_1":"ORDERS","UNH02_2":"D","UNH02_3":"96A","UNH02_4":"UN"},"NAD":{"NAD06":%q}}`, number, city)
}

// TestConformance holds every format to what package format promises.
func TestConformance(t *testing.T) {
	for _, f := range formats.All {
		t.Run(f.Name, func(t *testing.T) {
			options, sample := cardKeys{Format: f}, samples[f.Name]
			codec, first := newCodec(t, options), parse(t, sample[0])
			expect := func(what, got, want string, err error) {
				t.Helper()
				if err != nil || got != want {
					t.Errorf("%s: got %s, %v; want %s", what, got, err, want)
				}
			}

			var workers sync.WaitGroup
			for range 4 {
				workers.Go(func() {
					message, err := codec.Encode(t.Context(), []byte("kept"), first)
					message, kept := bytes.CutPrefix(message, []byte("kept"))
					if err != nil || !kept {
						t.Errorf("Encode must append: got %q, %v", message, err)
					}
					v, err := format.Decode(t.Context(), codec, nil, message)
					clear(message) // without an arena, the value owns its memory
					expect("a message", show(t, v), sample[0], err)
				})
			}
			workers.Wait()
			tombstone, err := format.Decode(t.Context(), codec, nil, nil)
			expect("a tombstone", show(t, tombstone), "null", err)

			got, err := readAll(t, options, strings.NewReader(""))
			expect("an empty file", got, "", err)
			file, err := writeAll(t, codec, "", "["+sample[0]+"]")
			expect("writing a file", "", "", err)
			records := sample[0]
			if !f.Document {
				more, err := writeAll(t, codec, file, "["+sample[1]+"]")
				expect("appending", "", "", err)
				file, records = file+more, records+" "+sample[1]
			}
			got, err = readAll(t, options, iotest.OneByteReader(strings.NewReader(file)))
			expect("a file", regexp.MustCompile(`(^| )\d+:`).ReplaceAllString(got, "$1"), records, err)

			broken := errors.New("the disk is gone")
			if _, err := readAll(t, options, io.MultiReader(strings.NewReader(file[:2]), iotest.ErrReader(broken))); !errors.Is(err, broken) || fault.IsData(err) {
				t.Errorf("a failed read is neither the end nor bad data: %v", err)
			}
			deep := first
			for range record.MaxDepth + 1 {
				deep = record.NewObject([]record.Field{{Name: "a", Value: deep}})
			}
			if _, err := codec.Encode(t.Context(), nil, deep); !fault.IsData(err) {
				t.Errorf("what the format cannot hold is bad data: %v", err)
			}
		})
	}
}
