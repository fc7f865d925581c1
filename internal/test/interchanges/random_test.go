package interchanges

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/internal/cli/run"
	"kafka-adapter/internal/test/kafkatest"
)

func TestMain(m *testing.M) { kafkatest.Main(m) }

type object = map[string]any

// A style is one way to write interchanges.
type style struct {
	name, format, keys string
	headers            string // as JSON, with %s for the sender
	// letters are what its data is made of, and charset is Java's name for its encoding.
	letters, charset string
	repeats          bool
	// ack has the keys of the output that acknowledges it, and accepted is what that must say of a sound interchange.
	ack, accepted string
}

const (
	x12Headers = `{"ISA":{"ISA05":"ZZ","ISA06":"%s","ISA07":"ZZ","ISA08":"BUYER","ISA14":"ASKS"},"GS":{"GS01":"IN","GS08":"RELEASE"},"ST":{"ST01":"810"}}`
	unHeaders  = `{"UNB":{"UNB01_1":"SYNTAX","UNB01_2":"VERSION","UNB02":"%s","UNB03":"BUYER"},GROUP` +
		`"UNH":{"UNH02_1":"INVOIC","UNH02_2":"D","UNH02_3":"96A","UNH02_4":"UN"}}`
	unGroup = `"UNG":{"UNG01":"INVOIC","UNG02":"SALES","UNG03":"PAYABLE","UNG06":"UN","UNG07_1":"D","UNG07_2":"96A"},`
)

func filled(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

var styles = []style{
	{
		name: "x12-4010", format: "x12", headers: filled(x12Headers, "ASKS", "0", "RELEASE", "004010"),
		letters: "ISAEU09 .:^+'?", charset: "UTF-8", accepted: "AK9\t1\t1\t1\tA",
	},
	{
		name: "x12-5010", format: "x12", keys: `delimiters: {element: "|", component: ":", repeat: "!"}, line_end: crlf`,
		headers: filled(x12Headers, "ASKS", "1", "RELEASE", "005010"),
		letters: "ISAE09 .*>^ü€", charset: "UTF-8", repeats: true, ack: "ack: 999", accepted: "IK5\t1\t1\t1\tA",
	},
	{
		name: "edifact-3", format: "edifact", keys: "line_end: lf", headers: filled(unHeaders, "SYNTAX", "UNOC", "VERSION", "3", "GROUP", ""),
		letters: "UNBZ09 .:+'?*éß", charset: "ISO-8859-1", accepted: "UCI\t4\t1\t1\t7",
	},
	{
		name: "edifact-4", format: "edifact", keys: `delimiters: {element: "|", release: "\\", terminator: "~"}`,
		headers: filled(unHeaders, "SYNTAX", "UNOY", "VERSION", "4", "GROUP", unGroup),
		letters: "UNBZ09 .:+'?*|\\~ł€", charset: "UTF-8", repeats: true, accepted: "UCI\t4\t1\t1\t7",
	},
}

var tags = []string{"N1", "REF", "DTM", "IT1", "FTX", "B2A"}

// A sample is a file that a map has written from random sets.
type sample struct {
	style
	path string
	// values has a line for each value in its sets: the tag, the element, the repeat, the component and the text.
	values []string
}

func valueLine(tag string, element, repeat, component int, text string) string {
	return fmt.Sprintf("%s\t%d\t%d\t%d\t%s", tag, element, repeat, component, text)
}

func newSample(t *testing.T, dir string, s style, seed uint64) *sample {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	made := &sample{style: s, path: filepath.Join(dir, fmt.Sprintf("%s-%d.edi", s.name, seed))}
	var lines []byte
	for range 1 + random.IntN(6) {
		pieces := []any{json.RawMessage(fmt.Sprintf(s.headers, fmt.Sprint("SELLER", seed)))}
		for range 1 + random.IntN(12) {
			tag := tags[random.IntN(len(tags))]
			pieces = append(pieces, object{tag: made.randomSegment(random, tag)})
		}
		line, err := json.Marshal(object{"set": pieces})
		must(t, err)
		lines = append(append(lines, line...), '\n')
	}
	must(t, os.WriteFile(made.path+".jsonl", lines, 0o600))
	runMap(t, "inputs: [{file: %q, format: json}]\noutputs: [{file: %q, format: %s, control: '%d', rule: in1.value.set, %s}]",
		made.path+".jsonl", made.path, s.format, 1+random.IntN(999_999_999), s.keys)
	return made
}

func (s *sample) randomSegment(random *rand.Rand, tag string) object {
	segment, letters := object{}, []rune(s.letters)
	for element := range 1 + random.IntN(7) {
		repeats, components := 1, 1+random.IntN(2)*random.IntN(4)
		if s.repeats && random.IntN(4) == 0 {
			repeats += random.IntN(3)
		}
		texts := make([][]string, components)
		for i := range repeats * components {
			text := make([]rune, random.IntN(3)*random.IntN(8))
			if len(segment) == 0 && i == 0 {
				text = append(text, 0) // so that no segment is empty
			}
			for at := range text {
				text[at] = letters[random.IntN(len(letters))]
			}
			texts[i%components] = append(texts[i%components], string(text))
			if len(text) > 0 {
				s.values = append(s.values, valueLine(tag, element+1, i/components+1, i%components+1, string(text)))
			}
		}
		for component, list := range texts {
			segment[fmt.Sprintf("%s%02d_%d", tag, element+1, component+1)] = list
		}
	}
	return segment
}

func runMap(t *testing.T, text string, args ...any) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.map.yaml")
	must(t, os.WriteFile(path, fmt.Appendf(nil, text, args...), 0o600))
	must(t, run.All(t.Context(), []string{path}, run.Options{}))
}

