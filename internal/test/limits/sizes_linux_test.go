package limits

import (
	"fmt"
	"strings"
	"testing"
)

// Caps on peak memory, in MiB. A stream's length shows only in reading it, so that
// costs up to the limit.
const (
	little     = 100
	oneMessage = 128 + little
	usualBatch = 3*16 + little
	oneLine    = 256 + little
)

const (
	codeInterrupted = 1
	codeLoad        = 3
	codeInput       = 8
	codeTarget      = 9
	codeOutput      = 11
	codeSource      = 12
	codeUsage       = 56
)

func nested(depth int, open, inner, end string) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(end, depth)
}

// bomb has twelve levels, each of which holds the one below ten times.
func bomb(first, level, reference string) string {
	text := first
	for i := 1; i <= 12; i++ {
		text += fmt.Sprintf(level, i, strings.Repeat(fmt.Sprintf(reference, i-1), 10))
	}
	return text
}

func mapOf(format string) string {
	return "{inputs: [{file: input, format: " + format + "}], outputs: [{file: output, format: json, rule: in1.offset}]}"
}

func TestInputPastALimitIsRefused(t *testing.T) {
	const (
		explain = "kafka-adapter explain $KAFKA -TP $IN "
		put     = "kafka-adapter put $KAFKA -TP $OUT "
		run     = "kafka-adapter run map.yaml "
		endless = `tr '\0' a < /dev/zero | `
		huge    = "\x08\x00\x00\x01" // 128 MiB and a byte
	)
	var (
		commandString = refusal{codeUsage, "64 KiB", little}
		settingsFile  = refusal{codeUsage, "4 MiB", little}
		yamlFile      = refusal{codeLoad, "4 MiB", little}
		claimed       = refusal{codeInput, "128 MiB", little}
		streamed      = refusal{codeInput, "128 MiB", oneMessage}
		deepData      = refusal{codeInput, `\b200\b`, little}
		deepYAML      = refusal{codeLoad, "limit of 200", little}
		aliases       = bomb("a0: &a0 [x]\n", "a%d: &a%[1]d [%s]\n", "*a%d,")
		overSize      = strings.Repeat("# a comment\n", 4<<20/12+1)
	)
	for name, c := range map[string]struct {
		script, input, mapFile string
		want                   refusal
	}{
		"command string":       {explain + `-KEY "$(cat input)"`, strings.Repeat("k", 64<<10), "", commandString},
		"endless command file": {"kafka-adapter explain @/dev/zero", "", "", refusal{codeUsage, "64 KiB|4 MiB", little}},
		"resource bomb":        {explain + "-KEY %r12% --resources input", bomb("r0: x\n", "r%d: '%s'\n", "%%r%d%%"), "", commandString},

		"properties file":         {explain + "-APF input", overSize, "", settingsFile},
		"endless properties file": {explain + "-APF /dev/zero", "", "", settingsFile},
		"endless secret file":     {explain + "-KEY %file:/dev/zero%", "", "", settingsFile},
		"JAAS file":               {put + "-SP SASL_PLAINTEXT -LCFL input < input", overSize, "", settingsFile},
		"endless JAAS file":       {put + "-SP SASL_PLAINTEXT -LCFL /dev/zero < input", "x", "", settingsFile},
		"endless trust store":     {put + "-SP SSL -TSL /dev/zero < input", "x", "", settingsFile},
		"map file":                {"kafka-adapter run input", overSize, "", yamlFile},
		"endless map file":        {"kafka-adapter run /dev/zero", "", "", yamlFile},
		"launcher file":           {"kafka-adapter launch input", overSize, "", yamlFile},
		"endless launcher file":   {"kafka-adapter launch /dev/zero", "", "", yamlFile},

		"frame's payload":    {put + "-HDR 1 --file input", "\x00\x00\x00\x08\x00\x00\x00\x01\x00\x00\x00\x00" + huge, "", claimed},
		"frame's header":     {put + "-HDR 1 --file input", huge + "\x00\x00\x00\x01\x00\x00\x00\x00", "", claimed},
		"frame to decode":    {"kafka-adapter frames decode --file input", huge + "\x00\x00\x00\x01\x00\x00\x00\x00", "", claimed},
		"sized payload":      {put + "-LMM --file input", huge + "x", "", claimed},
		"message in a file":  {"truncate -s 129M input; " + put + "--file input", "", "", claimed},
		"endless message":    {put + "--file /dev/zero", "", "", streamed},
		"endless line":       {put + "--format lines < /dev/zero", "", "", streamed},
		"endless JSON line":  {"cat input /dev/zero | tr '\\0' a | " + put + "--format json", `{"value":"`, "", refusal{codeInput, "256 MiB", oneLine}},
		"endless bytes card": {run + "-IF1 /dev/zero", "", mapOf("bytes"), streamed},
		"endless text card":  {endless + run + "-IF1 -", "", mapOf("text"), streamed},
		"endless CSV card":   {endless + run + "-IF1 -", "", mapOf("csv"), streamed},
		"unclosed CSV quote": {"{ cat input; yes 2,nails; } | " + run + "-IF1 -", "id,name\n1,\"27 inch\n", mapOf("csv"), streamed},
		"endless XML card":   {endless + run + "-IF1 -", "", mapOf("xml"), streamed},
		"endless JSON card":  {"cat input /dev/zero | tr '\\0' a | " + run + "-IF1 -", `{"note":"`, mapOf("json"), streamed},
		"file of a GET rule": {"truncate -s 129M input; " + run, "", `outputs: [{rule: 'GET("FILE", "input")'}]`, claimed},
		"endless GET rule":   {run, "", `outputs: [{rule: 'GET("FILE", "/dev/zero")'}]`, refusal{codeInput, "128 MiB", oneMessage}},
		"endless program": {run, "", `{outputs: [{kafka: "-SRV %env:SERVER% -TP %env:OUT%"}], exec: [cat, /dev/zero]}`,
			refusal{codeOutput, "128 MiB", oneMessage}},

		"nested JSON Lines": {put + "--format json --file input", `{"value":` + nested(201, "[", "", "]") + "}", "", deepData},
		"nested JSON":       {run, nested(201, `{"a":`, "1", "}"), mapOf("json"), deepData},
		"endless nesting":   {`tr '\0' '[' < /dev/zero | ` + run + "-IF1 -", "", mapOf("json"), deepData},
		"nested XML":        {run, nested(201, "<a>", "", "</a>"), mapOf("xml"), deepData},
		"deeply nested XML": {run, nested(1_000_000, "<a>", "", "</a>"), mapOf("xml"), deepData},
		"nested map file":   {"kafka-adapter run input", nested(1_000_000, "[", "", "]"), "", deepYAML},
		"nested block YAML": {"kafka-adapter launch input", nested(1_000_000, "- ", "x", ""), "", deepYAML},
		"alias in itself":   {"kafka-adapter run input", "outputs: &a [*a]", "", deepYAML},

		"alias bomb in a map":      {"kafka-adapter run input", aliases, "", refusal{codeLoad, "aliases .* limit", little}},
		"alias bomb in a launcher": {"kafka-adapter launch input", aliases, "", refusal{codeLoad, "aliases .* limit", little}},
		"alias bomb in resources":  {explain + "--resources input", aliases, "", refusal{codeUsage, "aliases .* limit", little}},
		"entity bomb in XML": {run, "<!DOCTYPE a [" + bomb(`<!ENTITY e0 "x">`, `<!ENTITY e%d "%s">`, "&e%d;") + "]><a>&e12;</a>",
			mapOf("xml"), refusal{codeInput, "entit", little}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.write("input", c.input)
			d.write("map.yaml", c.mapFile)
			d.refuses(c.script, c.want)
			d.holds(d.out)
			d.leavesOnly("input", "map.yaml")
		})
	}
}

func TestInputAtALimitIsAccepted(t *testing.T) {
	d := newDesk(t)
	d.write("4MiB.properties", strings.Repeat("# 16 bytes each\n", 4<<20/16))
	d.write("json.yaml", mapOf("json"))
	d.write("xml.yaml", mapOf("xml"))
	d.write("200.json", nested(200, `{"a":`, "1", "}"))
	d.write("200.xml", nested(200, "<a>", "", "</a>"))
	d.succeeds(`kafka-adapter explain $KAFKA -TP $IN -APF 4MiB.properties
		kafka-adapter run json.yaml -IF1 200.json xml.yaml -IF1 200.xml`)
}
