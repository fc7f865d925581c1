package main

import (
	"cmp"
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/maptest"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/burst"
)

type validateVerb struct {
	resourceOptions
	Files []string `arg:"" name:"file" help:"Map files, launcher files and test files."`
}

func (validateVerb) Help() string {
	return `It compiles the rules, parses the commands, and reads key stores and the look-up tables that are
files. It connects to nothing, runs no program and changes no file. For fixed records it prints each
field's offset and size. It needs no secrets: a missing %env:NAME% or %file:PATH% gets a stand-in.

Examples:

	kafka-adapter validate invoice.map.yaml launcher.yaml
	kafka-adapter validate --set brokers=kafka1:9092 maps/*.yaml`
}

func (v *validateVerb) Run(ctx context.Context, con *console.Console) error {
	resources, err := v.resources()
	if err != nil {
		return err
	}
	warned := map[string]bool{}
	missing := func(e *commands.MissingError) {
		if !warned[e.Form] {
			warned[e.Form] = true
			con.Warn("%" + e.Form + "% is missing here, so what depends on it is not checked")
		}
	}
	var first error
	var invalid int
	for _, path := range v.Files {
		switch err := validate(ctx, con, path, resources, missing); {
		case err != nil && (len(v.Files) == 1 || ctx.Err() != nil):
			return err
		case err != nil:
			con.Error(err)
			first, invalid = cmp.Or(first, err), invalid+1
		default:
			if err := con.Printf("ok  %s\n", console.Printable(path)); err != nil {
				return err
			}
		}
	}
	if first != nil {
		return fault.New(fault.KindOf(first), "%d of %s had a mistake", invalid, suggest.Count(len(v.Files), "file"))
	}
	return nil
}

// validate tells the kind of a file by its keys.
func validate(ctx context.Context, con *console.Console, path string, resources commands.Resources, missing func(*commands.MissingError)) error {
	file, err := yamlfile.Read(path)
	if err != nil {
		return err
	}
	if hasKey(file, "tests", "map") && !hasKey(file, "watches", "listen") {
		return maptest.Validate(file, path, resources, missing)
	}
	return mapSource{path, file, resources, missing}.eachMap(func(m *mapping.Map, watch string) error {
		for _, line := range m.Layouts() {
			if err := con.Printf("%s\n", console.Printable(line)); err != nil {
				return err
			}
		}
		return burst.Validate(ctx, m, &card.Env{Log: con.Log, Watch: watch != ""})
	})
}