// checkRead checks that rules find the sample's values in a file.
func (s *sample) checkRead(t *testing.T, path string) {
	t.Helper()
	runMap(t, "inputs: [{file: %q, format: %s}]\noutputs: [{file: %q, format: json, rule: in1.value}]", path, s.format, path+".read")
	var got []string
	for line := range strings.Lines(contentOf(t, path+".read")) {
		var set object
		must(t, json.Unmarshal([]byte(line), &set))
		for _, tag := range tags {
			for _, segment := range listOf(set[tag]) {
				got = appendValues(got, tag, segment.(object))
			}
		}
	}
	slices.Sort(got)
	if diff := cmp.Diff(slices.Sorted(slices.Values(s.values)), got); diff != "" {
		t.Errorf("%s (-written +read):\n%s", path, diff)
	}
}

func appendValues(lines []string, tag string, segment object) []string {
	for name := range maps.Keys(segment) {
		first, second, _ := strings.Cut(strings.TrimPrefix(name, tag), "_")
		element, _ := strconv.Atoi(first)
		component, _ := strconv.Atoi(second)
		for repeat, v := range listOf(segment[name]) {
			if v != nil {
				lines = append(lines, valueLine(tag, element, repeat+1, max(component, 1), fmt.Sprint(v)))
			}
		}
	}
	return lines
}

func listOf(v any) []any {
	if list, ok := v.([]any); ok || v == nil {
		return list
	}
	return []any{v}
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatIsWrittenReadsBackAndCopiesByteForByte(t *testing.T) {
	for _, s := range styles {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			control := map[string]string{"x12": "ISA.ISA13", "edifact": "UNB.UNB05"}[s.format]
			for seed := range uint64(15) {
				made := newSample(t, t.TempDir(), s, seed)
				made.checkRead(t, made.path)
				runMap(t, "inputs: [{file: %q, format: %s}]\noutputs: [{file: %q, format: %[2]s, control: in1.value.%[4]s, rule: in1.value}]",
					made.path, s.format, made.path+".copy", control)
				if diff := cmp.Diff(contentOf(t, made.path), contentOf(t, made.path+".copy")); diff != "" {
					t.Errorf("seed %d (-first +copy):\n%s", seed, diff)
				}
			}
		})
	}
}
