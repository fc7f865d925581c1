package mapping

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/mapping/program"
)

// The keys of a map file.
var (
	programKeys = []string{"timeout", "persistent", "pipeline", "success_codes", "outage_codes", "env"}
	mapKeys     = slices.Concat([]string{"version", "resources", "scope", "inputs", "outputs", "exec"}, programKeys)

	cardKeys   = []string{"name", "kafka", "file", "stream"}
	inputKeys  = slices.Concat(cardKeys, formats.Keys("input"), []string{"messages", "fetch", "index", "refresh", "follow"}, folderKeys)
	ruleKeys   = []string{"rule", "when", "key", "headers", "topic", "timestamp", "split", "tombstone"}
	outputKeys = slices.Concat(cardKeys, formats.Keys("output"), []string{"append", "overwrite", "roll"}, ruleKeys)
)

// Keys returns the keys of a map file, of its input cards and of its output cards.
func Keys() (top, input, output []string) { return mapKeys, inputKeys, outputKeys }

// LoadOptions are what a map gets from outside its file.
type LoadOptions struct {
	// Resources take the place of the map's own of the same name.
	Resources commands.Resources
	// Overrides are ITX's card options, such as -IAKAFKA1 '-GID billing'.
	Overrides string
}

// Load reads a map file. It opens no card and reaches no broker.
func Load(path string, o LoadOptions) (*Map, error) {
	set, err := overrides.Parse(o.Overrides)
	if err != nil {
		return nil, err
	}
	if set.Audit {
		return nil, fault.Hint(fault.New(fault.Usage, "-AE sums up one run, and a watch does not end"), "its figures are in the launcher's status and metrics")
	}
	return load(path, o.Resources, set)
}

func load(path string, resources commands.Resources, set overrides.Set) (*Map, error) {
	file, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	m := &Map{path: path, dir: filepath.Dir(path), resources: commands.Resources{}, readOnly: set.DryRun}
	top := file.Root().Fields(mapKeys...)
	m.readMap(top, resources)
	m.scope = cmp.Or(set.Scope, m.scope)
	if err := file.Err(); err != nil {
		return nil, err
	}
	if err := m.bindCards(set.Cards); err != nil {
		return nil, err
	}
	if m.logic == byRules {
		m.compileRules()
	} else {
		top.Get("exec").Check(m.checkPlaceholders())
	}
	if err := file.Err(); err != nil {
		return nil, err
	}
	if err := m.checkCards(); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Map) readMap(top yamlfile.Fields, resources commands.Resources) {
	if version := top.Get("version"); version.Present() && version.Text() != "1" {
		version.Fail("this program reads maps of version 1, not %s", version.Text())
	}
	for _, entry := range top.Get("resources").Entries() {
		m.resources[entry.Key] = entry.Value.Setting()
	}
	maps.Copy(m.resources, resources)
	m.scope = readScope(top.Get("scope"))

	if top.Get("exec").Present() {
		m.logic, m.program = byProgram, m.readProgram(top)
	} else {
		refuse(top, "belongs to a map with exec", programKeys...)
		if len(top.Get("outputs").List()) == 0 {
			top.Fail("the map has neither outputs nor exec")
		}
	}
	for i, value := range top.Get("inputs").List() {
		m.inputs = append(m.inputs, m.readInput(i+1, value.Required().Fields(inputKeys...)))
	}
	for i, value := range top.Get("outputs").List() {
		m.outputs = append(m.outputs, m.readOutput(i+1, value.Required().Fields(outputKeys...)))
	}
}

func readScope(value yamlfile.Value) overrides.Scope {
	if strings.EqualFold(value.Text(), "card") {
		value.Check(fault.Hint(errors.New("card scope is not supported"), "a map's cards commit together: use map or burst"))
	}
	return cmp.Or(overrides.Scope(value.Choice("map", "burst")), overrides.MapScope)
}

