package header_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"kafka-adapter/header"
)

type vector struct {
	Name, Topic, Frame string
	Version            int
	Key, Value         *string
	Partition          int32
	Offset, Timestamp  int64
	Headers            [][2]*string
	Formula, Nulls     bool
}

func unhex(t testing.TB, text *string) []byte {
	t.Helper()
	if text == nil {
		return nil
	}
	data, err := hex.DecodeString(strings.ReplaceAll(*text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func vectors(t testing.TB) []vector {
	t.Helper()
	text, err := os.ReadFile("testdata/frames.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []vector }
	if err := json.Unmarshal(text, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	return file.Cases
}

func TestVectors(t *testing.T) {
	for _, v := range vectors(t) {
		t.Run(v.Name, func(t *testing.T) {
			m := header.Message{
				Topic: v.Topic, Partition: v.Partition, Offset: v.Offset, Timestamp: v.Timestamp,
				Key: unhex(t, v.Key), Value: unhex(t, v.Value),
			}
			for _, pair := range v.Headers {
				m.Headers = append(m.Headers, header.Field{Key: []byte(*pair[0]), Value: unhex(t, pair[1])})
			}
			o := header.Options{Layout: header.Layout{Version: v.Version, KeepNulls: v.Nulls, EmptyTombstones: !v.Nulls, FormulaTotal: v.Formula}}
			if got := hex.EncodeToString(encode(t, o, m)); got != v.Frame {
				t.Errorf("wrote %s\n want %s", got, v.Frame)
			}
			o.Layout.FormulaTotal = false // reading takes either total
			wantMessages(t, o, bytes.NewReader(unhex(t, &v.Frame)), surviving(m, o))
		})
	}
}

func TestATombstoneHasLengthMinusOneByDefault(t *testing.T) {
	for want, o := range map[string]header.Options{"ffffffff": logical, "000000080000000100000000ffffffff": frames(1)} {
		if got := hex.EncodeToString(encode(t, o, header.Message{})); got != want {
			t.Errorf("wrote %s, want %s", got, want)
		}
	}
}

func TestNullLengthsAreReadWithoutKeepNulls(t *testing.T) {
	frame := unhex(t, new("00000008 00000001 ffffffff ffffffff"))
	wantMessages(t, frames(1), bytes.NewReader(frame), header.Message{Partition: header.AnyPartition})
}

func TestBadFrames(t *testing.T) {
	const (
		good  = "0000000a 00000001 00000002 6b31 00000001 78 "
		place = " 00000000 0000000000000000 0000000000000000 "
	)
	for _, c := range []struct {
		name    string
		options header.Options
		input   string
		want    []string
	}{
		{"cut in the payload", frames(1), good + "0000000a 00000001 00000002 6b31 00000005 78", []string{"frame 2 at byte 19", "cut short", "after 19", "at least 23"}},
		{"a trailing line break", frames(1), good + "0a", []string{"frame 2 at byte 19", "line break"}},
		{"another version", frames(2), good, []string{"frame 1 at byte 0", "version is 1, not 2", "-HDR 1"}},
		{"little-endian", frames(1), "0a000000 01000000 02000000 6b31 01000000 78", []string{"little-endian"}},
		{"little-endian payloads", logical, "01000000 78", []string{"message 1 at byte 0", "little-endian"}},
		{"text", frames(3), hex.EncodeToString([]byte("hello, world")), []string{"looks like text"}},
		{"total too large", frames(1), "0000000b 00000001 00000002 6b31 00000001 78", []string{"size is 11", "take 10"}},
		{"total 4 short outside version 3", frames(1), "0000000a 00000001 00000006 6b316b316b31 00000001 78", []string{"size is 10", "take 14"}},
		{"negative total", frames(1), "fffffff0 00000001", []string{"too small"}},
		{"key past the header", frames(1), "0000000a 00000001 00000064 6b31 00000001 78", []string{"100 bytes of key"}},
		{"negative key length", frames(1), "00000008 00000001 fffffffe 00000000", []string{"-2 bytes of key"}},
		{"negative payload length", logical, "fffffffe", []string{"payload length is -2"}},
		{"header over the limit", frames(1), "7fffffff 00000001", []string{"128 MiB"}},
		{"payload over the limit", frames(1), "00000008 00000001 00000000 08000000", []string{"128 MiB"}},
		{"topic not UTF-8", frames(2), "00000021 00000002 00000000 00000001 ff" + place + "00000000", []string{"not UTF-8"}},
		{"partition below -1", frames(2), "00000020 00000002 00000000 00000000 fffffffe 0000000000000000 0000000000000000 00000000", []string{"partition is -2"}},
		{"half a pair in the section", frames(3), "00000029 00000003 00000000 00000000" + place + "00000005 00000001 68 00000000", []string{"Kafka header value"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := decode(c.options, bytes.NewReader(unhex(t, &c.input)))
			wantBadInput(t, err, c.want...)
		})
	}
}
