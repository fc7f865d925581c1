package rules_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
)

// results holds what plain expr cannot judge: exact numbers, order, the other formats and our own functions.
var results = [][2]string{
	{invoiceRule, `{"id":12345678901234567890123,"customer":"Acme","total":40.10}`},
	{`[0.1 + 0.2, 0.1 + 0.2 == 0.3, 1.10 * 3, -1.50, 1_000.000000000000000001, .5, 1e3 + 1]`, `[0.3,true,3.30,-1.50,1000.000000000000000001,0.5,1001]`},
	{`[1 / 3, 2 / 3, -2 / 3, 10 / 4, 6.00 / 3, 5.5 % 2, 1.1 ** 2, 2 ** -2]`, `[0.3333333333333333,0.6666666666666667,-0.6666666666666667,2.5,2,1.5,1.21,0.25]`},
	{`[9223372036854775807 + 1, order.value.id * 10, 2 ** 64, order.value.huge]`, `[9223372036854775808,123456789012345678901230,18446744073709551616,1e999999999]`},
	{`[round(2.675, 2), round(-2.5), round(1.5, 2), round(1250, -2), int("-7.9"), float("1.50")]`, `[2.68,-3,1.50,1300,-7,1.50]`},
	{`[min([]), max([]), mean([]), median([]), sum([])]`, `[null,null,null,null,0]`},
	{`{z: 1, a: 2, ("k" + "1"): 3, (7.0): 4}`, `{"z":1,"a":2,"k1":3,"7":4}`},
	{`[keys({z: 1, a: 2}), values({z: 1, a: 2}), toPairs({z: 1}), merge({z: 1, a: 2}, {z: 3, b: 4})]`, `[["z","a"],[1,2],[["z",1]],{"z":3,"a":2,"b":4}]`},
	{`[omit(euro, "PRICE", "total").Count, keys(omit(euro, "PRICE", "total"))]`, `["2.5",["weight","count"]]`},
	{`[groupBy([3, 4, 5], # % 2), uniq([1, 1.0, "1", {a: 1, b: 2}, {b: 2, a: 1}])]`, `[{"1":[3,5],"0":[4]},[1,"1",{"a":1,"b":2}]]`},
	{`map([nil, true, 1.5, "", [], {}, now(), duration("1s")], type(#))`, `["nil","bool","number","string","array","map","date","duration"]`},
	{`[toJSON({b: "<é>\n", a: 1.50}), fromJSON("[1.50]"), fromBase64("Pz8_\nPw")]`, `["{\"b\":\"<é>\\n\",\"a\":1.50}",[1.50],"????"]`},
	{`[padLeft(7, 3, "0"), padRight("é", 3), padLeft("long", 2), join([1, "a", true], "-")]`, `["007","é  ","long","1-a-true"]`},
	{`[padLeft(-12.50, 9, "0"), padLeft("-12,5", 6, "0"), padLeft("+7", 3, "0"), padLeft(-7, 3), padLeft("-a", 3, "0")]`, `["-00012.50","-012,5","+07"," -7","0-a"]`},
	{`[doc.order.two[0] == true, doc.order["a:ref"] ? 1 : 2, not row.qty[1:], row.qty[1:] == false]`, `[true,1,true,true]`},
	{`[row.name[1:3], indexOf(row.name, "l"), len(row.name), len(raw), raw[4:], toBase64(raw[:2])]`, `["öl",2,4,6,"ab","AMM="]`},

	{`omit(order, "value")`, `{"key":"7","topic":"orders","partition":2,"offset":40,"timestamp":1706693400000,"headers":{"h":"new","none":null}}`},
	{`[customers[7].name, customers[7.0].name, customers[order.key].name, customers[8]?.name.x, customers[nil], 7 in customers, len(customers)]`, `["Acme","Acme","Acme",null,null,true,1]`},
	{`[get(customers[7], "note"), get(customers[8], "note"), order.value.items[0]?.note]`, `[null,null,null]`},
	{`[customers, values(customers)[0].id, order.key == 7]`, `[{"7":{"id":"7","name":"Acme"}},"7",true]`},

	{`[row.id, row.unit_price * row.qty, row.qty + 1, 1 - row.qty, number(row.id), sum([row.qty, row.nine])]`, `["007",125.00,11,-9,7,19]`},
	{`[row.qty > row.nine, row.qty > "9", row.qty > 9, row.id == 7, row.id == "7", row.id in [7], row.name == 0, row.blank == 0]`, `[true,true,true,true,false,true,false,false]`},
	{`[row.day >= "2024-01-01", row.ok == true, row.ok ? 1 : 2, trim(row.qty) == 10, row.id + "-" + row.qty, string(row.id) + row.qty]`, `[true,true,1,true,"007-10","00710"]`},
	{`[row.nope ?? "none", row?.nope, get(row, "nope"), "QTY" in row, sort([row.qty, row.nine]), max(row.qty, row.nine)]`, `["none",null,null,true,["9","10"],10]`},
	{`[number(euro.price, ","), number(euro.total, ","), number(euro.weight, ","), number(euro.weight, "."), euro.count * 2]`, `[12.50,1234.56,1234,1.234,5.0]`},
	{`[number("1,234.5", "."), number("12,34,567", "."), number("-1 234,5", ","), number("1'234", "."), number(" +5 ")]`, `[1234.5,1234567,-1234.5,1234,5]`},
	{`map(["(5.25)", "5.25-", "−5.25"], number(#, "."))`, `[-5.25,-5.25,-5.25]`},

	{`let o = doc.order; [o["@id"], o["a:ref"], o.price["@cur"], o.price * 2, o.price == "9.50", o.tag["#text"], o.empty.x, o.nope]`, `["7","1","EUR",19.00,true,"red",null,null]`},
	{`let o = doc.order; [sum(o.line, .qty), o.line[0].qty, len(o.line), sum(o.two), len(o.two), "red" in o.tag, "re" in o.tag, first(o.tag)]`, `[2,"2",1,3,2,true,false,"red"]`},
	{`let o = doc.order; [list(o.tag), list(o.two), list(o.nope), map(o.tag, len(#)), "qty" in o.line, "@id" in o]`, `[["red"],["1","2"],[],[3],true,true]`},

	{`[fromUnixMilli(order.timestamp), fromUnix(0), date(row.day), date(row.us, "01/02/2006")]`, `["2024-01-31T09:30:00Z","1970-01-01T00:00:00Z","2024-01-31T00:00:00Z","2024-01-02T00:00:00Z"]`},
	{`[date("2024-07-01 12:00", "2006-01-02 15:04", "Europe/Berlin").UTC(), date("2024-07-01T12:00:00.5+02:00").In("Asia/Tokyo")]`, `["2024-07-01T10:00:00Z","2024-07-01T19:00:00.5+09:00"]`},
	{`map(["20060102150405.000", "020106", "2.1.06 3:04", "2006002T00:00Z0700"], fromUnix(86400).Format(#))`, `["19700102000000.000","020170","2.1.70 12:00","1970002T00:00Z"]`},
	{`[2024 - 12 - 31, 1200/12/100, 0, 0.05, 0x10]`, `[1981,1,0,0.05,16]`},
	{`uniq(map(["2024/02/01", "01.02.2024", "1 Feb 2024", "01-FEB-2024", "Feb 1, 2024"], date(#)))`, `["2024-02-01T00:00:00Z"]`},
	{`let d = date("2024-03-26T12:59:33.492+02:00"); map(["2006-01-02T15:04:05Z", "15:04+00:00", "15:04 GMT", "15:04 +0800", "15:04 GMT-07:00", "HH:mm'Z'", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "yyyyMMddHHmmssSSS", "Jan '06"], d.Format(#))`,
		`["2024-03-26T10:59:33Z","10:59+00:00","10:59 GMT","18:59 +0800","12:59 GMT+02:00","10:59Z","2024-03-26T12:59:33.492+02:00","20240326125933492","Mar '24"]`},
	{`[date("2024-03-26T12:59:33Z", "2006-01-02T15:04:05Z", "Europe/Berlin"), date("26 MAR 24 1:05 pm", "d MMM yy h:mm a"), date("2024-03-26").Format("2006-01-02T00:00:00Z")]`,
		`["2024-03-26T12:59:33Z","2024-03-26T13:05:00Z","2024-03-26T00:00:00Z"]`},
	{`map(["GMT+2", "UTC-05:30", "+03", "CEST"], date("2024-06-01 12:00 " + #, "2006-01-02 15:04 MST", "Europe/Berlin").UTC().Format("15:04"))`, `["10:00","17:30","09:00","10:00"]`},
	{`let l = "2006-01-02 15:04"; [date("2024-03-10 02:30", l, "America/New_York"), date("2024-10-27 02:30", l, "Europe/Berlin"), date("2024-03-09 02:30", l, "America/New_York").AddDate(0, 0, 1)]`,
		`["2024-03-10T03:30:00-04:00","2024-10-27T02:30:00+02:00","2024-03-10T03:30:00-04:00"]`},
	{`map(["2024-03-26T12:59Z", "2024-03-26+01:00", "20240326", "20240326T125933,5+0100", "2024-03", "2024-W13-2", "2024-086T12", "2024-03-25T24:00:00"], date(#))`,
		`["2024-03-26T12:59:00Z","2024-03-26T00:00:00+01:00","2024-03-26T00:00:00Z","2024-03-26T12:59:33.5+01:00","2024-03-01T00:00:00Z","2024-03-26T00:00:00Z","2024-03-26T12:00:00Z","2024-03-26T00:00:00Z"]`},
	{`uniq(map(["Sat, 01 Jun 2024 12:00:00 GMT", "1 Jun 2024 14:00 +0200", "2024-06-01 14:00:00.000+02", "2024-06-01 12:00:00 UTC", "2024-06-01T14:00+02:00[Europe/Berlin]"], date(#).UTC()))`, `["2024-06-01T12:00:00Z"]`},
	{`[fromUnix(1350414944.123), fromUnix(-0.5), fromUnixMilli("1.5"), fromUnixMilli(-1), date("690412", "060102").Year(), date("680412", "060102").Year()]`,
		`["2012-10-16T19:15:44.123Z","1969-12-31T23:59:59.5Z","1970-01-01T00:00:00.0015Z","1969-12-31T23:59:59.999Z",1969,2068]`},

	{`[uuid() != uuid(), uuid() matches "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$"]`, `[true,true]`},
	{`[sha256("abc"), md5("abc")]`, `["ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","900150983cd24fb0d6963f7d28e17f72"]`},
	{`let s = "what do ya want for nothing?"; [hmac(s, "Jefe"), hmac(s, "Jefe", "SHA-1")]`, // RFC 4231 and RFC 2202
		`["5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843","effcdf6ae5eb2fa2d27416d5f184df9c259a7c79"]`},
	{`[toHex(raw), fromHex("0x4B c3:B6"), len(fromHex("c3b6"))]`, `["00c3a9ff6162","Kö",2]`},
	{`[regexReplace("a1b22", "([0-9]+)", "<${1}x$$>"), regexExtract(row.day, "-(..)-") + 1, regexExtract("ab", "(a)(?P<x>b)", "x"), regexExtract("ab", "(a)b", 0), regexExtract("a", "b"), regexExtract("a", "a(b)?")]`,
		`["a<1x$>b<22x$>",2,"b","ab",null,null]`},
	{`[toXML({a: {"@id": 1, b: [1, "<"]}}), fromXML("<a><b>2</b></a>").a.b * 2]`, `["<?xml version=\"1.0\" encoding=\"UTF-8\"?><a id=\"1\"><b>1</b><b>&lt;</b></a>",4]`},
	{`[toCSV([{a: 1, b: "x,y"}, {a: 2}]), toCSV({b: 1, a: 2}, ";", ["a", "b"]), fromCSV("a;b\n1;2"), fromCSV("1|2", "pipe", ["a", "b"]), fromCSV("")]`,
		`["a,b\n1,\"x,y\"\n2,","2;1",[{"a":"1","b":"2"}],[{"a":"1","b":"2"}],[]]`},
	{`let f = fromXML('<f xmlns="m" xmlns:b="m"><line>1</line><b:line>2</b:line></f>').f; [sum(f.line), sum(f["b:line"])]`, `[3,3]`},
	{`[roundEven(2.665, 2), roundEven(2.675, 2), roundEven(-2.5), roundEven(2.6651, 2), roundEven(3, 2), roundEven(250, -2) == 200]`, `[2.66,2.68,-2,2.67,3.00,true]`},
	{`map([1234567.895, -0.004, -5, 999.999], formatNumber(#, "#,##0.00"))`, `["1,234,567.90","0.00","-5.00","1,000.00"]`},
	{`[formatNumber(1234.5, "#,##0.00 €", ","), formatNumber(row.id, "00000"), formatNumber(0.5, "#.##"), formatNumber(2, "0.0#"), formatNumber(-7, "0.00;0.00-"), formatNumber(-7, "$0;($0)")]`,
		`["1.234,50 €","00007","0.5","2.0","7.00-","($7)"]`},
	{`[decode(fromHex("4bf66c6e"), "windows-1252"), toHex(encode("Köln", "ibm273")), toHex(encode("A", "utf-16")), decode(fromHex("f0f7"), "cp037") * 2, len(encode("ö", "utf-8"))]`,
		`["Köln","d26a9395","fffe4100",14,2]`},
	{`[VALID(encode("€", "iso-8859-1"), 1), VALID(decode(raw, "utf-8"), 2), VALID(encode(raw, "utf-8"), 3), VALID(decode("a", ""), 4), VALID(formatNumber(1, "0", ";"), 5)]`, `[1,2,3,4,5]`},
	{`[duration("1d12h").Hours(), date("2024-02-28") + duration("2d")]`, `[36,"2024-03-01T00:00:00Z"]`},
	{`[fromDecimalBytes("B8Y=", 2), fromDecimalBytes(fromHex("fb1e"), 2), fromDecimalBytes({scale: 1, value: "AIA="}), fromDecimalBytes(nil, 2), fromDecimalBytes(fromHex("010000000000000000"), 0)]`,
		`[19.90,-12.50,12.8,null,18446744073709551616]`},

	{`[duration("1h") * 1.5, -duration("1m"), duration("90m").Hours(), now() > date("2024-01-01"), get({}, "a")?.Year()]`, `["1h30m0s","-1m0s",1.5,true,null]`},
}

