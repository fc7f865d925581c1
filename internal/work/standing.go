package work

import (
	"context"

	"kafka-adapter/internal/fault"
)

// CheckFenced returns an error if another process has joined with the feed's group.instance.id.
func (f *Feed) CheckFenced(ctx context.Context) error {
	if !f.grouped {
		return nil
	}
	return fault.Default(fault.SourceDown, f.member.CheckFenced(ctx))
}
