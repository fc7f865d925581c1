package schema

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/schema/registry"
)

// Register returns the id and version of s under a subject. It registers
// what the registry lacks, each import under a subject of the import's name.
func (s *Schema) Register(ctx context.Context, client *registry.Client, subject string) (sr.SubjectSchema, error) {
	return s.publish(ctx, client, subject, registerInFull)
}

// publishing says what is done about a schema that the registry lacks.
type publishing int

const (
	lookUpOnly     publishing = iota
	registerForID             // the id is enough, and every registration returns that
	registerInFull            // the version or the GUID is needed too
)

func (s *Schema) publish(ctx context.Context, client *registry.Client, subject string, how publishing) (sr.SubjectSchema, error) {
	own, err := s.withReferences(ctx, client, subject, how)
	if err != nil {
		return sr.SubjectSchema{}, err
	}
	return publish(ctx, client, subject, own, how)
}

// Test asks whether s is compatible with a version of a subject. It registers nothing.
func (s *Schema) Test(ctx context.Context, client *registry.Client, subject string, version int) (sr.CheckCompatibilityResult, error) {
	own, err := s.withReferences(ctx, client, subject, lookUpOnly)
	if err != nil {
		return sr.CheckCompatibilityResult{}, err
	}
	return registry.Call(ctx, client, "the subject "+subject, func(api *sr.Client) (sr.CheckCompatibilityResult, error) {
		return api.CheckCompatibility(sr.WithParams(ctx, sr.Verbose), subject, version, own)
	})
}

// withReferences returns the schema's own document, with the registry's versions of its imports.
func (s *Schema) withReferences(ctx context.Context, client *registry.Client, subject string, how publishing) (schema sr.Schema, _ error) {
	if how == registerForID {
		how = registerInFull // a reference names a version
	}
	versions := map[string]int{}
	for i, d := range s.documents {
		schema = sr.Schema{Schema: d.text, Type: s.typ}
		for _, name := range d.imports {
			schema.References = append(schema.References, sr.SchemaReference{Name: name, Subject: name, Version: versions[name]})
		}
		if i < len(s.documents)-1 {
			found, err := publish(ctx, client, inContextOf(subject, d.name), schema, how)
			if err != nil {
				return schema, err
			}
			versions[d.name] = found.Version
		}
	}
	return schema, nil
}

// publish looks first, so that a user who may only read can write with a registered schema.
func publish(ctx context.Context, client *registry.Client, subject string, schema sr.Schema, how publishing) (sr.SubjectSchema, error) {
	what := "this schema under the subject " + subject
	lookUp := func() (sr.SubjectSchema, error) {
		return registry.Call(ctx, client, what, func(api *sr.Client) (sr.SubjectSchema, error) { return api.LookupSchema(ctx, subject, schema) })
	}
	found, err := lookUp()
	if how == lookUpOnly || !errors.Is(err, registry.ErrNotFound) {
		return found, err
	}
	found, refusal := registry.Call(ctx, client, "registering "+what, func(api *sr.Client) (found sr.SubjectSchema, err error) {
		// RegisterSchema would drop the version and the GUID, which newer registries return.
		err = api.Do(ctx, http.MethodPost, "/subjects/"+url.PathEscape(subject)+"/versions", schema, &found)
		return found, err
	})
	switch {
	case refusal != nil:
		// Apicurio refuses a registration if another producer was quicker.
		if found, err := lookUp(); err == nil {
			return found, nil
		}
		return found, refusal
	case how == registerForID || found.Version > 0 && found.GUID != "":
		return found, nil
	}
	return registry.AllowLag(ctx, time.Now().Add(registry.Timeout), lookUp)
}
