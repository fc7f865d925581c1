// Package jsonschema holds JSON against a JSON Schema. It fetches nothing: a $ref
// leads only to the documents that Compile is given.
package jsonschema

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	library "github.com/santhosh-tekuri/jsonschema/v6"

	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// Schema is a compiled schema.
type Schema struct {
	// Confluent's clients write messages without regard to "format", so only a PUT asserts it.
	withFormats, withoutFormats *library.Schema
}

// Compile compiles the document called name. One without $schema is of draft 7, as in Confluent's registry.
func Compile(name string, documents map[string]string) (*Schema, error) {
	asserting := library.NewCompiler()
	asserting.AssertFormat()
	asserting.RegisterFormat(&library.Format{Name: "duration", Validate: checkDuration})
	withFormats, err := compile(asserting, name, documents)
	if err != nil {
		return nil, err
	}
	ignoring := library.NewCompiler()
	ignoring.RegisterVocabulary(&library.Vocabulary{URL: "urn:kafka-adapter:no-formats", Compile: dropFormat})
	withoutFormats, err := compile(ignoring, name, documents)
	if err != nil {
		return nil, err
	}
	return &Schema{withFormats, withoutFormats}, nil
}

// dropFormat is called for each subschema up to draft 7, where the library has no switch for formats.
func dropFormat(ctx *library.CompilerContext, _ map[string]any) (library.SchemaExt, error) {
	subschema := ctx.Enqueue(nil)
	subschema.Format = nil
	return nil, nil
}

func compile(compiler *library.Compiler, name string, documents map[string]string) (_ *library.Schema, err error) {
	defer catchUndecided(&err)
	compiler.UseRegexpEngine(compilePattern)
	compiler.DefaultDraft(library.Draft7)
	compiler.UseLoader(loader(documents))
	const base = "schema:///"
	root, err := library.UnmarshalJSON(strings.NewReader(documents[name]))
	if err == nil {
		err = compiler.AddResource(base+name, root)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	compiled, err := compiler.Compile(base + name)
	if err != nil {
		return nil, errors.New(strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), base, "")), " "))
	}
	return compiled, nil
}

type loader map[string]string

// Load finds a document by the end of its URL, since an $id may have moved the base anywhere.
func (documents loader) Load(url string) (any, error) {
	best := ""
	for name := range documents {
		if (url == name || strings.HasSuffix(url, "/"+strings.TrimLeft(path.Clean(name), "./"))) && len(name) > len(best) {
			best = name
		}
	}
	if best == "" {
		return nil, errors.New("it is not among the schema's references")
	}
	return library.UnmarshalJSON(strings.NewReader(documents[best]))
}

// Outline returns a schema's title, and the other documents that it refers to.
func Outline(text string) (title string, references []string, err error) {
	root, err := json.Parse(nil, text)
	var walk func(record.Value)
	walk = func(v record.Value) {
		for _, item := range v.Items() {
			walk(item)
		}
		for _, field := range v.Fields() {
			document, _, _ := strings.Cut(field.Value.Text(), "#")
			if field.Name == "$ref" && document != "" && !slices.Contains(references, document) {
				references = append(references, document)
			}
			walk(field.Value)
		}
	}
	walk(root)
	named, _ := root.Get("title")
	return named.Text(), references, err
}

// Decode implements datum.Codec.
func (s *Schema) Decode(a *record.Arena, data []byte, _ datum.Style) (record.Value, error) {
	v, err := json.Parse(a, a.Borrow(data)) // first, since it holds the data to the limits
	if err != nil {
		return v, err
	}
	err = validate(s.withoutFormats, data)
	// The alternatives of a oneOf may differ only in their formats, and what a PUT writes must be readable.
	if _, gaveUp := errors.AsType[undecided](err); err != nil && !gaveUp && validate(s.withFormats, data) == nil {
		return v, nil
	}
	return v, err
}

// Check returns an error unless data may be written as it is.
func (s *Schema) Check(a *record.Arena, data []byte) error {
	if _, err := json.Parse(a, a.Borrow(data)); err != nil {
		return err
	}
	return validate(s.withFormats, data)
}

// Encode implements datum.Codec.
func (s *Schema) Encode(dst []byte, v record.Value, _ datum.Style) ([]byte, error) {
	out, err := json.Append(dst, v)
	if err != nil {
		return nil, err
	}
	return out, validate(s.withFormats, out[len(dst):])
}

func validate(compiled *library.Schema, data []byte) (err error) {
	defer catchUndecided(&err)
	instance, err := library.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	err = compiled.Validate(instance)
	cause, invalid := errors.AsType[*library.ValidationError](err)
	if !invalid {
		return err
	}
	return describe(cause)
}
