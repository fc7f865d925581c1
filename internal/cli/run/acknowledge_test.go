package run_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"kafka-adapter/internal/test/kafkatest"
)

const (
	shopISA = "ISA|00|          |00|          |ZZ|SHOP           |01|MILL           |260304|0506|^|00501|000000042|0|T|:!"
	shopGS  = "GS|PO|SHOP|MILL|20260304|0506|42|X|005010!"
	shopUNB = "UNB+UNOC:3+SHOP:14+MILL+260304:0506+R42'"

	millISA = "ISA|00|          |00|          |01|MILL           |ZZ|SHOP           |NOW|^|00501|000000007|0|T|:!"
	millGS  = "GS|FA|MILL|SHOP|NOW|7|X|005010!"
	millUNB = "UNA:+.? 'UNB+UNOC:3+MILL+SHOP:14+NOW+7'UNH+1+CONTRL:D:3:UN'"
)

// shopOrder returns set n, whose SE01 is right if the count is 3.
func shopOrder(n, count int) string {
	return fmt.Sprintf("ST|850|000%d!BEG|00|SA|%[1]d!SE|%d|000%[1]d!", n, count)
}

func fromShop(sets ...string) string {
	return fmt.Sprintf("%s%s%sGE|%d|42!IEA|1|000000042!", shopISA, shopGS, strings.Join(sets, ""), len(sets))
}

var replyTime = regexp.MustCompile(`\d{6,8}[|:]\d{4}([|+][7^])`)

// wantReplies compares the files that match a pattern, one after another. The time of writing reads as NOW.
func (b *bench) wantReplies(pattern, want string) {
	b.Helper()
	paths, err := filepath.Glob(b.path(pattern))
	b.exits(0, err)
	var got strings.Builder
	for _, path := range paths {
		content, err := os.ReadFile(path)
		b.exits(0, err)
		got.WriteString(replyTime.ReplaceAllString(string(content), "NOW$1"))
	}
	if diff := cmp.Diff(replyTime.ReplaceAllString(want, "NOW$1"), got.String()); diff != "" {
		b.Errorf("%s is %s\n%s", pattern, got.String(), diff)
	}
}

