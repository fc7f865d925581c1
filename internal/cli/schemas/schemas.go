// Package schemas is the verb that looks into a schema registry, and adds to it.
package schemas

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/schema/registry"
)

type subject struct {
	Subject string `json:"subject"`
	Type    string `json:"type"`
	Version int    `json:"version"`
	ID      int    `json:"id"`
}

// List prints each subject with its latest version.
func List(ctx context.Context, con *console.Console, client *registry.Client, asJSON bool) error {
	names, err := client.Subjects(ctx)
	if err != nil {
		return err
	}
	slices.Sort(names)
	subjects, rows := []subject{}, [][]string{}
	for _, name := range names {
		latest, err := schema.Version(ctx, client, name, schema.Latest)
		if errors.Is(err, registry.ErrNotFound) { // deleted meanwhile
			continue
		} else if err != nil {
			return err
		}
		s := subject{name, strings.ToLower(latest.Type.String()), latest.Version, latest.ID}
		subjects, rows = append(subjects, s), append(rows, []string{name, s.Type, strconv.Itoa(s.Version), strconv.Itoa(s.ID)})
	}
	if asJSON {
		return con.JSON(subjects)
	}
	return con.Table([]string{"SUBJECT", "TYPE", "VERSION", "ID"}, rows)
}

// Show prints the text of a subject's version or, without a subject, that of an id.
func Show(ctx context.Context, con *console.Console, client *registry.Client, subject string, id int) (err error) {
	var found sr.SubjectSchema
	if name, version := schema.SplitSubject(subject); name != "" {
		found, err = schema.Version(ctx, client, name, cmp.Or(version, schema.Latest))
	} else {
		found, err = schema.ByID(ctx, client, id, "")
	}
	if err != nil {
		return err
	}
	for _, ref := range found.References {
		con.Note("it takes %s from %s:%d", ref.Name, ref.Subject, ref.Version)
	}
	return con.Printf("%s\n", console.PrintableLines(strings.TrimRight(found.Schema.Schema, "\n")))
}

// Register registers a file under a subject, unless it is there already.
func Register(ctx context.Context, con *console.Console, client *registry.Client, subject, file string) error {
	if _, version := schema.SplitSubject(subject); version != 0 {
		return fault.Refuse("the registry chooses the version", "name the subject alone")
	}
	local, err := schema.Load(ctx, file, "")
	if err != nil {
		return err
	}
	found, err := local.Register(ctx, client, subject)
	if err != nil {
		return fault.Default(fault.TargetDown, err)
	}
	return con.Printf("%s is version %d of %s, with id %d\n", file, found.Version, subject, found.ID)
}

// Test fails if the registry would refuse a file under a subject.
func Test(ctx context.Context, con *console.Console, client *registry.Client, subject, file string) error {
	local, err := schema.Load(ctx, file, "")
	if err != nil {
		return err
	}
	name, version := schema.SplitSubject(subject)
	result, err := local.Test(ctx, client, name, cmp.Or(version, schema.Latest))
	switch {
	case err != nil:
		return err
	case !result.Is:
		return fault.New(fault.BadInput, "%s", strings.Join(append([]string{file + " is not compatible with " + subject}, result.Messages...), ": "))
	}
	return con.Printf("%s is compatible with %s\n", file, subject)
}
