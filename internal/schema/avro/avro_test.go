package avro

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	judge "github.com/twmb/avro"

	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

func parse(t testing.TB, text string) *Schema {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

func encode(s *Schema, text string, style datum.Style) ([]byte, error) {
	v, err := json.Parse(nil, text)
	if err != nil {
		return nil, err
	}
	return s.Encode(nil, v, style)
}

// decode also holds AppendJSON to the same result, so that every test and fuzz target covers it.
func decode(s *Schema, data []byte, style datum.Style) (string, error) {
	var text []byte
	v, err := s.Decode(new(record.Arena), data, style)
	if err == nil {
		text, err = json.Append(nil, v)
	}
	direct, ok := s.AppendJSON(make([]byte, 0, 256), new(record.Arena), data, style)
	if ok && (err != nil || !bytes.Equal(direct, text)) {
		panic(fmt.Sprintf("AppendJSON gave %s for %x, and Decode %s (%v)", direct, data, text, err))
	}
	return string(text), err
}

// sample is one value as our JSON, and as the Go value that the judge takes.
type sample func() (string, any)

type generator struct {
	*rand.Rand
	names int
}

func (g *generator) schema(depth int) (text string, next sample) {
	g.names++
	name := fmt.Sprintf("N%d", g.names)
	switch g.IntN(9 + 4*min(depth, 1)) {
	case 0:
		return `"boolean"`, func() (string, any) { b := g.IntN(2) == 0; return fmt.Sprint(b), b }
	case 1:
		return `"int"`, func() (string, any) { n := int32(g.Uint32()) >> g.IntN(32); return fmt.Sprint(n), n }
	case 2:
		return `"long"`, func() (string, any) { n := int64(g.Uint64()) >> g.IntN(64); return fmt.Sprint(n), n }
	case 3:
		return `"double"`, func() (string, any) { f := float64(g.IntN(2e6)-1e6) / 64; return fmt.Sprint(f), f }
	case 4:
		return `"string"`, func() (string, any) { s := strings.Repeat("é€a", g.IntN(30)); return `"` + s + `"`, s }
	case 5:
		return `{"type":"enum","name":"` + name + `","symbols":["A","B"]}`, func() (string, any) { s := "AB"[g.IntN(2):][:1]; return `"` + s + `"`, s }
	case 6:
		return `{"type":"long","logicalType":"timestamp-micros"}`, func() (string, any) {
			at := time.UnixMicro(g.Int64N(8e15) - 4e15).UTC()
			return at.Format(`"2006-01-02T15:04:05.000000Z"`), at
		}
	case 7, 8:
		scale, on := g.IntN(25), [...]string{`"bytes"`, `"fixed","size":16,"name":"` + name + `"`}[g.IntN(2)]
		return fmt.Sprintf(`{"type":%s,"logicalType":"decimal","precision":38,"scale":%d}`, on, scale), func() (string, any) {
			n := new(big.Int).Mul(big.NewInt(int64(g.Uint64())>>g.IntN(64)), big.NewInt(g.Int64()>>g.IntN(63)|1))
			r := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
			return r.FloatString(scale), r
		}
	}
	inner, item := g.schema(depth - 1)
	switch g.IntN(3) {
	case 0:
		return `{"type":"array","items":` + inner + `}`, func() (string, any) {
			var texts []string
			values := []any{}
			for range g.IntN(4) {
				text, value := item()
				texts, values = append(texts, text), append(values, value)
			}
			return "[" + strings.Join(texts, ",") + "]", values
		}
	case 1:
		return `{"type":"map","values":` + inner + `}`, func() (string, any) {
			text, value := item()
			return `{"k":` + text + `}`, map[string]any{"k": value}
		}
	}
	other, optional := g.schema(depth - 1)
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[{"name":"z","type":%s},{"name":"a","type":["null",%s]}]}`, name, inner, other),
		func() (string, any) {
			z, zValue := item()
			a, aValue := optional()
			if g.IntN(3) == 0 {
				a, aValue = "null", nil
			}
			return `{"z":` + z + `,"a":` + a + `}`, map[string]any{"z": zValue, "a": aValue}
		}
}

func TestRandomSchemasAgreeWithAnotherLibrary(t *testing.T) {
	for seed := range uint64(400) {
		text, next := (&generator{Rand: rand.New(rand.NewPCG(seed, 1))}).schema(4)
		ours, theirs := parse(t, text), judge.MustParse(text)
		for range 5 {
			want, value := next()
			wire, err := theirs.AppendEncode(nil, value)
			if err != nil {
				t.Fatalf("seed %d: the judge refuses %s: %v", seed, want, err)
			}
			if got, err := decode(ours, wire, datum.Style{}); got != want {
				t.Fatalf("seed %d, %s: read %s (%v), want %s", seed, text, got, err, want)
			}
			if got, err := encode(ours, want, datum.Style{}); !bytes.Equal(got, wire) {
				t.Fatalf("seed %d, %s: wrote %s as %x (%v), want %x", seed, text, want, got, err, wire)
			}
			strict, _ := decode(ours, wire, datum.Style{Strict: true})
			if got, err := encode(ours, strict, datum.Style{Strict: true}); !bytes.Equal(got, wire) {
				t.Fatalf("seed %d, %s: wrote the strict %s as %x (%v), want %x", seed, text, strict, got, err, wire)
			}
		}
	}
}

const (
	money   = `{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}`
	payment = `[{"type":"record","name":"shop.Sale","fields":[{"name":"id","type":"int"}]},
		{"type":"record","name":"shop.Refund","fields":[{"name":"id","type":"int"},{"name":"why","type":"string","default":""}]}]`
	oracleNumber = `{"type":"bytes","logicalType":"decimal","scale":127,"precision":64}`
	bigDecimal   = `{"type":"bytes","logicalType":"big-decimal"}`
	duration     = `{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`
	uuidText     = `{"type":"string","logicalType":"uuid"}`
	readings     = `[{"type":"record","name":"Rough","fields":[{"name":"v","type":["null","float"]}]},
		{"type":"record","name":"Fine","fields":[{"name":"v","type":"double"}]}]`
	order = `{"type":"record","name":"Order","namespace":"my-shop","fields":[
		{"name":"items","type":{"type":"array","items":{"type":"record","name":"Item","fields":[{"name":"price","type":` + money + `}]}}},
		{"name":"note","type":["string","null"],"default":null},
		{"name":"odd","type":"int","default":"none"},
		{"name":"next","type":["null","Order"],"default":null}]}`
)

func TestWhatAPutTakesAndAGetGives(t *testing.T) {
	for _, c := range []struct{ schema, put, want string }{
		{`"long"`, `"9007199254740993"`, `9007199254740993`},
		{`"int"`, `1.5`, "error: whole number"},
		{`"int"`, `2147483648`, "error: 32 bits"},
		{`"string"`, `5`, "error: expected text"},
		{money, `"12.3"`, `12.30`},
		{money, `-1e3`, `-1000.00`},
		{money, `1.234`, "error: at most 2 decimal places"},
		{money, `10000`, "error: at most 6 digits"},
		{`"float"`, `0.1`, `0.1`},
		{`"float"`, `1e39`, "error: fits a float"},
		{`"double"`, `"-Infinity"`, `"-Infinity"`},
		{`"bytes"`, `"/w=="`, `"/w=="`},
		{`{"type":"fixed","name":"F","size":2}`, `"/w=="`, "error: expected 2 bytes"},
		{`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, `"00112233-4455-6677-8899-AABBCCDDEEFF"`, `"00112233-4455-6677-8899-aabbccddeeff"`},
		{`{"type":"int","logicalType":"date"}`, `-1`, `"1969-12-31"`},
		{`{"type":"int","logicalType":"time-millis"}`, `"03:04:05.6"`, `"03:04:05.600"`},
		{`{"type":"long","logicalType":"timestamp-millis"}`, `"2026-01-02T04:04:05+01:00"`, `"2026-01-02T03:04:05.000Z"`},
		{`{"type":"long","logicalType":"timestamp-millis"}`, `"2026-01-02T03:04:05.6789Z"`, "error: steps of 1ms"},
		{`{"type":"long","logicalType":"timestamp-millis"}`, `9223372036854775807`, `9223372036854775807`},
		{`{"type":"long","logicalType":"local-timestamp-nanos"}`, `-1`, `"1969-12-31T23:59:59.999999999"`},
		{`["int","long"]`, `{"long":1}`, `{"long":1}`},
		{`["int","long"]`, `5000000000`, `{"long":5000000000}`},
		{`["float","double"]`, `0.1234567890123`, `{"double":0.1234567890123}`},
		{`["float","double"]`, `0.1`, `{"double":0.1}`},
		{`["float","double"]`, `0.5`, `{"float":0.5}`},
		{`["float","double"]`, `0.12345678901234567890123`, `{"double":0.12345678901234568}`},
		{`["null","float","long"]`, `16777217`, `{"long":16777217}`},
		{`["null","float","long"]`, `0.1`, `{"float":0.1}`},
		{`["double","long"]`, `9007199254740993`, `{"long":9007199254740993}`},
		{`["double","long"]`, `1152921504606847000`, `{"long":1152921504606847000}`},
		{`["double","long"]`, `7`, `{"double":7}`},
		{`["float",` + money + `]`, `19.99`, `{"bytes":19.99}`},
		{`["null","float"]`, `0.1234567890123`, `0.12345679`},
		{`["float","long"]`, `{"float":16777217}`, `{"float":16777216}`},
		{readings, `{"v":0.1}`, `{"Rough":{"v":0.1}}`},
		{readings, `{"v":16777217}`, `{"Fine":{"v":16777217}}`},
		{oracleNumber, `19.5`, "19.5" + strings.Repeat("0", 126)},
		{`{"type":"bytes","logicalType":"decimal","scale":-2,"precision":5}`, `1200`, `1200`},
		{`{"type":"bytes","logicalType":"decimal","scale":-2,"precision":5}`, `1250`, "error: a multiple of 1e2"},
		{`{"type":"bytes","logicalType":"decimal","scale":"two","precision":5}`, `"AQ=="`, `"AQ=="`},
		{bigDecimal, `-123456789012345678901234567890.10`, `-123456789012345678901234567890.10`},
		{bigDecimal, `"1e3"`, `1000`},
		{bigDecimal, `true`, "error: expected a decimal"},
		{duration, `{"milliseconds":4294967295,"months":1}`, `{"months":1,"days":0,"milliseconds":4294967295}`},
		{`["null",` + duration + `]`, `{"days":2}`, `{"months":0,"days":2,"milliseconds":0}`},
		{duration, `{"days":-1}`, "error: days: expected a whole number"},
		{duration, `{"hours":1}`, "error: hours: the schema has no such field"},
		{duration, `"P1D"`, "error: a duration such as"},
		{uuidText, `"00112233-4455-6677-8899-AABBCCDDEEFF"`, `"00112233-4455-6677-8899-AABBCCDDEEFF"`},
		{uuidText, `"A-1001"`, "error: a UUID"},
		{uuidText, `"00112233445566778899aabbccddeeff"`, "error: a UUID"},
		{uuidText, `"00112233-4455-6677-8899-aabbccddeefg"`, "error: a UUID"},
		{`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, `"0-0112233445566778899aabbccddeeff"`, "error: a UUID"},
		{`{"type":"int","logicalType":"time-millis"}`, `86399999`, `"23:59:59.999"`},
		{`{"type":"int","logicalType":"time-millis"}`, `86400000`, "error: a time of day, from 0 to 86399999"},
		{`{"type":"int","logicalType":"time-millis"}`, `"24:00:00"`, "error: a time such as"},
		{`{"type":"long","logicalType":"time-micros"}`, `-1`, "error: a time of day"},
		{"/* a \"list\"\r\n */ {\"type\": // of\r\n" + `"enum","name":"E","symbols":["a\"//b/*c*/"]} // end`, `"a\"//b/*c*/"`, `"a\"//b/*c*/"`},
		{`["double","string"]`, `"NaN"`, `"NaN"`},
		{`["double","string"]`, `{"double":"NaN"}`, `{"double":"NaN"}`},
		{`["int","long",{"type":"map","values":"int"}]`, `{"map":{"int":1}}`, `{"map":{"int":1}}`},
		{`["null","string"]`, `{"string":"x"}`, `"x"`},
		{payment, `{"id":1,"why":"late"}`, `{"shop.Refund":{"id":1,"why":"late"}}`},
		{order, `{"odd":1,"items":[]}`, `{"items":[],"note":null,"odd":1,"next":null}`},
		{order, `{"items":[]}`, "error: odd: the field is missing, and its default does not fit"},
		{order, `{"odd":1}`, "error: items: the field is missing"},
		{order, `{"odd":1,"items":[],"next":{"items":[{"price":1},{"price":true}]}}`, "error: next.items[1].price: expected a decimal"},
		{order, `{"odd":1,"items":[{"price":1,"cost":2}]}`, "error: items[0].cost: the schema has no such field"},
	} {
		s := parse(t, c.schema)
		wire, err := encode(s, c.put, datum.Style{})
		got := ""
		if err == nil {
			got, err = decode(s, wire, datum.Style{})
		}
		expect(t, c.put, got, err, c.want)
	}
}

