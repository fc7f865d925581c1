package check

import (
	"context"
	"log/slog"

	"kafka-adapter/commands"
	"kafka-adapter/internal/schema"
	"kafka-adapter/internal/schema/registry"
)

// checkSchemas reads the schema files and tries the registry. It registers nothing.
func (c *checker) checkSchemas(ctx context.Context) {
	settings := c.plan.schemas
	catalog := schema.Catalog{Log: slog.New(slog.DiscardHandler)}
	defer catalog.Close()
	encoder, err := catalog.Encoder(settings)
	if err != nil {
		c.fail("schema", "", err)
	}
	if encoder == nil {
		return
	}
	for _, file := range []string{settings.Key.File, settings.Value.File} {
		if file != "" {
			c.pass("schema", file, "it is valid")
		}
	}
	if settings.Registry.URLs == "" || !c.checkRegistry(ctx, settings.Registry) || c.plan.side != commands.ProducerSide {
		return
	}
	for _, use := range c.plan.topics {
		if err := encoder.Check(ctx, use.Name); err != nil {
			c.fail("subject", use.Name, err)
		} else {
			c.pass("subject", use.Name, "there is a schema to write with")
		}
	}
}

func (c *checker) checkRegistry(ctx context.Context, settings commands.Registry) bool {
	client, err := registry.New(settings)
	if err == nil {
		defer client.Close()
		_, err = client.Subjects(ctx)
	}
	if err != nil {
		c.fail("registry", "", err)
		return false
	}
	c.pass("registry", client.String(), "it answers")
	return true
}
