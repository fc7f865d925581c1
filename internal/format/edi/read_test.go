package edi_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/edi"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

const (
	readISA = "ISA*00*          *00*          *ZZ*SHOP           *01*MILL           *260304*0506*^*00501*000000042*0*T*>~"
	readGS  = "GS*PO*SHOP*MILL*20260304*0506*42*X*005010~"
	readUNB = "UNB+UNOC:3+SHOP:14+MILL+260304:0506+R42'"
)

// orderIn returns an X12 interchange with one set of these segments.
func orderIn(body ...string) string {
	return fmt.Sprintf("%s%sST*850*0001~%s~SE*%d*0001~GE*1*42~IEA*1*000000042~", readISA, readGS, strings.Join(body, "~"), len(body)+2)
}

// ordersIn returns an EDIFACT interchange with one message of these segments.
func ordersIn(body ...string) string {
	return fmt.Sprintf("%sUNH+M1+ORDERS:D:96A:UN'%s'UNT+%d+M1'UNZ+1+R42'", readUNB, strings.Join(body, "'"), len(body)+2)
}

func swapped(s string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(s) }

func wrappedAt(s string, width int) string {
	var lines []string
	for line := range slices.Chunk([]byte(s), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, "\r\n")
}

func openInput(f *format.Format, keys string) (format.Codec, error) {
	file, err := yamlfile.Parse("map.yaml", "{"+keys+"}")
	if err != nil {
		return nil, err
	}
	codec, err := f.New(format.Card{Fields: file.Root().Fields("layout", "lists", "encoding")})
	return codec, errors.Join(err, file.Err())
}

func inputOf(t testing.TB, f *format.Format, keys string) format.Codec {
	t.Helper()
	codec, err := openInput(f, keys)
	if err != nil {
		t.Fatal(err)
	}
	return codec
}

// setsIn returns each set as JSON without quotes, and without its envelope.
func setsIn(t testing.TB, reader format.Reader) (sets []string, _ error) {
	t.Helper()
	var arena record.Arena
	for {
		arena.Reset()
		read, err := reader.Read(t.Context(), &arena)
		if errors.Is(err, io.EOF) {
			return sets, nil
		}
		if err != nil {
			return sets, err
		}
		if read.Verdict != nil {
			continue
		}
		body := slices.DeleteFunc(slices.Clone(read.Value.Fields()), func(f record.Field) bool {
			return slices.Contains([]string{"ISA", "GS", "ST", "UNB", "UNG", "UNH"}, f.Name)
		})
		spelled, err := json.Append(nil, record.NewObject(body))
		if err != nil {
			spelled = []byte(err.Error())
		}
		sets = append(sets, strings.ReplaceAll(string(spelled), `"`, ""))
	}
}