func expect(t *testing.T, what, got string, err error, want string) {
	t.Helper()
	if text, fails := strings.CutPrefix(want, "error: "); fails && (err == nil || !strings.Contains(err.Error(), text)) || !fails && got != want {
		t.Errorf("%s gave %s (%v), want %s", what, got, err, want)
	}
}

func TestACellsNumberGoesToABranchThatHoldsIt(t *testing.T) {
	s := parse(t, `["null","float","long"]`)
	wire, _ := s.Encode(nil, record.NewUntyped("16777217"), datum.Style{})
	got, err := decode(s, wire, datum.Style{})
	expect(t, "the cell", got, err, `{"long":16777217}`)
}

func TestALongListOfBareNumbersIsNoSearchWithoutEnd(t *testing.T) {
	s := parse(t, `{"type":"array","items":["int","long"]}`)
	if _, err := encode(s, "["+strings.Repeat("5000000000,", mostMisses+1)+"1]", datum.Style{}); err != nil {
		t.Error(err)
	}
}

func TestAnErrorAfterACommentNamesItsLine(t *testing.T) {
	_, err := Parse("/* one\ntwo */\n{\"type\": int}")
	expect(t, "the schema", "", err, "error: line 3")
}

func TestBytesAloneHaveNoLengthOnConfluentsWire(t *testing.T) {
	confluent := datum.Style{Confluent: true}
	for _, c := range []struct{ writer, reader, put, wire, want string }{
		{`"bytes"`, `"bytes"`, `"aGVsbG8="`, "hello", `"aGVsbG8="`},
		{`{"type":"bytes"}`, `"bytes"`, `"CGFiY2Q="`, "\x08abcd", `"CGFiY2Q="`},
		{`"bytes"`, `["null","string"]`, `""`, "", `""`},
		{money, money, `2.57`, "\x01\x01", `2.57`},
		{`"string"`, `"bytes"`, `"a"`, "\x02a", `"YQ=="`},
		{`["null","bytes"]`, `"bytes"`, `"YQ=="`, "\x02\x02a", `"YQ=="`},
	} {
		writer := parse(t, c.writer)
		wire, err := encode(writer, c.put, confluent)
		expect(t, c.put, string(wire), err, c.wire)
		got, err := decode(writer, []byte(c.wire), confluent)
		expect(t, c.writer, got, err, c.put)
		got, err = decode(Resolve(writer, parse(t, c.reader)), []byte(c.wire), confluent)
		expect(t, c.reader, got, err, c.want)
	}
}

