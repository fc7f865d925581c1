// Package schema converts keys and values at the Kafka boundary, between JSON or
// rule values and Avro, Protobuf or JSON Schema, with or without a registry.
//
// Start with Catalog, which gives a Decoder for each input and an Encoder for each
// output. The packages below this one read and write the datums of each type.
package schema

import (
	"context"
	"log/slog"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/schema/datum"
	"kafka-adapter/internal/schema/registry"
)

// Catalog shares schemas and registries among equal settings. It is safe for concurrent use.
type Catalog struct {
	Log *slog.Logger

	mu       sync.Mutex
	clients  map[commands.Registry]*registry.Client
	decoders map[commands.Schemas]*Decoder
	encoders map[commands.Schemas]*Encoder
	warned   sync.Map
}

// Decoder returns nil for settings that convert nothing. It reads files, but does not connect.
func (c *Catalog) Decoder(s commands.Schemas) (*Decoder, error) {
	return shared(c, &c.decoders, s, func(key, value *part) *Decoder {
		return &Decoder{key: newReader(key), value: newReader(value), onFailure: s.OnFailure, log: c.Log}
	})
}

// Encoder is Decoder for an output.
func (c *Catalog) Encoder(s commands.Schemas) (*Encoder, error) {
	return shared(c, &c.encoders, s, func(key, value *part) *Encoder {
		valueWriter := newWriter(value, s)
		if value != nil {
			s.UseID = 0 // one id cannot serve both
		}
		return &Encoder{key: newWriter(key, s), value: valueWriter}
	})
}

func shared[T any](c *Catalog, known *map[commands.Schemas]*T, s commands.Schemas, create func(key, value *part) *T) (*T, error) {
	if s.Key.Mode == "" && s.Value.Mode == "" {
		return nil, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if found := (*known)[s]; found != nil {
		return found, nil
	}
	key, err := c.part("key", s.Key, s)
	if err != nil {
		return nil, err
	}
	value, err := c.part("value", s.Value, s)
	if err != nil {
		return nil, err
	}
	if *known == nil || len(*known) >= mostCached {
		*known = map[commands.Schemas]*T{}
	}
	(*known)[s] = create(key, value)
	return (*known)[s], nil
}

// part is the keys or the values of an input or an output.
type part struct {
	commands.Conversion
	name   string // "key" or "value"
	style  datum.Style
	warned *sync.Map        // the texts that style.Warn has been given
	client *registry.Client // nil for bare datums
	// standsIn says that messages hold JSON in place of datums.
	standsIn bool
	// These are set if there is a local file.
	local      *Schema
	codec      datum.Codec
	recordName string
}

func (c *Catalog) part(name string, conversion commands.Conversion, s commands.Schemas) (p *part, err error) {
	if conversion.Mode == "" {
		return nil, nil
	}
	style := datum.Style{Strict: s.StrictJSON, Confluent: s.Registry.URLs != "", Warn: c.warnOnce}
	p = &part{Conversion: conversion, name: name, style: style, warned: &c.warned}
	if p.File != "" {
		if p.local, err = Load(context.Background(), p.File, p.Mode); err != nil {
			return nil, err
		}
		if p.codec, p.recordName, err = p.local.codec(p.Type); err != nil {
			return nil, fault.New(fault.Usage, "cannot use the schema %s: %w", p.File, err)
		}
	}
	if p.client = c.clients[s.Registry]; p.client != nil || s.Registry.URLs == "" {
		return p, nil
	}
	if p.client, err = registry.New(s.Registry); err != nil {
		return nil, err
	}
	if c.clients == nil {
		c.clients = map[commands.Registry]*registry.Client{}
	}
	c.clients[s.Registry] = p.client
	return p, nil
}

func (c *Catalog) warnOnce(text string) {
	if _, given := c.warned.LoadOrStore(text, struct{}{}); !given {
		c.Log.Warn(text)
	}
}

// Close drops the connections to registries.
func (c *Catalog) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, client := range c.clients {
		client.Close()
	}
}