func (m *Map) readProgram(top yamlfile.Fields) program.Spec {
	exec := top.Get("exec")
	spec := program.Spec{
		Args:         exec.Texts(),
		Dir:          m.dir,
		Timeout:      top.Get("timeout").Duration(program.DefaultTimeout),
		Pipeline:     top.Get("pipeline").Int(0, 1, program.MaxPipeline),
		SuccessCodes: readCodes(top.Get("success_codes")),
		OutageCodes:  program.DefaultOutageCodes(),
	}
	if len(spec.Args) == 0 || spec.Args[0] == "" {
		exec.Fail("exec names no program")
	} else if !exec.IsList() && strings.Contains(spec.Args[0], " ") {
		exec.Check(fault.Hint(errors.New("exec must be a list, as no shell splits it"), "write [program, argument] or [sh, -c, 'a command line']"))
	}
	switch persistent := top.Get("persistent").Bool(false); {
	case spec.Pipeline > 0 && !persistent:
		top.Get("pipeline").Check(fault.Hint(errors.New("pipeline is for a persistent program"), "add persistent: true, or remove pipeline"))
	case persistent && !top.Get("pipeline").Present():
		top.Get("persistent").Check(fault.Hint(errors.New("persistent needs pipeline"), "%s; then add pipeline: 1", program.NumberingHint))
	}
	if codes := top.Get("outage_codes"); codes.Present() {
		spec.OutageCodes = readCodes(codes)
		if i := slices.IndexFunc(spec.OutageCodes, func(code int) bool { return slices.Contains(spec.SuccessCodes, code) }); i >= 0 {
			codes.Fail("%d is in both success_codes and outage_codes", spec.OutageCodes[i])
		}
	}
	for _, entry := range top.Get("env").Entries() {
		value, err := m.resources.Expand(entry.Value.Setting())
		entry.Value.Check(err)
		spec.Env = append(spec.Env, entry.Key+"="+value)
	}
	return spec
}

func (m *Map) readInput(number int, f yamlfile.Fields) *input {
	in := &input{
		card:     m.readCard("input", number, f),
		integral: f.Get("fetch").Choice("burst", "integral") == "integral",
		captured: f.Get("messages").Choice("json") != "",
		index:    f.Get("index").Text(),
		refresh:  f.Get("refresh").Duration(0),
		follow:   f.Get("follow").Bool(false),
	}
	if number == 1 {
		refuse(f, "belongs to a look-up table, and input 1 drives the map", "index", "refresh", "follow")
	} else if f.Get("fetch").Present() && !in.integral {
		f.Get("fetch").Fail("only input 1 comes in bursts; the others are read whole")
	}
	if m.logic == byProgram {
		refuse(f, "belongs to a map with rules", "index", "follow", "lists")
		if number > 1 || in.integral {
			refuse(f, "has no effect, as the program gets this input whole", formats.Keys("input")...)
		}
	}
	return in
}

func (m *Map) readOutput(number int, f yamlfile.Fields) *output {
	if m.logic == byProgram {
		refuse(f, "belongs to a map with rules; stream says how a program's output is read", slices.Concat(ruleKeys, formats.Keys("output"))...)
	}
	checkOverwrite(f)
	return &output{
		card:      m.readCard("output", number, f),
		appends:   f.Get("append").Bool(false),
		roll:      readRoll(f),
		split:     f.Get("split").Bool(false),
		tombstone: f.Get("tombstone").Bool(false),
	}
}

func (m *Map) readCard(side string, number int, f yamlfile.Fields) card {
	c := card{side: side, number: number, name: f.Get("name").Text(), fields: f}
	if f.Get("kafka").Text() != "" && f.Get("file").Text() != "" {
		f.Get("file").Fail("a card has kafka or file, not both")
	}
	if m.logic == byRules {
		refuse(f, "belongs to a map with exec; rules use format", "stream")
	}
	c.stream = header.Format(f.Get("stream").Choice(string(header.Raw), string(header.Lines), string(header.JSON)))
	c.format, c.codec = formats.Read(f, side)
	return c
}

// refuse fails on keys that would have no effect.
func refuse(f yamlfile.Fields, why string, keys ...string) {
	for _, key := range keys {
		if value := f.Get(key); value.Present() {
			value.Fail("%s %s", key, why)
		}
	}
}

func readCodes(list yamlfile.Value) []int {
	var codes []int
	for _, item := range list.List() {
		codes = append(codes, item.Required().Int(0, 0, math.MaxInt32))
	}
	return codes
}