func TestStrictIsTheSpecificationsJSON(t *testing.T) {
	s := parse(t, `{"type":"array","items":["null",`+money+`,{"type":"int","logicalType":"date"}]}`)
	wire, _ := encode(s, `[null,-0.01,"1970-01-03"]`, datum.Style{})
	got, err := decode(s, wire, datum.Style{Strict: true})
	expect(t, "strict", got, err, `[null,{"bytes":"ÿ"},{"int":2}]`)
}

func TestAReadersSchemaIsResolved(t *testing.T) {
	fields := func(list string) string { return `{"type":"record","name":"R","fields":[` + list + `]}` }
	enum := func(rest string) string { return `{"type":"enum","name":"E","symbols":` + rest + `}` }
	for _, c := range []struct{ writer, reader, put, want string }{
		{
			fields(`{"name":"gone","type":"string"},{"name":"old","type":"int"}`),
			fields(`{"name":"added","type":{"type":"array","items":"int"},"default":[7]},{"name":"new","aliases":["old"],"type":["null","double"]}`),
			`{"gone":"x","old":3}`, `{"added":[7],"new":3}`,
		},
		{fields(``), fields(`{"name":"a","type":"int"}`), `{}`, "error: a: in the writer's schema the field is missing"},
		{enum(`["A","B"]`), enum(`["B","Z"],"default":"Z"`), `"A"`, `"Z"`},
		{enum(`["A","B"]`), enum(`["B"]`), `"A"`, "error: nor a default"},
		{`["null","string"]`, `"bytes"`, `"a"`, `"YQ=="`},
		{`["null","string"]`, `"bytes"`, `null`, "error: null does not fit"},
		{`"long"`, `"int"`, `1`, "error: long does not fit"},
		{`"int"`, `["long","int"]`, `1`, `{"int":1}`},
		{money, strings.Replace(money, `"scale":2`, `"scale":3`, 1), `1`, "error: decimal of scale 2 does not fit the reader's decimal of scale 3"},
		{money, strings.Replace(money, `"precision":6`, `"precision":12`, 1), `1234.5`, `1234.50`},
		{money, bigDecimal, `1`, "error: does not fit"},
		{fields(``), fields(`{"name":"id","type":` + uuidText + `,"default":""}`), `{}`, `{"id":""}`},
		{order, order, `{"odd":1,"items":[],"next":{"odd":2,"items":[]}}`, `{"items":[],"note":null,"odd":1,"next":{"items":[],"note":null,"odd":2,"next":null}}`},
	} {
		writer := parse(t, c.writer)
		wire, _ := encode(writer, c.put, datum.Style{})
		got, err := decode(Resolve(writer, parse(t, c.reader)), wire, datum.Style{})
		expect(t, c.reader, got, err, c.want)
	}
}