func TestEachInterchangeIsAnsweredAndWhatIsRejectedIsKept(t *testing.T) {
	good, bad, change := shopOrder(1, 3), shopOrder(2, 9), strings.NewReplacer
	in997 := func(count int, body string) string {
		return fmt.Sprintf("%sST|997|0001!AK1|PO|42!%sSE|%d|0001!GE|1|7!IEA|1|000000007!", millGS, body, count)
	}
	accepted := in997(6, "AK2|850|0001!AK5|A!AK9|A|1|1|1!")
	badGroup := change("GE|1", "GE|5").Replace(fromShop(good))
	cut := strings.TrimSuffix(fromShop(good), "IEA|1|000000042!")
	message, badMessage := "UNH+A+ORDERS:D:96A:UN'BGM+220+1'UNT+3+A'", "UNH+B+ORDERS:D:96A:UN'UNT+2+C'"
	const group = "UNG+ORDERS+S+M+260304:0506+G+UN+D:96A'"
	for _, c := range []struct{ name, keys, data, mapped, reply, kept string }{
		{name: "accepted", data: fromShop(good), mapped: "1\n", reply: millISA + accepted},
		{
			name: "a TA1 is asked for", data: change("|0|T|", "|1|T|").Replace(fromShop(good)), mapped: "1\n",
			reply: millISA + "TA1|000000042|260304|0506|A|000!" + accepted,
		},
		{
			name: "a bad set", data: fromShop(good, bad, shopOrder(3, 3)), mapped: "1\n3\n", kept: fromShop(bad),
			reply: millISA + in997(10, "AK2|850|0001!AK5|A!AK2|850|0002!AK5|R|4!AK2|850|0003!AK5|A!AK9|P|3|3|2!"),
		},
		{
			name: "no SE, and a number twice", data: fromShop("ST|850|0002!", good, good), mapped: "1\n", kept: fromShop("ST|850|0002!") + fromShop(good),
			reply: millISA + in997(10, "AK2|850|0002!AK5|R|2!AK2|850|0001!AK5|A!AK2|850|0001!AK5|R|23!AK9|P|3|3|1!"),
		},
		{
			name: "999", keys: ", ack: 999", data: fromShop(bad), kept: fromShop(bad),
			reply: millISA + "GS|FA|MILL|SHOP|NOW|7|X|005010X231A1!ST|999|0001|005010X231A1!AK1|PO|42|005010!AK2|850|0002!IK5|R|4!AK9|R|1|1|0!SE|6|0001!GE|1|7!IEA|1|000000007!",
		},
		{name: "a bad group", data: badGroup, kept: badGroup, reply: millISA + in997(4, "AK9|R|5|1|0|5!")},
		{name: "cut short", data: cut, kept: cut, reply: millISA + "TA1|000000042|260304|0506|R|023!IEA|0|000000007!"},
		{name: "a 997", data: change("|PO|", "|FA|", "|850|", "|997|", "|0|T|", "|1|T|").Replace(fromShop(good)), mapped: "1\n"},
		{
			name: "CONTRL", data: shopUNB + message + badMessage + "UNZ+2+R42'", mapped: "1\n", kept: shopUNB + badMessage + "UNZ+1+R42'",
			reply: millUNB + "UCI+R42+SHOP:14+MILL+7'UCM+A+ORDERS:D:96A:UN+7'UCM+B+ORDERS:D:96A:UN+4+28'UNT+5+1'UNZ+1+7'",
		},
		{
			name: "CONTRL for a group", data: shopUNB + group + message + "UNE+1+G'UNZ+1+R42'", mapped: "1\n",
			reply: millUNB + "UCI+R42+SHOP:14+MILL+7'UCF+G+S+M+7'UCM+A+ORDERS:D:96A:UN+7'UNT+5+1'UNZ+1+7'",
		},
		{
			name: "CONTRL for a bad interchange", data: shopUNB + message + "UNZ+2+R42'", kept: shopUNB + message + "UNZ+2+R42'",
			reply: millUNB + "UCI+R42+SHOP:14+MILL+4+29'UNT+3+1'UNZ+1+7'",
		},
		{name: "a CONTRL", data: shopUNB + change("ORDERS", "CONTRL").Replace(message) + "UNZ+1+R42'", mapped: "1\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := offline(t)
			b.drop("po.edi", c.data, 1)
			b.mustRun(fmt.Sprintf(`
inputs: [{name: po, file: "inbox/*.edi", format: %s, settle: 0s, done: archive, failed: rejected}]
outputs:
  - {file: out.txt, append: true, format: text, rule: 'po.value.BEG?.BEG03 ?? po.value.BGM.BGM02'}
  - {file: ack.edi, roll: {records: 1}, acknowledge: po, control: 7%s}`, map[byte]string{'I': "x12", 'U': "edifact"}[c.data[0]], c.keys))
			b.wantReplies("out.txt", c.mapped)
			b.wantReplies("ack*.edi", c.reply)
			b.wantReplies("rejected/po-rejected-*.edi", c.kept)
			b.wantFile("archive/po.edi", c.data)
		})
	}
}

func TestAFailingRuleSendsNoReplyAndKeepsNoPart(t *testing.T) {
	b := offline(t)
	b.drop("po.edi", fromShop(shopOrder(1, 9), shopOrder(2, 3)), 1)
	err := b.run(`
inputs: [{name: po, file: "inbox/*.edi", format: x12, settle: 0s, done: archive, failed: rejected}]
outputs:
  - {file: ack.edi, roll: {records: 1}, acknowledge: po, control: 7}
  - {file: out.txt, append: true, format: text, rule: 'number(po.value.BEG.BEG02)'}`)
	if err == nil {
		t.Fatal("the run has not failed")
	}
	b.wantReplies("ack*.edi", "")
	b.wantTree("rejected/po.edi", "rejected/po.edi.error")
}

