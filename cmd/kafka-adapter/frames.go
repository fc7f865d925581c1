package main

import (
	"context"

	"kafka-adapter/header"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/transfer"
)

type framesVerb struct {
	Decode framesDecodeVerb `cmd:"" help:"Print frames as JSON Lines."`
	Encode framesEncodeVerb `cmd:"" help:"Turn JSON Lines into frames."`
}

type framesOptions struct {
	File  string `placeholder:"PATH" help:"Read this file instead of standard input."`
	Nulls *bool  `help:"Keep null and empty apart in keys and headers too, as -NULLS does. With --nulls=false, every null is written as empty."`
}

func (o *framesOptions) layout(version int) header.Layout {
	layout := header.Layout{Version: version}
	if o.Nulls != nil {
		layout.KeepNulls, layout.EmptyTombstones = *o.Nulls, !*o.Nulls
	}
	return layout
}

type framesDecodeVerb struct {
	framesOptions
	Version int `enum:"0,1,2,3" default:"0" help:"Header version; 0 takes that of the first frame."`
}

func (framesDecodeVerb) Help() string {
	return `Example:

	kafka-adapter frames decode --file orders.frames`
}

func (v *framesDecodeVerb) Run(ctx context.Context, con *console.Console) error {
	return transfer.DecodeFrames(ctx, con, v.File, v.layout(v.Version))
}

type framesEncodeVerb struct {
	framesOptions
	Version int  `enum:"1,2,3" required:"" placeholder:"N" help:"Header version: 1, 2 or 3."`
	Formula bool `help:"Write the version 3 total as ITX's manual computes it, as -HSZ formula does."`
}

func (framesEncodeVerb) Help() string {
	return `Example:

	echo '{"key":"k1","value":"hello"}' | kafka-adapter frames encode --version 3 > hello.frames`
}

func (v *framesEncodeVerb) Run(ctx context.Context, con *console.Console) error {
	layout := v.layout(v.Version)
	layout.FormulaTotal = v.Formula
	return transfer.EncodeFrames(ctx, con, v.File, layout)
}