func TestInterchangesReadAsPartnersSendThem(t *testing.T) {
	const isaac, plain = "{NM1:{NM101:IL,NM103:ISAAC}}", "{FTX:{FTX01:A}}"
	order, orders := orderIn("NM1*IL**ISAAC"), ordersIn("FTX+A")
	ebcdic, _ := charmap.CodePage037.NewEncoder().String(swapped(orderIn("REF*É>B"), ">", "¬"))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(ordersIn("FTX+É"))
	version4 := func(s string) string { return swapped(s, "UNOC:3", "UNOC:4") }
	for _, c := range []struct {
		name       string
		format     *format.Format
		keys, data string
		want       string
	}{
		{"ISA within data", edi.X12, "", order, isaac},
		{"wrapped at 80", edi.X12, "", wrappedAt(order, 80), isaac},
		{"wrapped before ISA's terminator", edi.X12, "", wrappedAt(order, 105), isaac},
		{"wrapped everywhere", edi.X12, "", wrappedAt(order, 1), isaac},
		{"CRLF as the terminator", edi.X12, "", swapped(order, "~", "\r\n"), isaac},
		{"LF as the terminator, but for the last", edi.X12, "", strings.TrimSpace(swapped(order, "~", "\n")), isaac},
		{"CR as the terminator", edi.X12, "", swapped(order, "~", "\r"), isaac},
		{"line ends after terminators", edi.X12, "", swapped(order, "~", "~ \r\n\r\n") + "\x1a", isaac},
		{"a terminator of several bytes", edi.X12, "", swapped(order, "~", "…\n"), isaac},
		{"a terminator that is not UTF-8", edi.X12, "", swapped(order, "~", "\x85", ">", "\xac"), isaac},
		{"other delimiters in the second", edi.X12, "", order + "\n" + swapped(order, "*", "|", "~", "!"), isaac + isaac},
		{"an unpadded ISA", edi.X12, "", swapped(order, " ", ""), isaac},
		{"byte order marks", edi.X12, "", "\ufeff" + order + "\ufeff" + order, isaac + isaac},
		{"repeats", edi.X12, "", orderIn("REF*A^B*C^D>E"), "{REF:{REF01:[A,B],REF02_1:[C,D],REF02_2:[null,E]}}"},
		{"U in 00401", edi.X12, "", swapped(orderIn("REF*B0U5^D"), "^*00501", "U*00401"), "{REF:{REF01:B0U5^D}}"},
		{"U in 00501", edi.X12, "", swapped(orderIn("REF*B0U5"), "^*00501", "U*00501"), "{REF:{REF01:B0U5}}"},
		{"no repeats before 00402", edi.X12, "", swapped(orderIn("REF*A^B"), "*00501*", "*00401*"), "{REF:{REF01:A^B}}"},
		{"counted bytes", edi.X12, "", orderIn("BIN*8*a~b*\n>c^", "BDS*B64*2*~~"), `{BIN:{BIN01:8,BIN02:a~b*\n>c^},BDS:{BDS01:B64,BDS02:2,BDS03:~~}}`},
		{"a TA1 alone", edi.X12, "", readISA + "TA1*000000007*260304*0506*A*000~IEA*0*000000042~", "{TA1:{TA101:000000007,TA102:260304,TA103:0506,TA104:A,TA105:000}}"},
		{"Latin-1", edi.X12, "encoding: latin1", orderIn("REF*\xc9"), "{REF:{REF01:É}}"},
		{"EBCDIC", edi.X12, "encoding: ibm037", ebcdic, "{REF:{REF01_1:É,REF01_2:B}}"},
		{"lists", edi.X12, "lists: [REF, REF02]", orderIn("REF*A*B"), "{REF:[{REF01:A,REF02:[B]}]}"},
		{"released", edi.EDIFACT, "", ordersIn("FTX+WHY??", "FTX+1?+1?'S???:"), "{FTX:[{FTX01:WHY?},{FTX01:1+1'S?:}]}"},
		{"wrapped after a release", edi.EDIFACT, "", wrappedAt("UNA:+.? '"+ordersIn("FTX+A?'B??"), 1), "{FTX:{FTX01:A'B?}}"},
		{"components", edi.EDIFACT, "", ordersIn("NAD+BY::+7::9", "UNS"), "{NAD:{NAD01:BY,NAD02_1:7,NAD02_3:9},UNS:{}}"},
		{"a star in version 3", edi.EDIFACT, "", "UNA:+.?*'" + ordersIn("FTX+A*B"), "{FTX:{FTX01:A*B}}"},
		{"a star in version 4", edi.EDIFACT, "", version4(ordersIn("FTX+A*B")), "{FTX:{FTX01:[A,B]}}"},
		{"a space in version 4", edi.EDIFACT, "", "UNA:+.? '" + version4(ordersIn("FTX+A B*")), "{FTX:{FTX01:A B*}}"},
		{"no release", edi.EDIFACT, "", "UNA:+.  '" + ordersIn("FTX+A B?"), "{FTX:{FTX01:A B?}}"},
		{"a UNA for each", edi.EDIFACT, "", "UNA:+.? '" + orders + swapped("UNA:+,? '"+orders, "+", "|", "'", "~") + orders, plain + plain + plain},
		{"UNOB's separators", edi.EDIFACT, "", swapped(orders, "UNOC", "UNOB", "'", "\x1c", "+", "\x1d", ":", "\x1f"), plain},
		{"UNOC", edi.EDIFACT, "", ordersIn("FTX+M\xdcLLER"), "{FTX:{FTX01:MÜLLER}}"},
		{"UNOE", edi.EDIFACT, "", swapped(ordersIn("FTX+\xb4\xd0"), "UNOC", "UNOE"), "{FTX:{FTX01:Да}}"},
		{"UNOC that is UTF-8", edi.EDIFACT, "encoding: utf-8", ordersIn("FTX+MÜLLER"), "{FTX:{FTX01:MÜLLER}}"},
		{"UTF-16", edi.EDIFACT, "", wide, "{FTX:{FTX01:É}}"},
		{
			"loops", edi.X12, `layout: {850: "BEG REF N1(N3 REF) PO1(PID REF) CTT"}`,
			orderIn("REF*1", "N1*A", "REF*2", "N1*B", "N3*3", "PO1*C", "DTM*4", "REF*5", "CTT*1"),
			"{REF:{REF01:1},N1:[{N101:A,REF:{REF01:2}},{N101:B,N3:{N301:3}}],PO1:{PO101:C,DTM:{DTM01:4},REF:{REF01:5}},CTT:{CTT01:1}}",
		},
		{
			"loops that differ by a qualifier", edi.X12, `layout: {850: "NM1(N3) NM1(N3)"}`, orderIn("NM1*36", "N3*A", "NM1*M8", "NM1*S3", "N3*B"),
			"{NM1:[{NM101:36,N3:{N301:A}},{NM101:M8},{NM101:S3,N3:{N301:B}}]}",
		},
		{
			"levels", edi.X12, `layout: {850: "HL(LIN) CTT"}`, orderIn("HL*1", "HL*2*1", "HL*3*2", "LIN*A", "HL*4*1", "CTT*4"),
			"{HL:{HL01:1,HL:[{HL01:2,HL02:1,HL:{HL01:3,HL02:2,LIN:{LIN01:A}}},{HL01:4,HL02:1}]},CTT:{CTT01:4}}",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			codec := inputOf(t, c.format, c.keys)
			for _, reader := range []format.Reader{
				codec.NewReader(strings.NewReader(c.data), nil),
				codec.NewReader(iotest.OneByteReader(strings.NewReader(c.data)), nil),
				codec.(format.Answerer).NewAnsweringReader(strings.NewReader(c.data)),
			} {
				if sets, err := setsIn(t, reader); err != nil || strings.Join(sets, "") != c.want {
					t.Errorf("read %s, %v\nwant %s", sets, err, c.want)
				}
			}
		})
	}
}