func TestHostileDatumsAreRefusedInLittleMemory(t *testing.T) {
	const nulls = `{"type":"array","items":"null"}`
	for _, c := range []struct {
		schema string
		wire   []byte
		want   string
	}{
		{nulls, binary.AppendVarint(nil, 4_000_000), "far more items"},
		{nulls, append(binary.AppendVarint(nil, math.MinInt64), 0), "far more items"},
		{nulls, bytes.Repeat(binary.AppendVarint(nil, 10_000), 20), "far more items"},
		{`"string"`, binary.AppendVarint(nil, 1<<40), "ends too early"},
		{`"int"`, []byte{2, 2}, "left over"},
		{bigDecimal, []byte{4, 2, 1}, "not a big-decimal"},
		{bigDecimal, binary.AppendVarint([]byte{14, 2, 1}, math.MinInt32), "more than 1000 digits"},
		{`{"type":"record","name":"R","fields":[{"name":"r","type":"R"}]}`, nil, "nested deeper"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, err := decode(parse(t, c.schema), c.wire, datum.Style{})
		expect(t, c.schema, got, err, "error: "+c.want)
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > 16<<20 {
			t.Errorf("%s took %d bytes", c.schema, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

// What decodes must encode again, to a datum with the same JSON.
func FuzzDecode(f *testing.F) {
	s := parse(f, `{"type":"record","name":"All","fields":[{"name":"a","type":`+payment+`},
		{"name":"b","type":{"type":"map","values":["null","double","string","All",{"type":"array","items":{"type":"long","logicalType":"timestamp-micros"}}]}}]}`)
	seed, _ := encode(s, `{"a":{"id":1},"b":{"x":1.5,"y":[1,-1],"z":{"a":{"id":2,"why":"w"},"b":{}}}}`, datum.Style{})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := decode(s, data, datum.Style{})
		if err != nil {
			return
		}
		wire, err := encode(s, text, datum.Style{})
		if again, _ := decode(s, wire, datum.Style{}); again != text {
			t.Errorf("%s came back as %s (%v)", text, again, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(order, []byte{0, 2, 2, 0})
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		_, plain := decode(s, data, datum.Style{})
		if _, resolved := decode(Resolve(s, s), data, datum.Style{}); plain != nil && resolved == nil && !strings.Contains(plain.Error(), "nested") {
			t.Errorf("only as its own reader does it take the datum: %v", plain)
		}
	})
}
