package cmdline

import (
	"reflect"
	"time"

	"github.com/alecthomas/kong"

	"kafka-adapter/internal/config/timespan"
)

// Durations is a kong option that reads lengths of time as the files do, days included.
var Durations = kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("duration")
	if err != nil {
		return err
	}
	span, err := timespan.Parse(token.String())
	target.SetInt(int64(span))
	return err
}))
