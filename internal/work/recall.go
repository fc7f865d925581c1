package work

import "context"

type recallKey struct{}

// WithRecall gives a burst's context a second one, which ends when the burst's input is wanted back: by a stop or a rebalance.
func WithRecall(ctx, recall context.Context) context.Context {
	return context.WithValue(ctx, recallKey{}, recall)
}

// Recall returns that second context, or one that never ends. A recalled burst may finish, but should not wait long for anything.
func Recall(ctx context.Context) context.Context {
	if recall, ok := ctx.Value(recallKey{}).(context.Context); ok {
		return recall
	}
	return context.Background()
}
