package header_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"kafka-adapter/header"
)

func TestTextsAsPeopleSaveThem(t *testing.T) {
	encodings := map[string]encoding.Encoding{
		"UTF-8":          unicode.UTF8,
		"UTF-8 with BOM": unicode.UTF8BOM,
		"UTF-16LE":       unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-32LE":       utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	}
	texts := map[header.Format][]string{
		header.Lines: {"größe\n 😀 \n", "größe\r\n\r\n\n 😀 "},
		header.JSON: {
			`{"value":"größe"}` + "\n" + `{"value":" 😀 "}` + "\n",
			"\r\n" + `{"Value": "gr\u00f6\u00DFe"}` + "\r\n\r\n" + `{"VALUE":" \ud83d\ude00 "}`,
			`{"value":"größe"}` + "\n\ufeff" + `{"value":" 😀 "}`,
			"{\n  \"value\": \"größe\"\n}\n{\n\t\"value\":\n\" 😀 \"\n}\n",
			`[{"value":"größe"},` + "\n" + `{"value":" 😀 "}]` + "\n[]\n",
		},
	}
	for name, encoding := range encodings {
		t.Run(name, func(t *testing.T) {
			for format, texts := range texts {
				for _, text := range texts {
					in := iotest.OneByteReader(encoded(t, encoding, text))
					wantMessages(t, header.Options{Format: format}, in, payloads("größe", " 😀 ")...)
					wantMessages(t, header.Options{Format: format}, iotest.DataErrReader(encoded(t, encoding, text)), payloads("größe", " 😀 ")...)
				}
			}
		})
	}
}

func encoded(t *testing.T, e encoding.Encoding, text string) *strings.Reader {
	t.Helper()
	text, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReader(text)
}

func TestLinesAreBytes(t *testing.T) {
	wantMessages(t, lines, strings.NewReader("\xffgr\xf6\na\rb\n"), payloads("\xffgr\xf6", "a\rb")...)
}

func TestJSONValuesKeepTheirText(t *testing.T) {
	for input, want := range map[string]string{
		`{"b": 1.10, "a": ["\u00e9"]}`:       `{"b": 1.10, "a": ["\u00e9"]}`,
		`123456789012345678901234567890e-2`:  `123456789012345678901234567890e-2`,
		`true`:                               `true`,
		"{\n  \"a b\": [\n    1.0\n  ]\n  }": `{"a b":[1.0]}`,
	} {
		wantMessages(t, jsonl, strings.NewReader(`{"value": `+input+` }`), payloads(want)...)
	}
}

func TestJSONShorthands(t *testing.T) {
	const input = `{"key":7,"value":null,"topic":null,"partition":null,"offset":41.0,"timestamp":"1700000000123","headers":{"a":"1","b":null}}`
	wantMessages(t, jsonl, strings.NewReader(input), header.Message{
		Partition: header.AnyPartition, Offset: 41, Timestamp: 1700000000123, Key: []byte("7"),
		Headers: []header.Field{{Key: []byte("a"), Value: []byte("1")}, {Key: []byte("b")}},
	})
}

func TestBadJSON(t *testing.T) {
	for input, want := range map[string][]string{
		`{"value":"a"}` + "\n\n" + `{"value":1.2.3}`: {"line 3, column 13, in message 2"},
		`{"value":"a"` + "\n" + `{"value":"b"}`:      {"line 2", "from line 1", "a comma or }"},
		`{"id":1}`:                                   {`unknown member "id"`, "lines format"},
		`{"key":"k"}`:                                {`no "value"`},
		`hello`:                                      {"found 'h'", "lines format"},
		`{`:                                          {"input ends"},
		`[`:                                          {"input ends"},
		`[{"value":1},`:                              {"input ends"},
		`[{"value":1}`:                               {"input ends"},
		`{"value":1,}`:                               {"double quotes"},
		`{"value":NaN}`:                              {"found 'N'"},
		`{"value":01}`:                               {"found '1'"},
		`{"value":"a","value_base64":"YQ=="}`:        {"second time"},
		`{"value_base64":"*"}`:                       {"not base64"},
		`{"value":"\ud83d"}`:                         {"surrogate"},
		`{"value":"C:\data"}`:                        {"unknown escape"},
		"{\"value\":\"a\tb\"}":                       {"control character"},
		"{\"value\":\"gr\xf6\"}":                     {"not UTF-8"},
		`{"value":1,"partition":-2}`:                 {"partition must be"},
		`{"value":1,"partition":2147483648}`:         {"partition must be"},
		`{"value":1,"timestamp":"2024-01-02"}`:       {"milliseconds"},
		`{"value":1,"headers":[{"value":"v"}]}`:      {`no "key"`},
		`{"value":1,"headers":[{"topic":"t"}]}`:      {`unknown member "topic"`},
		`{"value":1,"headers":"a=b"}`:                {"a list of headers"},
		`{"value":` + strings.Repeat("[", 201):       {"limit of 200"},
	} {
		t.Run(input[:min(len(input), 40)], func(t *testing.T) {
			_, err := decode(jsonl, strings.NewReader(input))
			wantBadInput(t, err, want...)
		})
	}
}