func TestBadInterchangesNameTheCauseAndThePlace(t *testing.T) {
	order, orders := orderIn("REF*A"), ordersIn("FTX+A")
	cut, _, _ := strings.Cut(order, "~SE*")
	deep := []string{"HL*0"}
	for i := range 100 {
		deep = append(deep, fmt.Sprintf("HL*%d*%d", i+1, i))
	}
	for _, c := range []struct {
		format     *format.Format
		data, want string
	}{
		{edi.X12, swapped(order, "SE*3", "SE*9", "~", "~\n"), `line 5: interchange 000000042, group 42, set 0001, segment 3: SE01 is "9", but the count of segments is 3`},
		{edi.X12, swapped(order, "SE*3*0001", "SE*3*0002"), `SE02 is "0002", but ST02 is "0001"`},
		{edi.X12, swapped(order, "GE*1", "GE*2"), `group 42, segment 6: GE01 is "2", but the count of sets is 1`},
		{edi.X12, swapped(order, "GE*1*42", "GE*1*43"), `GE02 is "43", but GS06 is "42"`},
		{edi.X12, swapped(order, "IEA*1", "IEA*"), `IEA01 is "", but the count of groups is 1`},
		{edi.X12, order[:len(order)-2], `IEA02 is "00000004", but ISA13 is "000000042"`},
		{edi.X12, cut + "~", "cut short: the set has no SE"},
		{edi.X12, cut, `the data ends within the segment "REF*A"`},
		{edi.X12, order[:60], "ISA is cut short"},
		{edi.X12, swapped(order, "IEA*1*000000042~", order), "the interchange has no IEA before ISA"},
		{edi.X12, swapped(order, "GE*1", "ST*850*0001~SE*2*0001~GE*2"), "an earlier set of the group has the same ST02"},
		{edi.X12, swapped(order, "ST*850*0001~", ""), "REF stands outside any set"},
		{edi.X12, swapped(order, readGS, ""), "ST stands outside any group"},
		{edi.X12, swapped(order, ">~", "~~"), "two of its delimiters are the same"},
		{edi.X12, order + "Regards", `expected ISA, which begins an interchange, but found "Regards"`},
		{edi.X12, orders, "set format: edifact"},
		{edi.X12, "\xc9\xe2\xc1\x5c", "encoding: ibm037"},
		{edi.X12, orderIn("ref*A"), `"ref*A" does not begin with a segment's tag`},
		{edi.X12, orderIn("REF**\xc9"), "segment 2: REF02 is not UTF-8"},
		{edi.X12, orderIn("BIN*3*ab"), "BIN01 counts 3 bytes, but the segment does not end after them"},
		{edi.X12, orderIn("BIN*x*ab"), "no count of bytes"},
		{edi.X12, orderIn("BIN*999999999*ab"), "limit of 127 MiB"},
		{edi.X12, orderIn("HL*2*1"), `HL02 is "1", and no HL before it has that HL01`},
		{edi.X12, orderIn(deep...), "limit of 90 levels"},
		{edi.X12, orderIn("REF*" + strings.Repeat("A", 2<<20)), "limit of 1 MiB"},
		{edi.X12, orderIn("REF" + strings.Repeat("*", 1001)), "limit of 999"},
		{edi.X12, orderIn("REF*" + strings.Repeat(">", 1000)), "limit of 999"},
		{edi.EDIFACT, swapped(orders, "UNT+3", "UNT+9"), `interchange R42, message M1, segment 3: UNT01 is "9"`},
		{edi.EDIFACT, swapped(orders, "UNZ+1", "UNZ+17"), `UNZ01 is "17", but the count of messages is 1`},
		{edi.EDIFACT, swapped(orders, "UNZ+1", "UNG+ORDERS+A+B+1:1+G'UNE+0+G'UNZ+2"), "both within groups and outside them"},
		{edi.EDIFACT, "UNA::.? '" + orders, "the delimiters must differ"},
		{edi.EDIFACT, ordersIn("FTX+MÜLLER"), "FTX01 looks like UTF-8, though UNB says UNOC"},
		{edi.EDIFACT, ordersIn("FTX+5\x80"), "the byte 0x80"},
		{edi.EDIFACT, swapped(orders, "UNOC", "UNOX"), "encoding:"},
	} {
		codec := inputOf(t, c.format, map[*format.Format]string{edi.X12: `layout: {850: "HL()"}`}[c.format])
		_, err := setsIn(t, codec.NewReader(strings.NewReader(c.data), nil))
		if !fault.IsData(err) || !strings.Contains(fault.Describe(err), c.want) {
			t.Errorf("got %v\nwant %s", err, c.want)
		}
	}
}

