package schema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema/registry"
)

// Version fetches one version of a subject.
func Version(ctx context.Context, client *registry.Client, subject string, version int) (sr.SubjectSchema, error) {
	what := "the subject " + subject
	if version != Latest {
		what += ", version " + strconv.Itoa(version) + ","
	}
	found, err := registry.Call(ctx, client, what, func(api *sr.Client) (sr.SubjectSchema, error) {
		return api.SchemaByVersion(ctx, subject, version)
	})
	found.Subject = inContextOf(subject, cmp.Or(found.Subject, subject))
	return found, err
}

// ByID fetches the schema that has an id. Ids are unique only within a context, which
// the registry finds by the subject. Without a subject it takes the default context.
func ByID(ctx context.Context, client *registry.Client, id int, subject string) (sr.SubjectSchema, error) {
	if client.NamesContext() {
		subject = "" // within a context, the registry would find only that subject's ids
	}
	found, err := registry.Call(ctx, client, "schema id "+strconv.Itoa(id), func(api *sr.Client) (found sr.SubjectSchema, err error) {
		// SchemaByID would drop the reply's subject, which tells the context.
		err = api.Do(sr.WithParams(ctx, sr.Subject(subject)), http.MethodGet, "/schemas/ids/"+strconv.Itoa(id), nil, &found)
		return found, err
	})
	found.ID = id
	found.Subject = inContextOf(subject, cmp.Or(found.Subject, subject))
	return found, err
}

// byGUID fetches the schema that has a GUID, which is unique among all contexts.
func byGUID(ctx context.Context, client *registry.Client, guid string) (sr.SubjectSchema, error) {
	return registry.Call(ctx, client, "schema "+guid, func(api *sr.Client) (sr.SubjectSchema, error) {
		found, err := api.SchemaByGUID(ctx, guid)
		if err != nil || len(found.References) == 0 || found.Subject != "" {
			return found, err
		}
		// The references are in the schema's context, which the reply does not name.
		places, err := api.SchemaIDsByGUID(ctx, guid)
		if len(places) > 0 && places[0].Context != "." {
			found.Subject = ":" + places[0].Context + ":"
		}
		return found, err
	})
}

// unusable reports a schema that the registry has and that cannot be compiled. The messages
// that name it may well be valid, so they must be neither skipped nor set aside.
func unusable(cause error) error {
	// The cause is kept as text only, so that it cannot pass for a schema that the registry lacks.
	err := fault.Mark(fault.NeedsPerson, fmt.Errorf("the registry's schema cannot be used: %s", cause.Error()))
	return fault.Hint(err, "see it with kafka-adapter schemas show; no message is to blame, so none is skipped or set aside")
}

// fetched compiles a registry's schema, with those that it refers to.
func fetched(ctx context.Context, client *registry.Client, root sr.SubjectSchema) (*Schema, error) {
	s := &Schema{typ: root.Type}
	var seen []string
	var add func(name string, parent sr.SubjectSchema) error
	add = func(name string, parent sr.SubjectSchema) error {
		for _, ref := range parent.References {
			if slices.Contains(seen, ref.Name) {
				continue
			}
			seen = append(seen, ref.Name)
			if len(seen) > mostDocuments {
				return unusable(errManyDocuments)
			}
			found, err := referenced(ctx, client, parent.Subject, ref)
			if err != nil {
				return err
			}
			if err := add(ref.Name, found); err != nil {
				return err
			}
		}
		s.documents = append(s.documents, document{name: name, text: parent.Schema.Schema})
		return nil
	}
	if err := add("registered-schema", root); err != nil {
		return nil, err
	}
	if err := s.compile(ctx); err != nil {
		return nil, unusable(err)
	}
	return s, nil
}

// referenced fetches a reference of a schema in the subject parent.
// A version that was soft-deleted still counts, since old messages need it.
func referenced(ctx context.Context, client *registry.Client, parent string, ref sr.SchemaReference) (sr.SubjectSchema, error) {
	if ref.Version != Latest {
		ctx = sr.WithParams(ctx, sr.ShowDeleted)
	}
	found, err := Version(ctx, client, inContextOf(parent, ref.Subject), ref.Version)
	if errors.Is(err, registry.ErrNotFound) {
		return found, unusable(err)
	}
	return found, err
}