func TestResults(t *testing.T) {
	for _, test := range results {
		if got, err := evaluate(test[0], samples(t), nil); err != nil || got != test[1] {
			t.Errorf("%s\n got %s, %v\nwant %s", test[0], got, err, test[1])
		}
	}
}

var failures = [][2]string{
	{`row.qty + row.nine`, "could add or join"},
	{`date("Mar 5", trim("Jan _2"))`, "has no year"},
	{`trim(row.qty) + row.nine[:1]`, "could add or join"},
	{`row.due == row.paid`, "equal as numbers but not as text"},
	{`row.blank * 2`, "found empty text"},
	{`row.name > 1`, `found the text "Köln"`},
	{`row.name > row.qty`, "say how to order both"},
	{`row.us < "03/01/2023"`, "date(x, layout)"},
	{`row.name == true`, "expected true or false"},
	{`customers[order.key]?.namme`, "did you mean name"},
	{`customers[order.key]?.namme ?? FAIL("unknown customer")`, "did you mean name"},
	{`row.qtty`, "did you mean qty"},
	{`euro.price * 2`, `number(x, ",")`},
	{`euro.price == 12.5`, `number(x, ",")`},
	{`euro.price < euro.total`, "say how to order both"},
	{`euro.weight * 2`, "may be a decimal mark or group thousands"},
	{`number("12.50", ",")`, "not a number with the decimal mark"},
	{`number("12,50", ".")`, "not a number with the decimal mark"},
	{`number("0.500", ",")`, "not a number with the decimal mark"},
	{`number("(-5)", ".")`, "not a number with the decimal mark"},
	{`order.value.code == 7`, "number(x) or string(x)"},
	{`"n" + 1`, "number(x) or string(x)"},
	{`order.id`, "under .value"},
	{`order.value.nope.x`, "write ?."},
	{`order.value.nope * 2`, "found nil"},
	{`order.value.items.price`, "pick an item"},
	{`order.value.items[2]`, "[2] of a list of 2"},
	{`order.value.items[0.5]`, "whole number"},
	{`string(nil)`, "found nil"},
	{`order.value.huge + 1`, "limit of 1000 digits"},
	{`9 ** 999999999`, "limit of 1000 digits"},
	{`2 ** 0.5`, "whole number"},
	{`1 / 0.0`, "division by zero"},
	{`1 % 0`, "division by zero"},
	{`1..99999999`, "limit of 1,000,000"},
	{`repeat("ab", 999999999999)`, "128 MiB"},
	{`padLeft("", 999999999999)`, "128 MiB"},
	{`doc.order.ref`, "2 fields answer"},
	{`len(doc.order.tag)`, "len(list(x))"},
	{`upper(raw)`, "not UTF-8"},
	{`toJSON(raw)`, "toBase64"},
	{`fromJSON("{")`, "invalid JSON"},
	{`date(row.us)`, "give its layout"},
	{`date(order.timestamp)`, "fromUnixMilli"},
	{`date("2024-02-30")`, "is not a date"},
	{`date("2024 PST", "2006 MST")`, "names no offset"},
	{`now().Format("2006-01-02 HH:mm:ss")`, "in one way"},
	{`now().Format("15:04:05.SSS")`, "in one way"},
	{`now().Format("20060102150405000")`, "follows a point"},
	{`now().Format("15:04:05+01:00")`, "taken for fields"},
	{`now().Format("15:04 CET")`, "the layout says CET"},
	{`now().In("Asia/Tokyo").Format("2006-01-02T00:00:00Z")`, "the layout says Z"},
	{`now().Format("YYYY-MM-dd")`, "the year is yyyy"},
	{`now().Format("yyyy-mm-dd")`, "the month is MM"},
	{`now().Format("yyyy-MM-DD")`, "day of the year"},
	{`now().Format("HH:MM:ss")`, "the minute is mm"},
	{`now().Format("hh:mm")`, "AM or PM"},
	{`now().Format("%Y-%m-%d")`, "not a date layout"},
	{`date("Mon 26.03.2024", "EEE dd.MM.yyyy")`, "is not a date"},
	{`date("30.02.2024", "dd.MM.yyyy")`, "is not a date"},
	{`date("2024-03-5")`, "is not a date"},
	{`date("2024-03-26-12")`, "is not a date"},
	{`date("26032024")`, "is not a date"},
	{`date("Sat, 01 Jun 2024 12:00:00 CST")`, "names no offset"},
	{`fromUnix(1e30)`, "years 0 to 9999"},
	{`hmac("a", "")`, "not empty"},
	{`hmac("a", "b", "crc")`, "sha512"},
	{`fromHex("abc")`, "pairs of hexadecimal digits"},
	{`regexReplace("a", "(a)", "$1x")`, "write ${1}"},
	{`regexReplace(repeat("a", 20000), "", repeat("b", 20000))`, "128 MiB"},
	{`regexExtract("a", "a", 1)`, "no group"},
	{`fromXML("<a>")`, "invalid XML"},
	{`toXML([1])`, "one root element"},
	{`fromCSV("1,2")`, "name its cells"},
	{`fromDecimalBytes("B8Y=")`, "scale as the second"},
	{`fromDecimalBytes("", 2)`, "1 to 415 bytes"},
	{`now().Format("2024-01-31")`, "not a date layout"},
	{`now().Format("2006-01-02T23:59:59")`, "not a date layout"},
	{`date(row.us, "12/31/2006")`, "not a date layout"},
	{`fromJSON('"true"') == true`, `compare it with "true"`},
	{`now().In("Mars/Base")`, "unknown time zone"},
	{`now() == "2024-01-01"`, "date(x)"},
	{`fromUnix(order.timestamp)`, "years 0 to 9999"},
	{`date("9000-01-01") - date("2000-01-01")`, "292 years"},
	{"[1,\n  2 / 0]", "at line 2, column 5 of the rule: 2 / 0]"},
}