func TestMistakesInAnInputsKeysAreRefused(t *testing.T) {
	for keys, want := range map[string]string{
		`layout: {850: "N1(N3"}`:   "the loop N1( has no )",
		`layout: {850: "N1 N3)"}`:  "closes no loop",
		`layout: {850: "(N1 N3)"}`: "must follow the tag",
		`layout: {850: "n1"}`:      "not a segment's tag",
		`layout: {PO: "N1"}`:       "no type of set, such as 850",
		`lists: [po1]`:             "neither a tag",
	} {
		if _, err := openInput(edi.X12, keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}

// fuzzReaders checks that nothing panics, and that sound data gives the same sets whether or not it is answered.
func fuzzReaders(f *testing.F, row *format.Format, keys string) {
	codec := inputOf(f, row, keys)
	f.Fuzz(func(t *testing.T, data string) {
		want, err := setsIn(t, codec.NewReader(strings.NewReader(data), nil))
		if err != nil && !fault.IsData(err) {
			t.Fatalf("%v does not blame the data", err)
		}
		got, answerErr := setsIn(t, codec.(format.Answerer).NewAnsweringReader(strings.NewReader(data)))
		if err == nil && (answerErr != nil || !slices.Equal(got, want)) {
			t.Fatalf("answered %q, %v, but read %q", got, answerErr, want)
		}
		reader := codec.(format.Answerer).NewAnsweringReader(strings.NewReader(data))
		for read, err := reader.Read(t.Context(), nil); err == nil; read, err = reader.Read(t.Context(), nil) {
			switch verdict := read.Verdict; {
			case verdict == nil:
			case verdict.Rejected == nil:
				verdict.Reply(codec)
			case verdict.Save(io.Discard) != nil:
				t.Fatal("a rejected part cannot be saved")
			}
		}
	})
}

func FuzzReadX12(f *testing.F) {
	f.Add(orderIn("HL*1", "REF*A^B>C>", "HL*2*1", "BIN*3*~*\n", "CTT*1"))
	f.Add(wrappedAt(swapped(orderIn("N1*É"), "~", "…", ">", "¬"), 40) + orderIn("SE*1"))
	fuzzReaders(f, edi.X12, `layout: {850: "N1(N3) HL(REF) CTT"}, lists: [REF01]`)
}

func FuzzReadEDIFACT(f *testing.F) {
	f.Add("UNA:+,? '" + ordersIn("LIN+1,5::A?+", "QTY+\xdc"))
	f.Add(swapped(ordersIn("FTX+A*B:C"), "UNOC:3", "UNOW:4", "UNH", "UNG+ORDERS+A+B+1:1+G'UNH", "UNZ", "UNE+1+G'UNZ"))
	fuzzReaders(f, edi.EDIFACT, `layout: {ORDERS: "LIN(QTY)"}`)
}
