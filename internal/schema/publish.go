package schema

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/schema/registry"
)

// SplitSubject reads subject or subject:version. The version is 0 if none is given.
func SplitSubject(text string) (subject string, version int) {
	at := strings.LastIndexByte(text, ':')
	if at > 0 && strings.EqualFold(text[at+1:], "latest") {
		return text[:at], Latest
	}
	if version, err := strconv.Atoi(text[at+1:]); at > 0 && err == nil && version > 0 {
		return text[:at], version
	}
	return text, 0
}

// Publish returns the id and version of s under a subject. If register is set, it
// registers what the registry lacks, each import under a subject of the import's name.
func (s *Schema) Publish(ctx context.Context, client *registry.Client, subject string, register bool) (sr.SubjectSchema, error) {
	own, err := s.withReferences(ctx, client, register)
	if err != nil {
		return sr.SubjectSchema{}, err
	}
	return publish(ctx, client, subject, own, register)
}

// Test asks whether s is compatible with a version of a subject. It registers nothing.
func (s *Schema) Test(ctx context.Context, client *registry.Client, subject string, version int) (sr.CheckCompatibilityResult, error) {
	own, err := s.withReferences(ctx, client, false)
	if err != nil {
		return sr.CheckCompatibilityResult{}, err
	}
	return registry.Call(ctx, client, "the subject "+subject, func(api *sr.Client) (sr.CheckCompatibilityResult, error) {
		return api.CheckCompatibility(sr.WithParams(ctx, sr.Verbose), subject, version, own)
	})
}

// withReferences returns the schema's own document, with the registry's versions of its imports.
func (s *Schema) withReferences(ctx context.Context, client *registry.Client, register bool) (schema sr.Schema, _ error) {
	versions := map[string]int{}
	for i, d := range s.documents {
		schema = sr.Schema{Schema: d.text, Type: s.typ}
		for _, name := range d.imports {
			schema.References = append(schema.References, sr.SchemaReference{Name: name, Subject: name, Version: versions[name]})
		}
		if i < len(s.documents)-1 {
			found, err := publish(ctx, client, d.name, schema, register)
			if err != nil {
				return schema, err
			}
			versions[d.name] = found.Version
		}
	}
	return schema, nil
}

// publish looks first, so that a user who may only read can write with a registered schema.
func publish(ctx context.Context, client *registry.Client, subject string, schema sr.Schema, register bool) (sr.SubjectSchema, error) {
	what := "this schema under the subject " + subject
	lookUp := func(api *sr.Client) (sr.SubjectSchema, error) { return api.LookupSchema(ctx, subject, schema) }
	found, err := registry.Call(ctx, client, what, lookUp)
	if !register || !errors.Is(err, registry.ErrNotFound) {
		return found, err
	}
	return registry.Call(ctx, client, "registering "+what, func(api *sr.Client) (sr.SubjectSchema, error) {
		_, refusal := api.RegisterSchema(ctx, subject, schema, -1, -1)
		found, err := lookUp(api)
		if err != nil { // or else a refusal only meant that another producer was quicker
			err = cmp.Or(refusal, err)
		}
		return found, err
	})
}