func TestDoubtIsAnErrorAndNotAGuess(t *testing.T) {
	for _, test := range failures {
		got, err := evaluate(test[0], samples(t), nil)
		if fault.KindOf(err) != fault.BadOutput || !strings.Contains(fault.Describe(err), test[1]) {
			t.Errorf("%s\n got %s, %v (%s)\nwant an error with %q", test[0], got, err, fault.HintOf(err), test[1])
		}
	}
}

func TestCompileErrorsGivePlaceAndFix(t *testing.T) {
	for _, test := range [][3]string{
		{"{é: 1,\n b: ordr.value}", "2:5", "did you mean order"},
		{`Upper("a")`, "1:1", "did you mean upper"},
		{`valid(1, 2)`, "1:1", "did you mean VALID"},
		{`1 + bitnot(1)`, "1:5", "do not have expr's function"},
		{`SUBSTITUTE("a", "b", "c")`, "1:1", "use replace(s, old, new)"},
		{`regexExtract("a", "(")`, "1:19", "missing closing )"},
		{`date("Mar 5", "Jan _2")`, "1:15", "has no year"},
		{`resource(row.id)`, "1:14", "named in quotes"},
		{`resource("a")`, "1:1", "no resource"},
		{`$env`, "1:1", "unknown name"},
		{`null`, "1:1", "write nil"},
		{`trim()`, "1:1", "1 to 2 arguments"},
		{`row.name.upper()`, "1:10", "write upper(x)"},
		{`now().Fromat("2006")`, "1:7", "did you mean Format"},
		{`{a: 1, a: 2}`, "1:8", "twice"},
		{`let row = 1; row`, "1:5", "already in use"},
		{`map([1], #acc)`, "1:10", "unknown name #acc"},
		{`map([1], {id: #})`, "1:13", "parentheses"},
		{`"a" matches "("`, "1:13", "missing closing )"},
		{`row.id = 1`, "1:8", "compare with =="},
		{`row.day == 2024-12-31`, "1:12", "put a date in quotes"},
		{`row.day < 12/31/2024`, "1:11", "put a date in quotes"},
		{`customers[007]`, "1:11", "leading zeros"},
		{`1 # one`, "1:3", "starts with //"},
		{`“a”`, "1:1", "straight quotes"},
		{`(1`, "1:2", "ends too soon"},
		{` `, "1:1", "empty"},
		{`GET("KAFKA", "-TP a")`, "1:1", "cannot be used here"},
	} {
		_, err := evaluate(test[0], samples(t), nil)
		place, ok := errors.AsType[*rules.SourceError](err)
		if !ok || fault.KindOf(err) != fault.Load {
			t.Errorf("%s: %v", test[0], err)
		} else if at := fmt.Sprintf("%d:%d", place.Line, place.Column); at != test[1] || !strings.Contains(fault.Describe(err), test[2]) {
			t.Errorf("%s\n got %s %s\nwant %s %s", test[0], at, fault.Describe(err), test[1], test[2])
		}
	}
}

