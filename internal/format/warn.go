package format

import "context"

type warnerKey struct{}

// WithWarner returns a context under which Codec.Decode tells warn of what may be a mistake in a message.
func WithWarner(ctx context.Context, warn func(text string)) context.Context {
	return context.WithValue(ctx, warnerKey{}, warn)
}

// Warner returns the function given to WithWarner, or nil.
func Warner(ctx context.Context) func(text string) {
	warn, _ := ctx.Value(warnerKey{}).(func(string))
	return warn
}
