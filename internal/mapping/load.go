package mapping

import (
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/mapping/overrides"
	"kafka-adapter/internal/mapping/program"
	"kafka-adapter/internal/mapping/rules"
)

// The keys of a map file.
var (
	programKeys = []string{"timeout", "persistent", "pipeline", "success_codes", "outage_codes", "env"}
	mapKeys     = slices.Concat(sharedKeys(), []string{"scope", "state", "audit", "inputs", "outputs", "exec"}, programKeys)

	cardKeys   = slices.Concat([]string{"name"}, kinds.Choices(), []string{"stream", "schema"})
	inputKeys  = slices.Concat(cardKeys, formats.Keys("input"), []string{"messages", "fetch", "index", "refresh", "follow", "totals", "check", "unique"}, kinds.InputKeys())
	ruleKeys   = slices.Concat([]string{"rule", "when", "split", acknowledgeKey}, kinds.RuleKeys())
	outputKeys = slices.Concat(cardKeys, formats.Keys("output"), kinds.OutputKeys(), ruleKeys)
)

// Keys returns the keys of a map file, of its input cards and of its output cards.
func Keys() (top, input, output []string) { return mapKeys, inputKeys, outputKeys }

// LoadOptions are what a map gets from outside its file.
type LoadOptions struct {
	// Resources take the place of the map's own of the same name.
	Resources commands.Resources
	// Overrides are ITX's card options, such as -IAKAFKA1 '-GID billing'.
	Overrides string
	// Observer, unless it is nil, watches the rules.
	Observer *rules.Observer
	// Missing is as in commands.Expander. With it, the map can only be validated.
	Missing func(*commands.MissingError)
	// Parsed, unless it is nil, is the map's file, which is then not read again.
	Parsed *yamlfile.File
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
	return LoadSet(path, o, set)
}

// LoadSet is Load for overrides that have been parsed.
func LoadSet(path string, o LoadOptions, set overrides.Set) (*Map, error) {
	file, err := yamlfile.ReadUnless(o.Parsed, path)
	if err != nil {
		return nil, err
	}
	m := &Map{Source: &card.Source{Path: path, Dir: filepath.Dir(path), ReadOnly: set.DryRun}, observer: o.Observer}
	top := file.Root().Fields(mapKeys...)
	if err := m.readLibrary(file, top, o); err != nil {
		return nil, err
	}
	m.readMap(top)
	m.Scope = cmp.Or(set.Scope, m.Scope)
	if err := file.Err(); err != nil {
		return nil, err
	}
	if err := m.bindCards(set.Cards); err != nil {
		return nil, err
	}
	if first := m.First(); first.Traits().Batches {
		if m.Scope == overrides.MapScope && (set.Scope != "" || top.Get("scope").Present()) {
			return nil, first.Blame(fault.Refuse("it commits batch by batch, so the map cannot have map scope", "remove the scope"))
		}
		m.Scope = overrides.BurstScope
	}
	if err := m.readAudit(top.Get("audit")); err != nil {
		return nil, err
	}
	if m.Logic == ByRules {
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
	if err := m.settleSchemas(); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Map) readMap(top yamlfile.Fields) {
	m.Scope = readScope(top.Get("scope"))

	if top.Get("exec").Present() {
		m.Logic, m.Program = ByProgram, m.readProgram(top)
		card.Refuse(top, "belongs to a map with rules", "functions")
	} else {
		m.Rules = true
		card.Refuse(top, "belongs to a map with exec", programKeys...)
		if len(top.Get("outputs").List()) == 0 {
			top.Fail("the map has neither outputs nor exec")
		}
	}
	m.readState(top.Get("state"))
	for i, value := range top.Get("inputs").List() {
		m.Inputs = append(m.Inputs, m.readInput(i+1, value.Required().Fields(inputKeys...)))
	}
	for i, value := range top.Get("outputs").List() {
		m.Outputs = append(m.Outputs, m.readOutput(i+1, value.Required().Fields(outputKeys...)))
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
		Dir:          m.Dir,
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
		value, err := m.Resources.Expand(entry.Value.Setting())
		entry.Value.Check(err)
		spec.Env = append(spec.Env, entry.Key+"="+value)
	}
	return spec
}

func (m *Map) readInput(number int, f yamlfile.Fields) *InputCard {
	in := &InputCard{
		Entry:    m.readCard(card.Input, number, f),
		Captured: f.Get("messages").Choice("json") != "",
		Index:    f.Get("index").Text(),
		Refresh:  f.Get("refresh").Duration(0),
		Follow:   f.Get("follow").Bool(false),
	}
	in.Integral = in.IsIntegral()
	if number == 1 {
		card.Refuse(f, "belongs to a look-up table, and input 1 drives the map", "index", "refresh", "follow")
	} else if f.Get("fetch").Present() && !in.Integral {
		f.Get("fetch").Fail("only input 1 comes in bursts; the others are read whole")
	}
	if m.Logic == ByProgram {
		card.Refuse(f, "belongs to a map with rules", append([]string{"index", "totals", "check", "unique", "follow"}, formats.RuleKeys()...)...)
		if number > 1 || in.Integral {
			card.Refuse(f, "has no effect, as the program gets this input whole", formats.Keys("input")...)
		}
	}
	return in
}

func (m *Map) readOutput(number int, f yamlfile.Fields) *OutputCard {
	if m.Logic == ByProgram {
		card.Refuse(f, "belongs to a map with rules; stream says how a program's output is read", slices.Concat(ruleKeys, formats.Keys("output"))...)
	}
	return &OutputCard{Entry: m.readCard(card.Output, number, f), Split: f.Get("split").Bool(false), Acknowledges: f.Get(acknowledgeKey).Present()}
}

func (m *Map) readCard(side card.Side, number int, f yamlfile.Fields) card.Entry {
	spec := &card.Spec{Source: m.Source, Side: side, Number: number, Name: f.Get("name").Text(), Fields: f}
	places := slices.DeleteFunc(kinds.Choices(), func(key string) bool { return f.Get(key).Text() == "" })
	if len(places) > 1 {
		f.Get(places[1]).Fail("a card has %s or %s, not both", places[0], places[1])
	}
	if m.Rules {
		card.Refuse(f, "belongs to a map with exec; rules use format", "stream")
	}
	spec.Stream = header.Format(f.Get("stream").Choice(string(header.Raw), string(header.Lines), string(header.JSON)))
	if side == card.Output {
		spec.Format = m.readAcknowledged(f)
	}
	if spec.Format != nil {
		spec.Codec = formats.ReadAs(spec.Format, f, string(side), m.Dir)
	} else {
		spec.Format, spec.Codec = formats.Read(f, string(side), m.Dir)
	}
	return card.Entry{Spec: spec}
}

func readCodes(list yamlfile.Value) []int {
	var codes []int
	for _, item := range list.List() {
		codes = append(codes, item.Required().Int(0, 0, math.MaxInt32))
	}
	return codes
}
