package schema

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/schema/avro"
	"kafka-adapter/internal/schema/datum"
	"kafka-adapter/internal/schema/jsonschema"
	"kafka-adapter/internal/schema/protobuf"
)

// types holds the registry's type for each value of -VHM that insists on one.
var types = map[string]sr.SchemaType{"avro": sr.TypeAvro, "protobuf": sr.TypeProtobuf, "json": sr.TypeJSON}

// document is the text of one schema, under the name by which others refer to it.
type document struct {
	name, text string
	imports    []string // names of documents
}

// Schema is a compiled schema, with the documents that it was made of.
type Schema struct {
	typ sr.SchemaType
	// documents has each after those that it imports, and so the schema's own last.
	documents []document
	files     []string // those that it was loaded from, if any
	title     string   // the name of its record

	avro     *avro.Schema
	protobuf *protobuf.File
	json     *jsonschema.Schema
}

func (s *Schema) own() document { return s.documents[len(s.documents)-1] }

func (s *Schema) compile(ctx context.Context) (err error) {
	byName, texts := map[string]string{}, []string{}
	for _, d := range s.documents {
		byName[d.name], texts = d.text, append(texts, d.text)
	}
	switch s.typ {
	case sr.TypeProtobuf:
		s.protobuf, err = protobuf.Compile(ctx, s.own().name, byName)
	case sr.TypeJSON:
		s.title, _, _ = jsonschema.Outline(s.own().text) // Compile reports its errors
		s.json, err = jsonschema.Compile(s.own().name, byName)
	default:
		if s.avro, err = avro.Parse(texts...); err == nil {
			s.title = s.avro.Name()
		}
	}
	return err
}

// codec returns the schema's codec and its record's name. Of a Protobuf file it takes the named message.
func (s *Schema) codec(message string) (_ datum.Codec, name string, _ error) {
	switch s.typ {
	case sr.TypeProtobuf:
		m, err := s.protobuf.Named(message)
		if err != nil {
			return nil, "", err
		}
		return m, m.Name(), nil
	case sr.TypeJSON:
		return s.json, s.title, nil
	default:
		return s.avro, s.title, nil
	}
}

const mostDocuments = 500

var errManyDocuments = fmt.Errorf("it refers to more than %d schemas", mostDocuments)