func TestRepliesAndRejectedSetsGoToTopics(t *testing.T) {
	for _, scope := range []string{"map", "burst"} {
		b := newBench(t)
		b.produce(fromShop(shopOrder(1, 3), shopOrder(2, 9)), fromShop(shopOrder(1, 3)))
		b.mustRun("scope: " + scope + `
state: '%group%'
inputs: [{name: po, kafka: '%from% -ETP %failed%', format: x12, unique: {by: po.value.BEG.BEG03, for: 1h}}]
outputs:
  - {kafka: '%to% -TID %group%', rule: po.value.BEG.BEG03}
  - {kafka: '%to% -TID %group%', acknowledge: po, control: {from: 7, to: 9}}`)
		b.wantValues(b.failed, fromShop(shopOrder(2, 9)))
		written := kafkatest.Values(b.broker.ReadAll(b, b.out))
		for i, want := range []string{"1", "AK9|P|2|2|1!SE|8|0001!GE|1|7!IEA|1|000000007!", "AK9|A|1|1|1!SE|6|0001!GE|1|8!IEA|1|000000008!"} {
			if len(written) != 3 || !strings.HasSuffix(written[i], want) {
				t.Fatalf("the topic has %q", written)
			}
		}
	}
}

func TestARejectedSetNeedsAPlace(t *testing.T) {
	const outputs = "\noutputs: [{file: ack.edi, roll: {records: 1}, acknowledge: po, control: 7}]"
	b := newBench(t)
	b.produce(fromShop(shopOrder(1, 9)))
	b.drop("po.edi", fromShop(shopOrder(1, 9)), 1)
	b.exits(8, b.run("inputs: [{name: po, kafka: '%from%', format: x12}]"+outputs), "SE01", "-ETP")
	b.exits(8, b.run("inputs: [{name: po, file: 'inbox/*.edi', format: x12, settle: 0s, done: archive}]"+outputs), "SE01", "failed folder")
	b.wantReplies("ack*.edi", "")
}

func TestMistakesWithAcknowledgeAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"format: x12", "acknowledge: other", "write acknowledge: po"},
		{"format: x12", "acknowledge: po, rule: po", "no place beside acknowledge"},
		{"format: x12", "acknowledge: po, format: json", "the format of its input"},
		{"format: x12", "format: x12, rule: po.value, ack: 999", "ack belongs to an output with acknowledge"},
		{"format: edifact", "acknowledge: po, ack: 999", "ack needs format x12"},
		{"format: csv", "acknowledge: po", "format csv has no acknowledgements"},
	} {
		b := offline(t)
		b.exits(3, b.run(fmt.Sprintf("inputs: [{name: po, file: po.edi, %s}]\noutputs: [{file: ack.edi, control: 7, %s}]", c[0], c[1])), c[2])
	}
	b := offline(t)
	b.exits(56, b.run("inputs: [{name: po, file: po.edi, format: x12, fetch: integral}]\noutputs: [{file: ack.edi, control: 7, acknowledge: po}]"), "a burst of its own")
}

func TestARememberedSegmentKeepsItsNamesAndItsDecimalMark(t *testing.T) {
	b := newBench(t)
	b.produce(shopUNB + "UNH+A+ORDERS'PRI+12,5'UNT+3+A'UNZ+1+R42'")
	b.mustRun(`state: '%group%'
inputs: [{name: m, kafka: '%from%', format: edifact}]
outputs: [{kafka: '%to% -TID %group%', rule: 'remember("p", m.value.PRI); string(recall("p").PRI01_1 * 2)'}]`)
	b.wantValues(b.out, "25.0")
}

