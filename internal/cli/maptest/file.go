// Package maptest is the test verb: it runs the tests of *.test.yaml files
// against their maps, with no broker.
package maptest

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/rules/dates"
)

// The keys of a test file, by their place.
var (
	FileKeys    = []string{"version", "map", "overrides", "resources", "tests"}
	TestKeys    = []string{"name", "now", "state", "inputs", "gets", "queries", "responses", "outputs", "fails"}
	ContentKeys = []string{"file", "messages", "text"}
	MessageKeys = []string{"topic", "partition", "offset", "timestamp", "key", "key_base64", "headers", "value", "value_base64"}
)

// File is a test file that has been checked against its map.
type File struct {
	path    string
	mapPath string
	options mapping.LoadOptions
	tests   []test
}

type test struct {
	name    string
	place   string
	fixture fixture
	outputs []expectation
	// unchecked says that it has neither outputs nor fails.
	unchecked bool
	fails     string
}

// expectation is what a card, a topic or a file should get: a list of messages, or {text: ...}.
type expectation struct {
	name string
	want record.Value
}

// Load reads a test file and its map. The resources beat those of both.
func Load(path string, resources commands.Resources) (*File, error) {
	source, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return load(source, path, resources, nil)
}

// Validate finds what Load would, in a file that is parsed already. Missing is as in commands.Expander.
func Validate(source *yamlfile.File, path string, resources commands.Resources, missing func(*commands.MissingError)) error {
	_, err := load(source, path, resources, missing)
	return err
}

func load(source *yamlfile.File, path string, resources commands.Resources, missing func(*commands.MissingError)) (*File, error) {
	top := source.Root().Fields(FileKeys...)
	if version := top.Get("version"); version.Present() && version.Text() != "1" {
		version.Fail("this program reads test files of version 1, not %s", version.Text())
	}
	f := &File{path: path, options: mapping.LoadOptions{Resources: commands.Resources{}, Overrides: top.Get("overrides").Text(), Missing: missing}}
	for _, entry := range top.Get("resources").Entries() {
		f.options.Resources[entry.Key] = entry.Value.Setting()
	}
	maps.Copy(f.options.Resources, resources)
	f.mapPath = f.resolve(top.Get("map"))
	if len(top.Get("tests").Required().List()) == 0 {
		top.Get("tests").Fail("there are no tests")
	}
	if err := source.Err(); err != nil {
		return nil, err
	}
	m, err := mapping.Load(f.mapPath, f.options)
	if err != nil {
		return nil, top.Get("map").Wrap(err)
	}
	for _, item := range top.Get("tests").List() {
		f.tests = append(f.tests, f.readTest(item.Required().Fields(TestKeys...), m))
	}
	return f, source.Err()
}

// resolve takes a path as relative to the test file.
func (f *File) resolve(value yamlfile.Value) string {
	path := value.Required().Text()
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.path), path)
}

func (f *File) readTest(fields yamlfile.Fields, m *mapping.Map) test {
	name, fails, outputs := fields.Get("name").Required(), fields.Get("fails"), fields.Get("outputs")
	t := test{name: name.Text(), place: fields.Place(), fails: fails.Text()}
	switch {
	case slices.ContainsFunc(f.tests, func(earlier test) bool { return earlier.name == t.name }):
		name.Fail("an earlier test has this name too")
	case fails.Blank() || fails.Present() && strings.TrimSpace(t.fails) == "":
		fails.Fail("fails needs a part of the error's text")
	case fails.Present() && outputs.Present():
		outputs.Fail("a map that fails writes nothing, so a test has outputs or fails, not both")
	}
	inputCards, outputCards := cardsOf(m)
	t.fixture = fixture{Inputs: f.readInputs(fields.Get("inputs"), inputCards), Gets: f.readGets(fields.Get("gets"))}
	t.fixture.Answers = readAnswers(fields.Get("queries"))
	t.fixture.Responses = readResponses(fields.Get("responses"))
	t.fixture.Now = readNow(fields.Get("now"))
	t.fixture.State = readState(fields.Get("state"), m)
	for _, entry := range outputs.Entries() {
		var want record.Value
		switch out := outputNamed(m, entry.Key); {
		case onlyComputes(m, entry.Key):
			t.fixture.Computed = append(t.fixture.Computed, entry.Key)
			want = readComputed(entry.Value, entry.Key)
		case out != nil && out.Traits().Rows:
			want = readWrittenRows(entry.Value)
		case out != nil && out.Traits().Requests:
			want = readRequests(entry.Value)
		default:
			if _, isCard := find(outputCards, entry.Key); !isCard && !mayWrite(m, entry.Key) {
				entry.Value.Check(unknownCard(entry.Key, "writes no card, topic or file", outputCards))
			}
			want = readExpectation(entry.Value)
		}
		t.outputs = append(t.outputs, expectation{entry.Key, want})
	}
	t.unchecked = len(t.outputs) == 0 && !fails.Present()
	return t
}

func readNow(value yamlfile.Value) time.Time {
	if !value.Present() {
		return time.Time{}
	}
	now, err := dates.Parse(value.Text())
	if err != nil || now.IsZero() {
		value.Fail("now needs a date, such as 2026-03-01T08:00:00Z")
	}
	return now
}

func find(cards []cardInfo, name string) (cardInfo, bool) {
	for _, card := range cards {
		if card.Name == name {
			return card, true
		}
	}
	return cardInfo{}, false
}

func unknownCard(name, lack string, cards []cardInfo) error {
	err := fault.New(fault.Load, "the map %s called %q", lack, name)
	var names []string
	for _, card := range cards {
		names = append(names, card.Name)
	}
	if len(names) == 0 {
		return err
	}
	return suggest.Hint(err, name, names, "use "+strings.Join(names, ", "))
}

func readExpectation(value yamlfile.Value) record.Value {
	if value.IsMapping() {
		text := value.Fields("text").Get("text").Required().Text()
		return object("text", record.NewText(text))
	}
	var messages []record.Value
	for _, item := range listOfMessages(value) {
		if offset := item.Get("offset"); offset.Present() {
			offset.Fail("only a broker gives an output its offset")
		}
		messages = append(messages, record.NewObject(messageFields(item)))
	}
	return record.NewList(messages)
}
