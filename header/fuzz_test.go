package header_test

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"kafka-adapter/header"
)

// checkAnyInput holds for all bytes: they are read or refused as bad input,
// the same however they arrive, and what is read survives being written.
func checkAnyInput(t *testing.T, o header.Options, data []byte) {
	messages, err := decode(o, bytes.NewReader(data))
	if err != nil {
		wantBadInput(t, err)
	}
	slowly, slowErr := decode(o, &pieces{data, 1})
	wantSame(t, messages, slowly)
	wantSame(t, err == nil, slowErr == nil)
	if o.Format != header.Lines {
		wantMessages(t, o, bytes.NewReader(encode(t, o, messages...)), messages...)
	}
}

func FuzzFrames(f *testing.F) {
	for _, v := range vectors(f) {
		f.Add(unhex(f, &v.Frame), uint8(v.Version))
	}
	f.Add(encode(f, logical, order()), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, version uint8) {
		checkAnyInput(t, header.Options{Layout: header.Layout{Version: int(version % 4), Logical: true, KeepNulls: true}}, data)
	})
}

func FuzzLines(f *testing.F) {
	f.Add([]byte("\xef\xbb\xbfa\r\n\nb"))
	f.Add([]byte("\xff\xfea\x00\n\x00"))
	f.Fuzz(func(t *testing.T, data []byte) { checkAnyInput(t, lines, data) })
}

func FuzzJSON(f *testing.F) {
	f.Add(encode(f, jsonl, order(), header.Message{Key: []byte{0xff}}))
	f.Add([]byte("[{\"value\":{\"a\":\n[1e3,\"\\ud83d\\ude00\"]},\"headers\":{\"a\":1}}]"))
	f.Fuzz(func(t *testing.T, data []byte) { checkAnyInput(t, jsonl, data) })
}

// FuzzJSONValue holds our scanner against the standard library's.
func FuzzJSONValue(f *testing.F) {
	for _, seed := range []string{`"a\n\u00e9"`, `-0.5E+3`, `{"a":[true,null]}`, `1.`, `[1,]`, `"\ud83d\udeX0"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		line := append(append([]byte(`{"value":`), value...), '}')
		got, err := decode(jsonl, bytes.NewReader(line))
		if err != nil {
			weAreStricter := !utf8.Valid(value) || bytes.Contains(bytes.ToLower(value), []byte(`\ud`)) || len(value) > 400
			if json.Valid(value) && !weAreStricter {
				t.Fatalf("refused valid JSON: %v", err)
			}
			return
		}
		if len(got) == 1 && !json.Valid(line) {
			t.Fatalf("accepted %q", line)
		}
		if text := new(string); json.Unmarshal(value, &text) == nil && text != nil {
			wantSame(t, *text, string(got[0].Value))
		}
	})
}