func TestRulesSeeElementsAsGuidesNameThem(t *testing.T) {
	x12 := fromShop("ST|850|0001!SV1|HC:99::X:|A^B:C!N1|ST!REF|1!N1|BT!TDS|9588!SE|7|0001!")
	edifact := "UNA:+,? '" + shopUNB + "UNH+A+ORDERS'PRI+AAA:12,5+1.234'FTX+1,2'UNT+4+A'UNZ+1+R42'"
	for _, c := range [][4]string{
		{"x12", x12, "[v.SV1.SV101, v.SV1.SV101_2, v.SV1.SV101_3, v.SV1.SV102, v.REF.REF01_1, v.ISA.ISA06, v.ISA.ISA02]", `["HC:99::X:","99",null,["A","B:C"],"1","SHOP",null]`},
		{"x12", x12, "[len(v.N1), len(v.REF), v.REF[0].REF01, map(v.REF.REF01, #), v.TDS.TDS01 / 100, merge(v.REF, {a: 1}).REF01_1]", `[2,1,"1",["1"],95.88,"1"]`},
		{"edifact", edifact, "[v.PRI.PRI01_2 * 2, v.PRI.PRI01_2 == 12.5, v.FTX.FTX01]", `[25.0,true,"1,2"]`},
		{"edifact", edifact, "v.PRI.PRI01", "PRI01 is a composite, with the components PRI01_1, PRI01_2"},
		{"edifact", edifact, "v.PRI.PRI02 * 2", "may be a decimal mark or group thousands"},
	} {
		b := offline(t)
		b.write("in.edi", c[1])
		err := b.run(fmt.Sprintf("inputs: [{name: m, file: in.edi, format: %s}]\noutputs: [{file: out.json, format: json, rule: 'let v = m.value; %s'}]", c[0], c[2]))
		if c[3][0] != '[' {
			b.exits(11, err, c[3])
			continue
		}
		b.exits(0, err)
		b.wantFile("out.json", c[3]+"\n")
	}
}

func TestASingleFileOfInterchangesCommitsWholeInEitherScope(t *testing.T) {
	for _, scope := range []string{"map", "burst"} {
		b := offline(t)
		text := "scope: " + scope + `
inputs: [{name: po, file: po.edi, format: x12}]
outputs: [{file: out.txt, append: true, format: text, rule: po.value.BEG.BEG03}]`
		whole := fromShop(shopOrder(1, 3), shopOrder(2, 3))
		b.write("po.edi", strings.Replace(whole, "GE|2", "GE|3", 1))
		b.exits(8, b.run(text), "GE01")
		b.write("po.edi", whole)
		b.mustRun(text)
		b.wantFile("out.txt", "1\n2\n")
	}
}

func TestCountedFilesNeedAnInputThatKeepsItsPlace(t *testing.T) {
	const counting = `state: '%%group%%'
inputs: [{name: po, format: x12, %s}]
outputs:
  - {kafka: '%%to%% -TID %%group%%', rule: po.value.BEG.BEG03}
  - {file: ack.edi, roll: {records: 1}, %s}`
	b := newBench(t)
	b.drop("po.edi", fromShop(shopOrder(1, 3)), 1)
	const control = "acknowledge: po, control: {from: 7, to: 9}"
	for _, input := range []string{"file: inbox/po.edi", "file: 'inbox/*.edi'"} {
		for _, output := range []string{control, `format: text, rule: 'next("n")'`} {
			b.exits(56, b.run(fmt.Sprintf(counting, input, output)), "input 1 keeps no place")
		}
	}
	b.mustRun(fmt.Sprintf(counting, "file: 'inbox/*.edi', settle: 0s, done: archive", control))
	b.wantValues(b.out, "1")
}

func TestAReplyHasTheEncodingOfItsInputUnlessItNamesOne(t *testing.T) {
	for _, c := range []struct {
		name, keys, terminator string
		sent, answered         encoding.Encoding
	}{
		{"ibm037", "", "!", charmap.CodePage037, charmap.CodePage037},
		{"ibm037", ", encoding: utf-8", "!", charmap.CodePage037, encoding.Nop},
		{"windows-1252", "", "…", charmap.Windows1252, charmap.Windows1252},
	} {
		b := offline(t)
		sent, err := c.sent.NewEncoder().String(strings.NewReplacer("!", c.terminator, "SHOP", "KÖLN").Replace(fromShop(shopOrder(1, 3))))
		b.exits(0, err)
		b.write("po.edi", sent)
		b.mustRun(fmt.Sprintf("inputs: [{name: po, file: po.edi, format: x12, encoding: %s}]\noutputs: [{file: ack.edi, acknowledge: po, control: 7%s}]", c.name, c.keys))
		reply, err := os.ReadFile(b.path("ack.edi"))
		b.exits(0, err)
		got, err := c.answered.NewDecoder().String(string(reply))
		if err != nil || !strings.Contains(got, c.terminator+"GS|FA|MILL|KÖLN|") || !strings.HasSuffix(got, "IEA|1|000000007"+c.terminator) {
			t.Errorf("%s%s: got %q, %v", c.name, c.keys, got, err)
		}
	}
}
