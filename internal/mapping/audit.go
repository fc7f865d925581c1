package mapping

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kinds"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/mapping/rules"
)

// AuditKeys are the keys under audit.
var AuditKeys = []string{kinds.AuditKey, "id"}

// Audit is the output that tells what became of each input. It is the last output of the
// map's Deck, but none of its Outputs, since no rule, program or override can name it.
type Audit struct {
	card.Entry
	// ID may be nil. Its one variable is a message or a record of input 1.
	ID *rules.Rule
	// Digest stands for the map's file and those that it imports.
	Digest string
}

// readAudit reads the key audit, once the other cards are bound. Mistakes in its keys are left in the file.
func (m *Map) readAudit(value yamlfile.Value) error {
	if !value.Present() && !value.Blank() {
		return nil
	}
	fields := value.Required().Fields(AuditKeys...)
	if !fields.Get(kinds.AuditKey).Required().Present() {
		return nil
	}
	// The card is asked for any key of an output, and has none of the others.
	fields = value.Fields(slices.Concat(AuditKeys, outputKeys)...)
	spec := &card.Spec{Source: m.Source, Side: card.Output, Name: "audit", Fields: fields, Format: formats.All[0]}
	output, err := kinds.Audit(spec, m.Deck(false))
	if err != nil {
		return err
	}
	digest, err := digestOf(append([]string{m.Path}, m.library.paths()...))
	if err != nil {
		return fault.Default(fault.Load, err)
	}
	m.Audit = &Audit{Entry: card.Entry{Spec: spec, Card: output}, ID: m.compileAuditID(fields.Get("id")), Digest: digest}
	return nil
}

func (m *Map) compileAuditID(value yamlfile.Value) *rules.Rule {
	if len(m.Inputs) == 0 {
		if value.Present() {
			value.Fail("the map has no input to take an id from")
		}
		return nil
	}
	input := m.First().Variable()
	scope := m.closedScope(input)
	scope.Resource = func(name string) (string, error) {
		if m.isSecret(name) {
			return "", fmt.Errorf("the resource %s may be a secret, which must not reach the audit topic", name)
		}
		return m.library.resource(name)
	}
	rule := compileIn(value, scope)
	checkReadsInput(rule, value, "id", input)
	return rule
}

// digestOf returns what sha256sum does for the files, one after the other.
func digestOf(paths []string) (string, error) {
	hash := sha256.New()
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		hash.Write(data)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), nil
}
