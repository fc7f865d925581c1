package overrides_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/overrides"
)

var ignoreSpelling = cmpopts.IgnoreFields(overrides.Card{}, "Option")

func TestEverySpellingOfAKafkaCard(t *testing.T) {
	const commands = `-TP orders -GID "night batch"`
	want := overrides.Set{Cards: []overrides.Card{{Number: 1, Alias: overrides.Kafka, Value: commands}}}
	for _, text := range []string{
		"-IAKAFKA1 '" + commands + "'",
		"-iakafka 1 '" + commands + "'",
		"-IMKafka1B!W\n\t'" + commands + "' -WM -WD -P64:8 -B",
		`-IAKAFKA1AI "'` + commands + `'"`,
		"# nightly\n–IAKAFKA1\u00a0‘" + commands + "’",
	} {
		got, err := overrides.Parse(text)
		if diff := cmp.Diff(want, got, ignoreSpelling); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
	for _, value := range [][]string{{commands}, {"'" + commands + "'"}, {"'-TP", "orders", "-GID", "night batch'"}} {
		got, err := overrides.ParseArgs(append([]string{"a.yaml", "-IAKAFKA1"}, value...))
		if diff := cmp.Diff([]overrides.Run{{Map: "a.yaml", Set: want}}, got, ignoreSpelling); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", value, err, diff)
		}
	}
}

func TestSeveralMapsAndAnArgumentFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "args")
	text := "\ufeffb.yaml -IE1S11 it's  a \"b\" -IE2S3 'a b'\r\n-OE1 -OF2+ C:\\out\\o.csv -AE='my log.json'\r\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := overrides.ParseArgs([]string{"a.yaml", "-OAKAFKA2r3:0.5PBAF", ".", "-ae", "@" + path, "c.yaml", "-IE1S3", "a", "b", "-IF2", "-"})
	want := []overrides.Run{
		{Map: "a.yaml", Set: overrides.Set{Scope: overrides.BurstScope, Audit: true, Cards: []overrides.Card{{
			Output: true, Number: 2, Alias: overrides.Kafka, Keep: true, FailOnWarning: true,
			Retry: overrides.Retry{Attempts: 3, Interval: time.Second / 2},
		}}}},
		{Map: "b.yaml", Set: overrides.Set{Audit: true, AuditFile: "my log.json", Cards: []overrides.Card{
			{Number: 1, Alias: overrides.Echo, Value: `it's  a "b"`},
			{Number: 2, Alias: overrides.Echo, Value: "a b"},
			{Output: true, Number: 1, Alias: overrides.Echo},
			{Output: true, Number: 2, Alias: overrides.File, Value: `C:\out\o.csv`, Append: true},
		}}},
		{Map: "c.yaml", Set: overrides.Set{Cards: []overrides.Card{
			{Number: 1, Alias: overrides.Echo, Value: "a b"},
			{Number: 2, Alias: overrides.File, Value: "-"},
		}}},
	}
	if diff := cmp.Diff(want, got, ignoreSpelling); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestMistakesAreRefusedByName(t *testing.T) {
	loop := filepath.Join(t.TempDir(), "loop")
	if err := os.WriteFile(loop, []byte("'@"+loop+"'"), 0o600); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"-IF1|a":                    "-IF1 comes before any map",
		"m|-TIO":                    "the option -TIO is not supported",
		"m|-IAFTP1|x":               "-IAFTP1 names an adapter other than KAFKA",
		"m|-IAKAFKA|-TP a":          "-IAKAFKA lacks a card number",
		"m|-IAKAFKA1|-OAKAFKA1|.":   "-IAKAFKA1: its value is missing",
		"m|-IF1X|a":                 "the letters X are not supported",
		"m|-IF1PC|a":                "card scope (PC) is not supported",
		"m|-IF1PB|a|-OF1PM|b":       "PM and PB are both given",
		"m|-IF1+|a":                 "+ appends to an output file",
		"m|-IF1|a|-IE1|b":           "-IF1 and -IE1 override the same card",
		"m|-IE1S2|abc":              "does not have 2 bytes",
		"m|--dry-run":               "go before the first map",
		"m|-IAKAFKA1 '-TSP hunter2": "shares one argument",
		"m|-TSP hunter2":            "shares one argument",
		"@" + loop:                  "names itself",
	} {
		_, err := overrides.ParseArgs(strings.Split(args, "|"))
		if fault.KindOf(err) != fault.Usage || !strings.Contains(fault.Describe(err), want) || strings.Contains(strings.ToLower(err.Error()), "hunter2") {
			t.Errorf("%s gave %v; want %q", args, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`-IAKAFKA 1R2:3 "'-TP a'" -IE2S3 a b -OF1+ ‘x y’ -AE="a b"` + "\n# c")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := overrides.Parse(text); err != nil && fault.KindOf(err) != fault.Usage {
			t.Errorf("%q gave an unsorted error: %v", text, err)
		}
	})
}