func TestARuleThatDoublesAtEachStepIsRefused(t *testing.T) {
	source := strings.Repeat("(", 40) + "true" + strings.Repeat(" ?: true)", 40)
	if _, err := rules.Compile(source, rules.Scope{}); err == nil || !strings.Contains(err.Error(), "parts") {
		t.Errorf("got %v", err)
	}
}

func TestConditions(t *testing.T) {
	for source, want := range map[string]string{"1 < 2": "true", "1 > 2": "false", "nil": "false", "1": "error", `"true"`: "error"} {
		rule, err := rules.Compile(source, rules.Scope{})
		if err != nil {
			t.Fatal(err)
		}
		holds, err := rule.Test(new(rules.State))
		if got := fmt.Sprint(holds); (err != nil) != (want == "error") || err == nil && got != want {
			t.Errorf("%s: %s, %v", source, got, err)
		}
	}
}

func TestNames(t *testing.T) {
	for name, usable := range map[string]bool{"order": true, "größe_2": true, "count": true, "in": false, "my-card": false, "2nd": false, "": false} {
		if err := rules.CheckName(name); (err == nil) != usable {
			t.Errorf("%q: %v", name, err)
		}
		rule, err := rules.Compile(name, rules.Scope{Names: []string{"other", name}})
		if (err == nil) != usable || usable && (rule.Uses(0) || !rule.Uses(1)) {
			t.Errorf("%q in a rule: %v", name, err)
		}
	}
}

