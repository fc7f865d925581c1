package main

import (
	"context"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/schemas"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema/registry"
)

type schemasVerb struct {
	List     schemasListVerb     `cmd:"" default:"withargs" help:"List the subjects with their latest versions. This is the default."`
	Show     schemasShowVerb     `cmd:"" help:"Print a subject's version, or the schema that has an id."`
	Register schemasRegisterVerb `cmd:"" help:"Register a schema file, and the files that it refers to."`
	Test     schemasTestVerb     `cmd:"" help:"Ask whether a schema file is compatible with a subject."`
}

func (schemasVerb) Help() string {
	return `Examples:

	kafka-adapter schemas -REGISTRY http://localhost:8081
	kafka-adapter schemas show --subject orders-value:2 -APF client.properties
	kafka-adapter schemas test --subject orders-value --file order.avsc -APF client.properties`
}

func (a *commandArgs) withRegistry(use func(*registry.Client) error) error {
	text, options, err := a.parseInputs()
	if err != nil {
		return err
	}
	settings, err := commands.ParseRegistry(text, options)
	if err != nil {
		return err
	}
	client, err := registry.New(settings)
	if err != nil {
		return err
	}
	defer client.Close()
	return fault.Default(fault.SourceDown, use(client))
}

type schemasListVerb struct {
	commandArgs
	JSON bool `help:"Print JSON instead of a table."`
}

func (v *schemasListVerb) Run(ctx context.Context, con *console.Console) error {
	return v.withRegistry(func(c *registry.Client) error { return schemas.List(ctx, con, c, v.JSON) })
}

type schemasShowVerb struct {
	commandArgs
	Subject string `xor:"which" required:"" placeholder:"NAME[:VERSION]" help:"A subject. Without a version, its latest is shown."`
	ID      int    `xor:"which" required:"" placeholder:"N" help:"A schema's id."`
}

func (v *schemasShowVerb) Run(ctx context.Context, con *console.Console) error {
	return v.withRegistry(func(c *registry.Client) error { return schemas.Show(ctx, con, c, v.Subject, v.ID) })
}

type schemaFileArgs struct {
	commandArgs
	Subject string `required:"" placeholder:"NAME" help:"The subject, such as orders-value."`
	File    string `required:"" placeholder:"FILE" help:"The schema: .avsc, .proto or .json."`
}

type schemasRegisterVerb struct{ schemaFileArgs }

func (v *schemasRegisterVerb) Run(ctx context.Context, con *console.Console) error {
	return v.withRegistry(func(c *registry.Client) error { return schemas.Register(ctx, con, c, v.Subject, v.File) })
}

type schemasTestVerb struct{ schemaFileArgs }

func (v *schemasTestVerb) Run(ctx context.Context, con *console.Console) error {
	return v.withRegistry(func(c *registry.Client) error { return schemas.Test(ctx, con, c, v.Subject, v.File) })
}