func TestOneRuleServesManyGoroutines(t *testing.T) {
	rule, err := rules.Compile(`let twice = n * 2; sum(1..3, # * twice)`, rules.Scope{Names: []string{"n"}})
	if err != nil {
		t.Fatal(err)
	}
	var workers sync.WaitGroup
	for worker := range int64(8) {
		workers.Go(func() {
			state := rules.State{Vars: []record.Value{record.NewInt(worker)}}
			for range 500 {
				state.Reset()
				result, err := rule.Eval(&state)
				if got, _, _ := result.Scaled(); err != nil || got != 12*worker {
					t.Errorf("worker %d: %d, %v", worker, got, err)
					return
				}
			}
		})
	}
	workers.Wait()
}

func FuzzRule(f *testing.F) {
	for _, test := range append(results, failures...) {
		f.Add(test[0])
	}
	f.Add(`VALID(PUT("KAFKA", "-TP a" + row.id, GET("FILE", "b")), FAIL(LASTERRORMSG()))`)
	vars := samples(f)
	f.Fuzz(func(t *testing.T, source string) {
		if strings.Count(source, "..") > 1 {
			t.Skip("nested ranges are slow by right")
		}
		result, err := evaluate(source, vars, new(fakeHost))
		if err == nil {
			decode(t, json.Format, result)
		} else if fault.KindOf(err) == fault.Unsorted {
			t.Errorf("an error without a kind: %v", err)
		}
	})
}
